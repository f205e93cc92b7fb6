"""Following faces from one frame to the next."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from facepad.faces.face import Face
from facepad.faces.observation import reduced_box
from facepad.media.pictures import Picture
from facepad.model.results import FaceResult
from facepad.runtime.arrays import Box, Floats
from facepad.temporal.appearance import Snapshot, look_of, unlikeness

_PATIENCE = 1.0  # Seconds for which a face may be missing.
_FARTHEST_MOVE = 0.75  # Face sizes between two sightings.
_LARGEST_ZOOM = 1.6
_MOST_UNLIKE = 0.35
# Two people in one pose and light can look as alike as one who moves fast. So a look may not
# change at once by many times more than it lately has, unless the change is slight.
_SUDDEN_SECONDS, _SUDDEN_FACTOR, _SLIGHT = 0.5, 6, 0.07
_KNOWN, _REMEMBERED = 2, 5  # The fewest and the most changes that "lately" rests on.


class Sighting(NamedTuple):
    """A face's place in its track."""

    track: int
    pictures: int
    """How many different pictures of the face the track has shown, with this one."""
    age: float
    """Seconds for which this picture of it has already been shown."""


class _Seen(NamedTuple):
    face: FaceResult
    look: Floats
    time: float


@dataclass
class _Track:
    last: _Seen
    snapshot: Snapshot
    changed_at: float
    pictures: int = 1
    changes_of_look: deque[float] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))

    def can_be(self, seen: _Seen, per_degree: float) -> bool:
        allowed = _MOST_UNLIKE
        # Darkness or blur alters a look at once, with no change of person.
        are_clear = not (seen.face.reasons or self.last.face.reasons)
        is_known = len(self.changes_of_look) >= _KNOWN
        if is_known and are_clear and seen.time - self.last.time <= _SUDDEN_SECONDS:
            allowed = min(allowed, max(_SUDDEN_FACTOR * max(self.changes_of_look), _SLIGHT))
        turned = abs((seen.face.yaw or 0) - (self.last.face.yaw or 0))
        return unlikeness(seen.look, self.last.look) <= allowed + per_degree * turned

    def extend(self, seen: _Seen, picture: Picture) -> None:
        if self.snapshot.differs_from(picture.rgb):
            self.changes_of_look.append(unlikeness(seen.look, self.last.look))
            self.snapshot, self.changed_at = _snapshot(picture, seen), seen.time
            self.pictures += 1
        elif len(self.changes_of_look) < _KNOWN:  # Repeats must not push out real movement.
            self.changes_of_look.append(0.0)
        self.last = seen


class Tracker:
    """Numbers faces from 0, so that one keeps its number while it moves about.

    A face that jumps, abruptly looks different, or was missing for over a second is a new one.
    Its look may change by `per_degree` more for each degree that it has turned.
    """

    def __init__(self, per_degree: float = 0.0) -> None:
        self._per_degree = per_degree
        self._numbers = count()
        self._tracks: dict[int, _Track] = {}
        self._previous_time = -math.inf

    def __contains__(self, track: int) -> bool:
        """Whether a track may still go on."""
        return track in self._tracks

    def forget(self) -> None:
        """End every track. No number is used again."""
        self._tracks.clear()

    def update(self, picture: Picture, faces: Sequence[FaceResult], time: float) -> list[Sighting]:
        """Follow each face of the next frame."""
        oldest = min(time - _PATIENCE, self._previous_time)
        self._tracks = {n: track for n, track in self._tracks.items() if track.last.time >= oldest}
        self._previous_time = time
        seen = [
            _Seen(face, look_of(picture.rgb, reduced_box(picture, face.box_xyxy)), time)
            for face in faces
        ]
        matched, sightings = self._match(seen), []
        for index, one in enumerate(seen):
            if index in matched:
                self._tracks[number := matched[index]].extend(one, picture)
            else:
                number = next(self._numbers)
                self._tracks[number] = _Track(one, _snapshot(picture, one), time)
            track = self._tracks[number]
            sightings.append(Sighting(number, track.pictures, time - track.changed_at))
        return sightings

    def _match(self, seen: Sequence[_Seen]) -> dict[int, int]:
        """The track of each face that has one, by the face's index. Closest pairs go first."""
        pairs = sorted(
            (distance(one.face.box_xyxy, track.last.face.box_xyxy), index, number)
            for index, one in enumerate(seen)
            for number, track in self._tracks.items()
            if track.can_be(one, self._per_degree)
        )
        matched: dict[int, int] = {}
        for apart, index, number in pairs:
            if apart <= 1 and index not in matched and number not in matched.values():
                matched[index] = number
        return matched


def distance(a_xyxy: Box, b_xyxy: Box) -> float:
    """How far apart two boxes are in place or size. Up to 1, they can be one moving face."""
    a, b = Face(a_xyxy), Face(b_xyxy)
    small, large = sorted((max(a.size, 1), max(b.size, 1)))
    moved = math.dist(a.centre, b.centre) / large
    return max(moved / _FARTHEST_MOVE, math.log(large / small, _LARGEST_ZOOM))


def _snapshot(picture: Picture, seen: _Seen) -> Snapshot:
    return Snapshot.of(picture.rgb, reduced_box(picture, seen.face.box_xyxy))
