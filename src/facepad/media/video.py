"""Videos and animated pictures to upright RGB frames, sampled in time."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from typing import BinaryIO, Protocol

from PIL import Image

from facepad.media.pictures import (
    File,
    NotAPictureError,
    Picture,
    decode,
    decoding,
    is_animated,
    open_file,
    open_picture,
)
from facepad.media.resize import resize
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError, LimitError
from facepad.runtime.limits import MAX_VIDEO_FRAME_PIXELS
from facepad.runtime.watching import checkpoint

_MOST_FRAMES_PER_SECOND = 240


@dataclass(frozen=True)
class Frame:
    """Upright pixels, which are `reduction` times smaller each way than the file's."""

    time: float
    """Seconds since the first frame."""
    rgb: Pixels
    duration: float
    """Seconds for which the file shows it, or 0 if the file does not say."""
    reduction: float = 1

    @property
    def picture(self) -> Picture:
        """The frame as a model judges it, if it shrank by a whole factor."""
        return Picture(self.rgb, round(self.reduction))


@dataclass(frozen=True)
class ClipLimits:
    """A clip past these is refused with `LimitError`."""

    seconds: float = 12 * 3600
    frame_pixels: int = MAX_VIDEO_FRAME_PIXELS

    def enforce(self, *, pixels: int = 0, seconds: float = 0, frames: int = 0) -> None:
        checkpoint()
        if pixels > self.frame_pixels:
            raise LimitError(f"the clip's frames have more than {self.frame_pixels:,} pixels")
        if seconds > self.seconds:
            raise LimitError(f"the clip is longer than {self.seconds:g} seconds")
        if frames > (most := round(self.seconds * _MOST_FRAMES_PER_SECOND)):
            raise LimitError(f"the clip has more than {most:,} frames")


CLIP_LIMITS = ClipLimits()


class Decoded(Protocol):
    """A frame that has not yet been turned into RGB. `size` is its upright width and height."""

    time: float
    duration: float
    size: tuple[int, int]

    def to_rgb(self, width: int, height: int) -> Pixels: ...


class RgbFrame:
    """A `Decoded` frame whose source gives RGB."""

    def __init__(self, time: float, duration: float, rgb: Pixels) -> None:
        self.time, self.duration, self._rgb = time, duration, rgb
        self.size: tuple[int, int] = (rgb.shape[1], rgb.shape[0])

    def to_rgb(self, width: int, height: int) -> Pixels:
        return resize(self._rgb, width, height)


def sample_frames(
    source: File | Image.Image,
    per_second: float | None = 5.0,
    long_side: int | None = None,
    *,
    enough: int | None = None,
    limits: ClipLimits = CLIP_LIMITS,
) -> Iterator[Frame]:
    """One frame from each 1/`per_second` of a second, or every frame for None.

    `source` is a video or an animated picture, whatever its name. Frames shrink to `long_side`,
    or by a whole factor to a long side of `enough` or more. An unreadable or truncated source
    raises `InputError`.
    """
    for decoded in decode_frames(source, per_second, limits):
        yield to_frame(decoded, long_side, enough)


def decode_frames(
    source: File | Image.Image, per_second: float | None, limits: ClipLimits = CLIP_LIMITS
) -> Generator[Decoded, None, None]:
    """The frames of `sample_frames`, before they are turned into RGB."""
    if per_second is not None and not 0 < per_second < math.inf:
        raise InputError(f"per_second must be a positive number, not {per_second}")
    slot_of = _slots(per_second) if per_second else None
    last = None
    for decoded in _decode(source, slot_of, limits):
        limits.enforce(pixels=math.prod(decoded.size), seconds=decoded.time)
        slot = slot_of(decoded.time) if slot_of else decoded.time
        if slot != last:
            last = slot
            yield decoded
    if last is None:
        raise InputError("the video has no frames")


def to_frame(decoded: Decoded, long_side: int | None = None, enough: int | None = None) -> Frame:
    longest = max(decoded.size)
    reduction = max(longest / (long_side or longest), longest // (enough or longest), 1)
    width, height = (max(int(side / reduction + 1e-6), 1) for side in decoded.size)
    return Frame(decoded.time, decoded.to_rgb(width, height), decoded.duration, reduction)


def open_still(file: BinaryIO) -> Image.Image | None:
    """The file's picture, not yet decoded; None if it is animated or in no picture format."""
    try:
        image = open_picture(file)
    except NotAPictureError:
        return None
    return None if is_animated(image) else image


def _slots(per_second: float) -> Callable[[float], int]:
    # Containers round times to milliseconds, which must not move a frame to the slot before.
    return lambda time: math.floor((time + 0.001) * per_second)


def _decode(
    source: File | Image.Image, slot_of: Callable[[float], int] | None, limits: ClipLimits
) -> Iterator[Decoded]:
    if isinstance(source, Image.Image):
        shown = source.tell()
        try:
            yield from _animation(source, limits)
        finally:
            with decoding():
                source.seek(shown)
        return
    with open_file(source) as file:
        try:
            image = open_picture(file)
        except NotAPictureError:
            from facepad.media.video_files import decode_file  # PyAV is slow to import.

            yield from decode_file(file, slot_of, limits)
        else:
            yield from _animation(image, limits)


def _animation(image: Image.Image, limits: ClipLimits) -> Iterator[Decoded]:
    with decoding():
        count = getattr(image, "n_frames", 1) if is_animated(image) else 1
    limits.enforce(pixels=math.prod(image.size), frames=count)
    time = 0.0
    for index in range(count):
        with decoding():
            image.seek(index)
        limits.enforce(pixels=math.prod(image.size))  # A GIF's canvas can grow.
        rgb = decode(image).rgb
        milliseconds = image.info.get("duration", 0)
        duration = milliseconds / 1000 if milliseconds > 10 else 0.1  # As browsers play it.
        yield RgbFrame(time, duration, rgb)
        time += duration
