"""What every source of frames gives, and the limits that it keeps to."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from facepad.media.resize import resize
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import LimitError
from facepad.runtime.limits import MAX_VIDEO_FRAME_PIXELS
from facepad.runtime.watching import checkpoint

_MOST_FRAMES_PER_SECOND = 240

Wanted = Callable[[Floats], NDArray[np.intp]]
"""From the rising times of all of a clip's frames to the indices of those to decode."""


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
