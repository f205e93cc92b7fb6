"""Choosing a session's best frame."""

from collections.abc import Sequence
from typing import NamedTuple

from facepad.faces.crops import cut
from facepad.media.pictures import read_picture
from facepad.model.results import BestFrame, FaceResult
from facepad.runtime.arrays import Pixels

_GREY = 128


class _Shot(NamedTuple):
    frame: bytes | Pixels
    time: float
    face: FaceResult
    others: Sequence[FaceResult]


class Portrait:
    """Keeps the fittest frontal frame that was judged live, as were those on both sides of it."""

    def __init__(self, most_yaw: float) -> None:
        self._most_yaw = most_yaw
        self._best: _Shot | None = None
        self._pending: _Shot | None = None
        self._was_live = False

    def __bool__(self) -> bool:
        return self._best is not None

    def forget(self) -> None:
        self._best = self._pending = None

    def skip(self) -> None:
        """Take a frame in which the person was not judged live."""
        self._pending, self._was_live = None, False

    def add(
        self, frame: bytes | Pixels, time: float, face: FaceResult, faces: Sequence[FaceResult]
    ) -> None:
        """Take a frame in which `face` was judged live. A file's bytes are smaller to keep."""
        self._best, self._pending = self._pending or self._best, None
        is_fitter = self._best is None or face.quality > self._best.face.quality
        if self._was_live and is_fitter and abs(face.yaw or 0) <= self._most_yaw:
            kept = frame if isinstance(frame, bytes) else frame.copy()
            self._pending = _Shot(kept, time, face, [one for one in faces if one is not face])
        self._was_live = True

    def best_frame(self) -> BestFrame:
        """Other faces are painted out, so that a recogniser cannot settle on one of those."""
        assert self._best
        frame, time, face, others = self._best
        original = read_picture(frame)
        rgb = original.copy()
        for other in others:
            cut(rgb, other.box_xyxy)[:] = _GREY
        cut(rgb, face.box_xyxy)[:] = cut(original, face.box_xyxy)
        return BestFrame.showing(rgb, time, face.box_xyxy)
