"""A located face."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from facepad.runtime.arrays import Box, Floats

_LEAST_OVERLAP = 0.25  # Detectors disagree about a face's box by nearly this much.


@dataclass(frozen=True, eq=False)
class Face:
    """Where a face is. The box may reach past the picture's edge.

    `landmarks` is (5, 2): the eyes, the nose tip and the mouth's corners, left of the picture
    first. It is None for a face that is known by its box alone.
    """

    box_xyxy: Box
    landmarks: Floats | None = None
    confidence: float = 1.0
    unclear: bool = False
    """The locator has doubts, as it does of a face that is sideways, covered or not human."""
    points: Floats | None = None
    """dlib's (68, 2) landmarks, once `Landmarker.mark` has found them."""

    @property
    def width(self) -> int:
        return self.box_xyxy[2] - self.box_xyxy[0]

    @property
    def height(self) -> int:
        return self.box_xyxy[3] - self.box_xyxy[1]

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.box_xyxy
        return (left + right) / 2, (top + bottom) / 2

    @property
    def size(self) -> float:
        """The side of a square with the box's area."""
        return float((self.width * self.height) ** 0.5)

    def moved(self, x: int, y: int) -> "Face":
        left, top, right, bottom = self.box_xyxy
        landmarks, points = (
            None if marks is None else marks + np.array([x, y])
            for marks in (self.landmarks, self.points)
        )
        box = (left + x, top + y, right + x, bottom + y)
        return replace(self, box_xyxy=box, landmarks=landmarks, points=points)


def area(box: Box) -> int:
    return max(box[2] - box[0], 0) * max(box[3] - box[1], 0)


def intersection(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def iou(a: Box, b: Box) -> float:
    """Intersection over union."""
    shared = area(intersection(a, b))
    return shared / max(area(a) + area(b) - shared, 1)


def scale_box(box: Box, zoom: float) -> Box:
    """The box in a picture that was resized by `zoom`."""
    left, top, right, bottom = (round(edge * zoom) for edge in box)
    return left, top, right, bottom


def clip_box(box: Box, shape: tuple[int, ...]) -> Box:
    """The part of `box` that lies inside a picture of this array shape."""
    return intersection(box, (0, 0, shape[1], shape[0]))


def best_match(faces: Iterable[Face], box: Box) -> Face | None:
    """The face that overlaps `box` most, if it overlaps enough to be the one meant."""
    best = max(faces, key=lambda face: iou(face.box_xyxy, box), default=None)
    return best if best and iou(best.box_xyxy, box) >= _LEAST_OVERLAP else None
