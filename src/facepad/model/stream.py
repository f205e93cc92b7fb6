"""A steady verdict on a live camera."""

import math
import time as clock
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from statistics import median_low

from facepad.faces.tracking import distance, look_alike, look_of
from facepad.media.pictures import Color, Picture, PictureSource, load_picture
from facepad.model.results import FaceResult, Result, summarise
from facepad.runtime.arrays import Box, Floats
from facepad.runtime.errors import InputError

_LONGEST_PAUSE = 2.0  # Seconds. Whoever is there after a longer one may be somebody else.


class Stream:
    """Takes one camera's frames in order. `Model.stream` makes one; use it from one thread.

    The verdict is that of most of the last `window` frames. It starts afresh when the largest
    face leaves, jumps or changes its look, and after an attack the whole window must be clear.
    """

    def __init__(
        self,
        judge: Callable[[Picture], list[FaceResult]],
        threshold: float,
        window: int = 5,
        enough_pixels: int | None = None,
    ) -> None:
        if window < 1:
            raise InputError(f"window must be at least 1 frame, not {window}")
        self._judge, self._threshold, self._enough_pixels = judge, threshold, enough_pixels
        self._quorum = window // 2 + 1
        self._recent: deque[Result] = deque(maxlen=window)
        self._face: tuple[Box, Floats] | None = None
        self._time = -math.inf
        self._attacked = False

    def reset(self) -> None:
        """Forget the frames so far."""
        self._recent.clear()
        self._face, self._attacked = None, False

    def update(
        self, frame: PictureSource | Picture, *, color: Color = "rgb", time: float | None = None
    ) -> Result:
        """Add a frame and return the steady verdict, with the `faces` of this frame alone.

        `time` is the frame's, in seconds; it is now if left out.
        """
        if not isinstance(frame, Picture):
            frame = load_picture(frame, color, self._enough_pixels)
        latest = summarise(None, self._judge(frame), self._threshold)
        if not latest.faces:
            self.reset()
            return latest
        self._follow(frame, latest.faces[0].box_xyxy, clock.monotonic() if time is None else time)
        self._recent.append(latest)
        return self._steady(latest)

    def _follow(self, frame: Picture, box: Box, time: float) -> None:
        left, top, right, bottom = (edge // frame.reduction for edge in box)
        look = look_of(frame.rgb, (left, top, max(right, left + 1), max(bottom, top + 1)))
        same = self._face and distance(box, self._face[0]) <= 1 and look_alike(look, self._face[1])
        if not (same and 0 <= time - self._time <= _LONGEST_PAUSE):
            self.reset()
        self._face, self._time = (box, look), time

    def _steady(self, latest: Result) -> Result:
        scores = [result.score for result in self._recent if result.score is not None]
        low = [score for score in scores if score < self._threshold]
        self._attacked = len(low) >= (1 if self._attacked else self._quorum)
        if self._attacked:
            return replace(latest, verdict="attack", score=median_low(low), reasons=())
        if len(scores) - len(low) >= self._quorum:
            return replace(latest, verdict="bona_fide", score=median_low(scores), reasons=())
        reasons = latest.reasons or ("too_few_frames",)
        return replace(latest, verdict="undecided", score=None, reasons=reasons)
