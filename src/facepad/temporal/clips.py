"""One verdict for a clip, from the verdicts on its sampled frames."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from facepad.faces.face import area
from facepad.media.frames import Decoded
from facepad.media.pictures import Picture
from facepad.media.sampling import Shown
from facepad.media.video import to_frame
from facepad.model.results import (
    BestFrame,
    ClipResult,
    FaceResult,
    FrameResult,
    TrackedFace,
    summarise,
)
from facepad.temporal.evidence import PER_SECOND, Decision, Rule, Sample, weigh
from facepad.temporal.tracking import Tracker

RULE = Rule(quorum=PER_SECOND // 2 + 1, share=1 / 3, stretch=PER_SECOND)
# A quick turn of the head can break a track, and leave a piece that has only these faults.
_OF_A_TURN = frozenset(["face_unclear", "too_few_frames"])


def judge_clip(
    frames: Iterable[Shown],
    judge: Callable[[Picture], list[FaceResult]],
    threshold: float,
    enough_pixels: int | None = None,
) -> ClipResult:
    """A clip is what its frames are, unless a face that is followed through them is worse."""
    clip = _Clip(threshold)
    for shown in frames:
        picture = to_frame(shown.frame, enough=enough_pixels).picture
        clip.add(shown, picture, judge(picture))
    return clip.result()


class _Candidate(NamedTuple):
    """A live frame, and its largest face."""

    frame: Decoded
    face: TrackedFace

    @property
    def merit(self) -> tuple[float, float]:
        return self.face.quality, self.face.score or 0


class _Clip:
    def __init__(self, threshold: float) -> None:
        self._threshold, self._tracker = threshold, Tracker()
        self._timeline: list[FrameResult] = []
        self._cover: FrameResult | None = None
        self._samples: list[Sample] = []
        self._tracks: dict[int, list[Sample]] = defaultdict(list)
        self._largest: dict[int, TrackedFace] = {}
        self._candidates: dict[int, _Candidate] = {}
        self._best: _Candidate | None = None

    def add(self, shown: Shown, picture: Picture, faces: list[FaceResult]) -> None:
        sightings = self._tracker.update(picture, faces, shown.frame.time)
        tracked = []
        for face, sighting in zip(faces, sightings, strict=True):
            tracked.append(one := TrackedFace.of(face, track=sighting.track))
            self._tracks[one.track].append(Sample.of(face, sighting, shown.steps))
            self._largest[one.track] = max(self._largest.get(one.track, one), one, key=_area)
        alone = summarise(None, faces, self._threshold)
        time = round(shown.frame.time, 3)
        frame = FrameResult(time, alone.verdict, alone.score, alone.reasons, tuple(tracked))
        self._timeline.append(frame)
        if faces:
            self._samples.append(Sample.of(alone, sightings[0], shown.steps))
            self._cover = frame if shown.is_cover else self._cover
        if frame:
            track, new = tracked[0].track, _Candidate(shown.frame, tracked[0])
            self._candidates[track] = _better(self._candidates.get(track), new)
        self._settle([track for track in self._candidates if track not in self._tracker])

    def result(self) -> ClipResult:
        self._settle(list(self._candidates))
        faces = sorted(map(self._over_time, self._largest.values()), key=_area, reverse=True)
        verdict, score, reasons = self._decide(faces)
        best = None
        if verdict == "bona_fide" and self._best:
            frame, face = self._best
            best = BestFrame.showing(to_frame(frame).rgb, round(frame.time, 3), face.box_xyxy)
        timeline = tuple(self._timeline)
        return ClipResult(
            None, verdict, score, self._threshold, reasons, tuple(faces), timeline, best
        )

    def _settle(self, ended: list[int]) -> None:
        """Only a track that is live gives the best frame. The other frames are let go."""
        for track in ended:
            if self._over_time((candidate := self._candidates.pop(track)).face):
                self._best = _better(self._best, candidate)

    def _over_time(self, face: TrackedFace) -> TrackedFace:
        verdict, score, reasons = weigh(self._tracks[face.track], self._threshold, RULE)
        return replace(face, verdict=verdict, score=score, reasons=reasons)

    def _decide(self, faces: list[TrackedFace]) -> Decision:
        whole = weigh(self._samples, self._threshold, RULE)
        cover = [] if self._cover is None else [self._cover]
        parts: list[Decision | TrackedFace | FrameResult] = [whole, *faces, *cover]
        lowest = min((part.score for part in parts if part.score is not None), default=None)
        if lowest is not None and lowest < self._threshold:
            return Decision("attack", lowest)
        steps_in_front: Counter[int] = Counter()
        for sample in self._samples:
            steps_in_front[sample.sighting.track] += sample.steps
        # One face cannot vouch for the next, nor an animation for the picture that stands for it.
        needed = [
            face
            for face in faces
            if steps_in_front[face.track] >= PER_SECOND and not _OF_A_TURN.issuperset(face.reasons)
        ]
        parts = [whole, *needed, *cover]
        for part in parts:
            if part.verdict == "undecided":
                return Decision("undecided", None, part.reasons)
        return whole if self._best else Decision("undecided", None, ("too_few_frames",))


def _better(old: _Candidate | None, new: _Candidate) -> _Candidate:
    return old if old and old.merit >= new.merit else new


def _area(face: FaceResult) -> int:
    return area(face.box_xyxy)
