"""A steady verdict on a live camera, and on each person before it."""

import math
import time as clock
from collections import deque
from collections.abc import Callable, Iterable
from statistics import median_low

from facepad.faces.face import area
from facepad.faces.finding import BoxLike
from facepad.media.pictures import Color, Picture, PictureSource, load_picture
from facepad.model.results import FaceResult, Steady, StreamFace, StreamResult, summarise
from facepad.runtime.errors import InputError
from facepad.temporal.evidence import STEP, Decision, Rule, Sample, weigh
from facepad.temporal.following import Memory
from facepad.temporal.tracking import Tracker

_LONGEST_PAUSE = 2.0  # Seconds. Whoever is there after a longer one may be somebody else.


class Stream:
    """Takes one camera's frames in order. `Model.stream` makes one; use it from one thread.

    A verdict is that of most of the last `window` frames, each weighed by how long it was shown.
    It starts afresh when its face leaves, jumps or changes its look.
    """

    def __init__(
        self,
        judge: Callable[..., list[FaceResult]],
        threshold: float,
        window: int = 5,
        enough_pixels: int | None = None,
    ) -> None:
        """`judge` is called as `Model.judge_frame` is."""
        if window < 1:
            raise InputError(f"window must be at least 1 frame, not {window}")
        self._judge, self._threshold, self._enough_pixels = judge, threshold, enough_pixels
        self._window, self._tracker, self._time = window, Tracker(), -math.inf
        self._memory = Memory()
        self._people: dict[int, _Recent] = {}
        self._view: dict[int, _Recent] = {}  # The whole view's, under its largest face's track.

    def reset(self) -> None:
        """Forget the frames so far."""
        self._tracker.forget()
        self._memory.forget()

    def update(
        self,
        frame: PictureSource | Picture,
        *,
        color: Color = "rgb",
        time: float | None = None,
        boxes_xyxy: Iterable[BoxLike] | None = None,
    ) -> StreamResult:
        """Add a frame and return the steady verdict, with the `faces` of this frame alone.

        `time` is the frame's, in seconds; it is now if left out. With `boxes_xyxy`, `faces` has
        one for each box, in their order.
        """
        time, named = clock.monotonic() if time is None else time, boxes_xyxy is not None
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        if not isinstance(frame, Picture):
            frame = load_picture(frame, color, None if named else self._enough_pixels)
        if not 0 <= time - self._time <= _LONGEST_PAUSE:
            self.reset()
        faces = self._judge(frame, time, self._memory, boxes_xyxy=boxes_xyxy)
        self._time = time
        sightings = self._tracker.update(frame, faces, time)
        self._people = self._extended(self._people, map(Sample.of, faces, sightings))
        people = tuple(
            StreamFace.of(face, track=track, steady=Steady(recent.decision.verdict))
            for face, (track, recent) in zip(faces, self._people.items(), strict=True)
        )

        latest = summarise(None, faces, self._threshold, named=named)
        if not faces:
            self._view = {}
            return StreamResult(None, "undecided", None, self._threshold, latest.reasons, ())
        main = max(range(len(faces)), key=lambda at: area(faces[at].box_xyxy)) if named else 0
        self._view = self._extended(self._view, [Sample.of(latest, sightings[main])])
        verdict, score, reasons = self._view[sightings[main].track].decision
        if reasons:  # Advice is about this frame, not one that the person has mended.
            reasons = latest.reasons or ("frozen" if "frozen" in reasons else "too_few_frames",)
        return StreamResult(None, verdict, score, self._threshold, reasons, people)

    def _extended(
        self, before: dict[int, "_Recent"], samples: Iterable[Sample]
    ) -> dict[int, "_Recent"]:
        """The recent frames of each sample's track. A track without a sample loses its own."""
        after = {}
        for sample in samples:
            track = sample.sighting.track
            after[track] = before.get(track) or _Recent(self._window, self._threshold)
            after[track].add(sample, self._time)
        return after


class _Recent:
    """A window of frames and its decision. After an attack, the whole window must be clear."""

    def __init__(self, window: int, threshold: float) -> None:
        self._samples: deque[Sample] = deque(maxlen=window)
        self._rule, self._threshold = Rule(quorum=window // 2 + 1, share=1 / 2), threshold
        self._time = 0.0
        self.decision = Decision("undecided", None)

    def add(self, sample: Sample, time: float) -> None:
        if self._samples:
            steps = max(round((time - self._time) / STEP), 1)
            self._samples[-1] = self._samples[-1]._replace(steps=steps)
        self._samples.append(sample)
        self._time = time
        scores = (one.score for one in self._samples if one.score is not None)
        low = [score for score in scores if score < self._threshold]
        if low and self.decision.verdict == "attack":
            self.decision = Decision("attack", median_low(low))
        else:
            self.decision = weigh(self._samples, self._threshold, self._rule)
