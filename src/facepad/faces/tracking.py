"""Following faces from one frame to the next."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from facepad.faces.crops import cut
from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Floats, Pixels

_FARTHEST_MOVE = 0.75  # Face sizes between two sightings.
_LARGEST_ZOOM = 1.6
_THUMBNAIL = 8
_LEAST_LIKENESS = 0.65


class Tracker:
    """Numbers faces from 0, so that one keeps its number while it moves about.

    A face that has been missing for more than `patience` seconds comes back as a new one.
    """

    def __init__(self, patience: float = 1.0) -> None:
        self._patience = patience
        self._numbers = count()
        self._last_seen: dict[int, tuple[Box, float]] = {}
        self._previous_time = -math.inf

    def update(self, boxes_xyxy: Sequence[Box], time: float) -> list[int]:
        """The track of each box in the next frame. The closest pairs are matched first."""
        oldest = min(time - self._patience, self._previous_time)
        self._last_seen = {n: seen for n, seen in self._last_seen.items() if seen[1] >= oldest}
        pairs = sorted(
            (distance(box, before), index, track)
            for index, box in enumerate(boxes_xyxy)
            for track, (before, _) in self._last_seen.items()
        )
        matched: dict[int, int] = {}
        for apart, index, track in pairs:
            if apart <= 1 and index not in matched and track not in matched.values():
                matched[index] = track
        tracks = [
            matched[index] if index in matched else next(self._numbers)
            for index in range(len(boxes_xyxy))
        ]
        self._last_seen |= {n: (box, time) for n, box in zip(tracks, boxes_xyxy, strict=True)}
        self._previous_time = time
        return tracks


def distance(a_xyxy: Box, b_xyxy: Box) -> float:
    """How far apart two boxes are in place or size. Up to 1, they can be one moving face."""
    a, b = Face(a_xyxy), Face(b_xyxy)
    small, large = sorted((max(a.size, 1), max(b.size, 1)))
    moved = math.dist(a.centre, b.centre) / large
    return max(moved / _FARTHEST_MOVE, math.log(large / small, _LARGEST_ZOOM))


def look_of(image_rgb: Pixels, box_xyxy: Box) -> Floats:
    """A unit vector of a face's coarse pattern, whatever its brightness. It identifies nobody."""
    pattern = resize(cut(image_rgb, box_xyxy), _THUMBNAIL, _THUMBNAIL).ravel().astype(np.float32)
    pattern -= pattern.mean()
    pattern /= max(float(np.linalg.norm(pattern)), 1.0)
    return pattern


def look_alike(a: Floats, b: Floats) -> bool:
    """Whether two `look_of` vectors can be one face a moment apart."""
    return bool(a @ b >= _LEAST_LIKENESS)
