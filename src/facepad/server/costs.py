"""What judging a file will take, from its headers alone. Past a limit, it is refused."""

import io
import struct
from dataclasses import dataclass, replace

from PIL import Image, TiffImagePlugin
from PIL.JpegImagePlugin import JpegImageFile

from facepad.media.colour import is_hdr
from facepad.media.extents import Extent, picture_extent
from facepad.media.pictures import NotAPictureError, decoding, draft, is_animated, open_picture
from facepad.media.video import ClipLimits
from facepad.media.video_extent import video_extent
from facepad.runtime.errors import LimitError
from facepad.runtime.watching import WatchedBytes
from facepad.server.settings import Settings

_JPEG_ALLOWANCE = 4  # A JPEG is decoded at a reduced size, and a phone's has 200 megapixels.
# How many pixels of video take as long to decode as one of these.
_JPEG_WEIGHT, _PICTURE_WEIGHT = 2, 16
# Bytes for each pixel at the peak of decoding, converting and turning; a test holds them to it.
_PLAIN_JPEG, _PILLOW, _TRANSPARENCY, _PROFILE, _HDR, _ANIMATION = 7, 12, 8, 4, 20, 16
_DECODERS = {"WEBP": 8, "AVIF": 10, "TIFF": 8}
_USUAL_FRAMES_HELD, _MOST_FRAMES_HELD = 8, 22  # H.264 may refer back to sixteen.
_MOST_GROWTH = 1920 * 1088  # Browsers start a recording small. Past this size, it may not grow.


@dataclass(frozen=True)
class Cost:
    pixels: int
    """All those to decode, weighted as pixels of video."""
    memory: int
    """The bytes without which the work cannot start."""
    extra_memory: int = 0
    """Further bytes that a video's decoder may turn out to need."""
    clip_limits: ClipLimits | None = None
    """What holds a clip to this cost; None for a still picture."""
    area: int = 0
    """A picture's own pixels."""


def picture_cost(content: bytes, settings: Settings, enough: int | None) -> Cost | None:
    """None if this is in no picture format. `enough` is as for `load_picture`."""
    try:
        return _within_limit(_picture(content, settings, enough), settings)
    except NotAPictureError:
        return None


def video_cost(content: bytes, settings: Settings) -> Cost:
    limits = settings.clip_limits
    video = video_extent(io.BytesIO(content), limits)
    frame_bytes = video.frame_bytes + video.pixels // 2  # With its motion vectors.
    cost = Cost(
        video.pixels * video.frames,
        _USUAL_FRAMES_HELD * frame_bytes + _PLAIN_JPEG * video.pixels,
        (_MOST_FRAMES_HELD - _USUAL_FRAMES_HELD) * frame_bytes,
        replace(limits, frame_pixels=min(max(video.pixels, _MOST_GROWTH), limits.frame_pixels)),
    )
    return _within_limit(cost, settings)


def _within_limit(cost: Cost, settings: Settings) -> Cost:
    if cost.pixels > settings.max_decoded_pixels:
        raise LimitError(
            f"decoding it is the work of {cost.pixels / 10**9:.3g} gigapixels of video, and the "
            f"limit is {settings.max_decoded_pixels / 10**9:g}; send a shorter or smaller file"
        )
    return cost


def _picture(content: bytes, settings: Settings, enough: int | None) -> Cost:
    # Merely opening a GIF or a PNG can fill its whole canvas, so Pillow is not asked about those.
    if extent := picture_extent(content):
        return _pixel_by_pixel(extent, _bytes_per_pixel(extent), settings)
    with open_picture(WatchedBytes(content)) as image, decoding():
        if isinstance(image, JpegImageFile):
            cost = _jpeg(image, content, settings, enough)
        else:
            extent = _extent(image)
            decoder = _DECODERS.get(image.format or "", 0) + (_HDR if is_hdr(image) else 0)
            cost = _pixel_by_pixel(extent, _bytes_per_pixel(extent) + decoder, settings)
    return replace(cost, memory=cost.memory + 2 * len(content))  # Decoders copy the file.


def _extent(image: Image.Image) -> Extent:
    pixels = image.width * image.height
    if isinstance(image, TiffImagePlugin.TiffImageFile):  # A tile may be larger than the picture.
        tags = TiffImagePlugin.TILEWIDTH, TiffImagePlugin.TILELENGTH
        width, length = (int(image.tag_v2.get(tag, 0)) for tag in tags)
        pixels = max(pixels, width * length)
    frames = getattr(image, "n_frames", 1) if is_animated(image) else 1
    return Extent(pixels, frames, image.has_transparency_data, "icc_profile" in image.info)


def _bytes_per_pixel(extent: Extent) -> int:
    needs = (
        (_TRANSPARENCY, extent.is_transparent or extent.frames > 1),
        (_PROFILE, extent.has_profile),
        (_ANIMATION, extent.frames > 1),
    )
    return _PILLOW + sum(more for more, so in needs if so)


def _pixel_by_pixel(extent: Extent, bytes_per_pixel: int, settings: Settings) -> Cost:
    limits = settings.clip_limits if extent.frames > 1 else None
    if limits:
        limits.enforce(pixels=extent.pixels, frames=extent.frames)
    _limit_size(extent.pixels, settings.max_pixels)
    pixels = _PICTURE_WEIGHT * extent.pixels * extent.frames
    return Cost(pixels, bytes_per_pixel * extent.pixels, clip_limits=limits, area=extent.pixels)


def _jpeg(image: JpegImageFile, content: bytes, settings: Settings, enough: int | None) -> Cost:
    pixels = image.width * image.height
    _limit_size(pixels, _JPEG_ALLOWANCE * settings.max_pixels)
    scans, coefficients = 1, 0
    if image.info.get("progressive") or not _is_interleaved(image, content):
        # Every scan passes over the whole picture, which is held at full size until the last.
        samplings = [across * down for _, across, down, _ in image.layer]
        coefficients = 2 * pixels * sum(samplings) // max(samplings)
        scans = content.count(b"\xff\xda")
    draft(image, enough)
    is_plain = image.mode == "RGB" and "icc_profile" not in image.info
    memory = image.width * image.height * (_PLAIN_JPEG if is_plain else _PILLOW + 2 * _PROFILE)
    return Cost(pixels * (_JPEG_WEIGHT + scans // 2), memory + coefficients, area=pixels)


def _is_interleaved(image: JpegImageFile, content: bytes) -> bool:
    """Whether the first scan, at whose header Pillow has stopped, holds every component."""
    length = 6 + 2 * image.layers
    header = b"\xff\xda" + struct.pack(">HB", length, image.layers)
    return image.fp is not None and content.startswith(header, image.fp.tell() - length - 2)


def _limit_size(pixels: int, most: int) -> None:
    if pixels > most:
        raise LimitError(f"the picture has more than {most / 10**6:g} megapixels")
