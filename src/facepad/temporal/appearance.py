"""What a face's pixels say of it from one frame to the next. Nothing here identifies anybody."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Floats, Pixels

_LOOK_SIDE, _SNAPSHOT_SIDE = 8, 24
# Levels in a snapshot. Compressing a repeated still moves them by up to 0.5 on average and 6 at
# most. A person who sits still moves them by about 2 on average within a second.
_MEAN_CHANGE, _LOCAL_CHANGE = 0.7, 12
_USUAL_CONTRAST, _LEAST_CONTRAST = 40, 12  # Movement changes a dim face by fewer levels.


def look_of(image_rgb: Pixels, box_xyxy: Box) -> Floats:
    """A unit vector of a face's coarse pattern, whatever its brightness."""
    pattern = resize(cut(image_rgb, box_xyxy), _LOOK_SIDE, _LOOK_SIDE).ravel().astype(np.float32)
    pattern -= pattern.mean()
    length = float(np.linalg.norm(pattern))
    return pattern / length if length else np.full_like(pattern, pattern.size**-0.5)


def unlikeness(a: Floats, b: Floats) -> float:
    """From 0 for the same look to 2 for its negative."""
    return 1 - float(a @ b)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The pixels at one place. They are compared at that place, since a face's box jitters."""

    shape: tuple[int, ...]
    box_xyxy: Box
    pixels: Pixels

    @classmethod
    def of(cls, image_rgb: Pixels, box_xyxy: Box) -> Self:
        pixels = resize(cut(image_rgb, box_xyxy), _SNAPSHOT_SIDE, _SNAPSHOT_SIDE)
        return cls(image_rgb.shape, box_xyxy, pixels)

    def differs_from(self, image_rgb: Pixels) -> bool:
        """Whether a picture differs here by more than compression explains."""
        if image_rgb.shape != self.shape:
            return True
        change = cv2.absdiff(self.pixels, Snapshot.of(image_rgb, self.box_xyxy).pixels)
        contrast = np.clip(self.pixels.std(), _LEAST_CONTRAST, _USUAL_CONTRAST) / _USUAL_CONTRAST
        return bool(change.mean() > _MEAN_CHANGE * contrast or change.max() > _LOCAL_CHANGE)
