"""Any picture, as people save or pass it, to an upright sRGB array."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, BinaryIO, Literal, cast

import cv2
import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from facepad.media.colour import to_srgb
from facepad.media.jpeg import decode_jpeg
from facepad.media.truncation import whole_pictures_only
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError, LimitError
from facepad.runtime.limits import MAX_PICTURE_PIXELS

File = str | os.PathLike[str] | bytes | bytearray | memoryview | BinaryIO
PictureSource = File | Image.Image | NDArray[Any]
Color = Literal["rgb", "bgr"]

FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "HEIF")
# An EXIF orientation is undone by a transpose, then a flip: 1 across, 0 down and -1 both.
_TRANSPOSED = (5, 6, 7, 8)
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
_LONGEST_NAME = 250

pillow_heif.register_heif_opener()
# Not during a check: a child forked in mid-import would wait for ever.
for _plugin in ("Avif", "Bmp", "Gif", "Jpeg", "Mpo", "Png", "Ppm", "Tiff", "WebP"):
    import_module(f"PIL.{_plugin}ImagePlugin")
# Pillow refuses twice its limit, which is less than a 200-megapixel phone photo.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PICTURE_PIXELS)


class NotAPictureError(InputError):
    """The bytes are in none of the picture formats. They may still be a video."""


@dataclass(frozen=True)
class Picture:
    """Upright pixels, which are `reduction` times smaller each way than the file's."""

    rgb: Pixels
    reduction: int = 1


def read_picture(source: PictureSource, color: Color = "rgb") -> Pixels:
    """Return the whole upright picture as (H, W, 3) RGB bytes. `color` describes an array."""
    return load_picture(source, color).rgb


def load_picture(source: PictureSource, color: Color = "rgb", enough: int | None = None) -> Picture:
    """Like `read_picture`, but a JPEG may shrink to a long side of `enough` or more."""
    if color not in ("rgb", "bgr"):
        raise InputError(f"color must be 'rgb' or 'bgr', not {color!r}")
    if isinstance(source, np.ndarray):
        return Picture(_from_array(source, color))
    if isinstance(source, Image.Image):
        return decode(source)
    with open_file(source) as file, open_picture(file) as image:
        return decode(image, enough)


def name_of(source: object) -> str | None:
    """The path, if the source is one. A long text that names no file may be a picture in base64."""
    if not isinstance(source, str | os.PathLike):
        return None
    path = os.fsdecode(source)
    if len(path) <= _LONGEST_NAME or os.path.lexists(path):
        return path
    return f"{path[:30]}... ({len(path):,} characters; if this is base64, pass the decoded bytes)"


@contextmanager
def open_file(source: File) -> Iterator[BinaryIO]:
    """A seekable binary file at its start. A caller's file object is read and left open."""
    if isinstance(source, str | os.PathLike):
        try:
            file = open(source, "rb")  # noqa: PTH123, SIM115
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            # The cause would repeat the whole name.
            raise InputError(f"cannot read {name_of(source)}: {reason}") from None
        with file:
            yield file if file.seekable() else io.BytesIO(file.read())
    elif isinstance(source, bytes | bytearray | memoryview):
        yield io.BytesIO(source)
    elif not hasattr(source, "read") or isinstance(source, io.TextIOBase):
        raise InputError(
            f"cannot read a picture from {type(source).__name__}; pass a path, bytes, a binary "
            "file, a PIL image or an (H, W, 3) uint8 array"
        )
    elif source.seekable():
        source.seek(0)
        yield source
    else:
        yield io.BytesIO(source.read())


def open_picture(file: BinaryIO) -> Image.Image:
    """Read a picture's header, whatever its name, and refuse one that is too large."""
    if not (start := file.read(16)):
        raise InputError("the file is empty")
    try:
        with decoding():
            image = _open(file, start)
    except NotAPictureError:
        for name in FORMATS:
            if (accepts := Image.OPEN[name][1]) and accepts(start):
                raise InputError(f"the {name} picture is truncated or damaged") from None
        raise
    if image.width * image.height > MAX_PICTURE_PIXELS:
        raise _too_large()
    return image


def _open(file: BinaryIO, start: bytes) -> Image.Image:
    try:
        return Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        if start[4:12] != b"ftypavif":
            raise
    # Some encoders give the alpha plane a second `ipma` box, which libavif takes only if its
    # flags differ from the first one's. All flags but the lowest are unused.
    file.seek(0)
    content = bytearray(file.read())
    tables = [found.end() for found in re.finditer(b"ipma", content.partition(b"mdat")[0])]
    if len(tables) == 2:
        content[tables[1] + 3] ^= 2
    return Image.open(io.BytesIO(content), formats=["AVIF"])


def is_animated(image: Image.Image) -> bool:
    """Whether further frames follow. A JPEG's or HEIC's extra pictures are not frames."""
    with decoding():
        return image.format in ("GIF", "WEBP", "PNG", "AVIF") and getattr(
            image, "is_animated", False
        )


def decode(image: Image.Image, enough: int | None = None) -> Picture:
    """Decode the current frame. Leave `enough` out for a caller's image, which must not change."""
    if min(image.size) == 0:
        raise InputError("the picture has no pixels")
    with decoding():
        reduction = draft(image, enough)
        if (rgb := decode_jpeg(image)) is None:
            image.load()
            rgb = np.asarray(to_srgb(image))
    orientation = None
    with suppress(Exception):  # Viewers ignore broken EXIF, of which Pillow raises many classes.
        # Loading a TIFF turns it upright, so the tag is read afterwards.
        orientation = image.getexif().get(ExifTags.Base.Orientation)
    if orientation in _TRANSPOSED:
        rgb = cast(Pixels, cv2.transpose(rgb))
    if orientation in _FLIPS:
        rgb = cast(Pixels, cv2.flip(rgb, _FLIPS[orientation]))
    return Picture(rgb, reduction)


def draft(image: Image.Image, enough: int | None) -> int:
    """Set a JPEG to shrink as it is decoded. Returns how many times smaller each way it will be."""
    width = image.width
    # A HEIC's draft is its thumbnail, which may show anything.
    if enough and image.format in ("JPEG", "MPO") and (ratio := max(image.size) // enough) > 1:
        image.draft(None, (max(width // ratio, 1), max(image.height // ratio, 1)))
    return round(width / image.width)


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises into an error that names the cause."""
    try:
        with whole_pictures_only():
            yield
    except UnidentifiedImageError as error:
        raise NotAPictureError(
            "not a readable JPEG, PNG, WebP, HEIC, AVIF, BMP, TIFF or GIF picture"
        ) from error
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise _too_large() from error
    except InputError:
        raise
    except Exception as error:  # Pillow's plugins raise many unrelated classes.
        raise InputError(f"the picture is truncated or damaged: {error}") from error


def _too_large() -> LimitError:
    return LimitError(f"the picture has more than {MAX_PICTURE_PIXELS // 10**6} megapixels")


def _from_array(array: NDArray[Any], color: Color) -> Pixels:
    if array.dtype != np.uint8:
        raise InputError(
            f"the array holds {array.dtype}, whose range is ambiguous; pass uint8 from 0 to 255, "
            "such as (array * 255).round().astype('uint8') for floats from 0 to 1"
        )
    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels not in (1, 3, 4) or array.size == 0:
        raise InputError(
            f"the array's shape is {array.shape}; pass one picture as (height, width, 3), "
            "such as array.transpose(1, 2, 0) for channels first"
        )
    if array.shape[0] * array.shape[1] > MAX_PICTURE_PIXELS:
        raise _too_large()
    if channels == 1:
        return cast(Pixels, cv2.cvtColor(array, cv2.COLOR_GRAY2RGB))
    if color == "bgr":
        swap = cv2.COLOR_BGR2RGB if channels == 3 else cv2.COLOR_BGRA2RGBA
        array = cv2.cvtColor(array, swap)
    if channels == 4:
        return np.asarray(to_srgb(Image.fromarray(array)))
    return np.ascontiguousarray(array)
