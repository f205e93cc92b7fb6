"""What a face's pixels say of it from one frame to the next. Nothing here identifies anybody."""

import math
from dataclasses import dataclass
from typing import Self, cast

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Floats, Pixels

SCENE_SIDE = 32
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_LOOK_SIDE, _SNAPSHOT_SIDE = 8, 24
# Levels in a snapshot. Compressing a repeated still moves them by up to 0.5 on average and 6 at
# most. A person who sits still moves them by about 2 on average within a second.
_MEAN_CHANGE, _LOCAL_CHANGE = 0.7, 12
_USUAL_CONTRAST, _LEAST_CONTRAST = 40, 12  # Movement changes a dim face by fewer levels.


def look_of(image_rgb: Pixels, box_xyxy: Box) -> Floats:
    """A unit vector of a face's coarse pattern, whatever its brightness."""
    return pattern_of(resize(cut(image_rgb, box_xyxy), _LOOK_SIDE, _LOOK_SIDE))


def pattern_of(pixels: Pixels) -> Floats:
    """Pixels as a unit vector, without their brightness and contrast."""
    pattern = pixels.ravel().astype(np.float32)
    pattern -= pattern.sum() / pattern.size
    length = math.sqrt(pattern @ pattern)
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
        now = Snapshot.of(image_rgb, self.box_xyxy).pixels
        if cv2.norm(self.pixels, now, cv2.NORM_INF) > _LOCAL_CHANGE:
            return True
        spread = cv2.meanStdDev(self.pixels.reshape(-1))[1].item()
        contrast = min(max(spread, _LEAST_CONTRAST), _USUAL_CONTRAST) / _USUAL_CONTRAST
        return cv2.norm(self.pixels, now, cv2.NORM_L1) / now.size > _MEAN_CHANGE * contrast


def scene_of(image_rgb: Pixels) -> Pixels:
    """A whole picture as a square grid of colours, each the mean of 16 places."""
    probes = cv2.resize(
        image_rgb, (4 * SCENE_SIDE, 4 * SCENE_SIDE), interpolation=cv2.INTER_NEAREST
    )
    return resize(cast(Pixels, probes), SCENE_SIDE, SCENE_SIDE)


def novelty(a: Pixels, b: Pixels) -> Pixels:
    """The levels by which each cell of two scenes differs, past what a move of one explains."""

    def beyond(scene: Pixels, other: Pixels) -> cv2.typing.MatLike:
        most, least = cv2.dilate(other, _NEIGHBOURS), cv2.erode(other, _NEIGHBOURS)
        return cv2.max(cv2.subtract(scene, most), cv2.subtract(least, scene))

    return cast(Pixels, cv2.max(beyond(a, b), beyond(b, a)))
