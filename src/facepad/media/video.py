"""Videos and animated pictures to upright RGB frames, sampled in time."""

import math
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from facepad.media.frames import CLIP_LIMITS, ClipLimits, Decoded, RgbFrame, Wanted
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
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import InputError

__all__ = [
    "CLIP_LIMITS",
    "ClipLimits",
    "Frame",
    "decode_clip",
    "decode_frames",
    "open_still",
    "sample_frames",
    "to_frame",
]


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
    wanted = partial(_first_of_slots, per_second) if per_second else None
    last = None
    for decoded in decode_clip(source, wanted, limits):
        slot = _slot(per_second, decoded.time) if per_second else decoded.time
        if slot != last:
            last = slot
            yield decoded


def decode_clip(
    source: File | Image.Image, wanted: Wanted | None, limits: ClipLimits
) -> Iterator[Decoded]:
    """The frames that `wanted` picks, or all for None, and any others that had to be decoded."""
    decoded = None
    for decoded in _decode(source, wanted, limits):
        limits.enforce(pixels=math.prod(decoded.size), seconds=decoded.time)
        yield decoded
    if decoded is None:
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


def _slot(per_second: float, time: float | Floats) -> Floats:
    # Containers round times to milliseconds, which must not move a frame to the slot before.
    return np.floor(np.add(time, 0.001) * per_second)


def _first_of_slots(per_second: float, times: Floats) -> NDArray[np.intp]:
    return np.unique(_slot(per_second, times), return_index=True)[1]


def _decode(
    source: File | Image.Image, wanted: Wanted | None, limits: ClipLimits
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

            yield from decode_file(file, wanted, limits)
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
