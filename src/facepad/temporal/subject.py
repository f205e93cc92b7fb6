"""The one person whom a session follows. Nothing here identifies anybody: it looks for cuts."""

from collections import deque
from collections.abc import Sequence
from typing import Literal, NamedTuple

from facepad.faces.crops import window_box
from facepad.faces.face import Face
from facepad.media.pictures import Picture
from facepad.model.results import FaceResult
from facepad.runtime.arrays import Floats
from facepad.temporal.appearance import look_of, unlikeness
from facepad.temporal.fades import Fades
from facepad.temporal.tracking import Sighting, Tracker, distance

Break = Literal["face_lost", "person_changed"]

LONGEST_ABSENCE = 1.0
"""Seconds. Whoever is there after a longer one may be somebody else."""
_LOOK_PER_DEGREE = 0.012
_HEAD_JOLT, _CAMERA_JOLT = 0.25, 0.09  # Unlikeness of looks.
# A turn changes the look of a face as much as a cut does, but not that of the head and shoulders.
_BUST_SCALE = 2.2
_BUST_CHANGE, _BUST_PER_DEGREE, _BUST_FACTOR, _MOST_BUST_CHANGE = 0.08, 0.0035, 3, 0.35
_ODD_LOOK, _ODD_PER_DEGREE = 0.2, 0.008
_MOST_DRIFT_FORWARD, _MOST_DRIFT_TURNED = 0.3, 0.7  # From the start of a try.
_STALE_SECONDS, _SUDDEN_SECONDS = 1.0, 0.5
_FORWARD = 15  # Degrees.
_RIVAL = 1.25  # How much larger a face must be to take the place of the one followed.


class Found(NamedTuple):
    face: FaceResult
    sighting: Sighting

    @property
    def is_live(self) -> bool:
        """Whether the face was judged live, in a picture that has not gone stale."""
        return bool(self.face) and self.sighting.age <= _STALE_SECONDS


class _Clear(NamedTuple):
    """The last sighting that had no flaw."""

    face: FaceResult
    look: Floats
    bust: Floats

    @staticmethod
    def of(picture: Picture, face: FaceResult) -> "_Clear":
        around = window_box(Face(face.box_xyxy), _BUST_SCALE, picture.rgb.shape)
        return _Clear(face, look_of(picture.rgb, face.box_xyxy), look_of(picture.rgb, around))

    def is_like(self, other: "_Clear") -> bool:
        """Whether a jolt of the camera or head is the likelier cause of a broken track."""
        is_steady = unlikeness(self.bust, other.bust) <= _BUST_CHANGE
        return unlikeness(self.look, other.look) <= (_HEAD_JOLT if is_steady else _CAMERA_JOLT)


class Subject:
    """Follows the largest face until `hold`, and from then on that person alone."""

    def __init__(self) -> None:
        self._tracker, self._fades = Tracker(_LOOK_PER_DEGREE), Fades()
        self._last: Found | None = None
        self._seen_at = 0.0
        self._clear: _Clear | None = None
        self._anchor: Floats | None = None
        self._last_forward: Floats | None = None  # In a try.
        self._changes: deque[float] = deque(maxlen=3)
        self._is_held = self._is_unbroken = self._has_faded = False

    def hold(self) -> bool:
        """Begin a try with the face just found. False if it is plainly not the last try's."""
        assert self._clear
        before = self._anchor if self._has_faded else self._last_forward
        self._is_held, self._has_faded = True, False
        self._anchor = self._last_forward = self._clear.bust
        return before is None or unlikeness(self._anchor, before) <= _MOST_BUST_CHANGE

    def release(self) -> None:
        """Start again with whoever is nearest."""
        self._tracker.forget()
        self._changes.clear()
        self._last, self._clear, self._is_held = None, None, False

    def find(
        self, picture: Picture, faces: Sequence[FaceResult], time: float
    ) -> Found | Break | None:
        """The person among `faces`, which are largest first. None if they are briefly missing."""
        if self._fades.update(picture.rgb, time):
            self._has_faded = True
            return "face_lost"  # A lamp that is slowly turned up can look the same.
        if self._last and time - self._seen_at > LONGEST_ABSENCE:
            if self._is_held:
                return "face_lost"
            self.release()
        self._is_unbroken &= time - self._seen_at <= _SUDDEN_SECONDS
        seen = list(map(Found, faces, self._tracker.update(picture, faces, time)))
        track = self._last and self._last.sighting.track
        found = next((one for one in seen if one.sighting.track == track), None)
        if self._is_held and self._last:
            if found is None:
                return self._missing(picture, self._last.face, faces)
        elif not seen:
            return None
        elif found is None or _size(faces[0]) > _RIVAL * _size(found.face):
            found, self._clear = seen[0], None
        if not found.face.reasons and (broken := self._compare(picture, found.face)):
            return broken
        self._last, self._seen_at, self._is_unbroken = found, time, not found.face.reasons
        return found

    def _missing(
        self, picture: Picture, last: FaceResult, faces: Sequence[FaceResult]
    ) -> Break | None:
        for face in faces:
            if not face.reasons and distance(face.box_xyxy, last.box_xyxy) <= 1:
                return self._break_to(_Clear.of(picture, face))
        self._is_unbroken = False
        return None

    def _break_to(self, now: _Clear) -> Break:
        """After a jolt, darkness, blur or an absence, the same person may look different."""
        assert self._clear
        if self._is_unbroken:
            return "face_lost" if self._clear.is_like(now) else "person_changed"
        is_near = unlikeness(self._clear.bust, now.bust) <= _MOST_BUST_CHANGE
        return "face_lost" if is_near else "person_changed"

    def _compare(self, picture: Picture, face: FaceResult) -> Break | None:
        bust = (now := _Clear.of(picture, face)).bust
        if self._clear:
            turned = abs((face.yaw or 0) - (self._clear.face.yaw or 0))
            lately = _BUST_FACTOR * max(self._changes, default=0)
            allowed = max(_BUST_CHANGE + _BUST_PER_DEGREE * turned, lately)
            change = unlikeness(bust, self._clear.bust)
            if unlikeness(now.look, self._clear.look) > _ODD_LOOK + _ODD_PER_DEGREE * turned:
                allowed = _BUST_CHANGE  # No movement excuses a change of both.
            if self._is_held and change > min(allowed, _MOST_BUST_CHANGE):
                return self._break_to(now)
            self._changes.append(change)
        self._clear = now
        if not self._is_held or self._anchor is None:
            return None
        if is_forward := abs(face.yaw or 0) <= _FORWARD:
            self._last_forward = bust
        # A slow fade to another person makes no sudden change. Nor does moving the camera.
        most = _MOST_DRIFT_FORWARD if is_forward else _MOST_DRIFT_TURNED
        return "face_lost" if unlikeness(bust, self._anchor) > most else None


def _size(face: FaceResult) -> float:
    return Face(face.box_xyxy).size
