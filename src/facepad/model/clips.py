"""One verdict for a clip, from the verdicts on its sampled frames."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from facepad.faces.face import area
from facepad.faces.tracking import Tracker
from facepad.model.results import (
    ClipResult,
    FaceResult,
    FrameResult,
    Reason,
    TrackedFace,
    Verdict,
    summarise,
)

PER_SECOND = 5
"""Frames judged in each second of a clip."""
QUORUM = PER_SECOND // 2 + 1
"""The fewest frames that can decide anything: most of a second's."""


class JudgedFrame(NamedTuple):
    time: float
    duration: float
    faces: Sequence[FaceResult]


class _Sample(NamedTuple):
    """A verdict, and how many sampling steps it stays on screen: a GIF can hold one frame."""

    judged: FrameResult | TrackedFace
    steps: int


class _Decision(NamedTuple):
    verdict: Verdict
    score: float | None
    reasons: tuple[Reason, ...] = ()


def summarise_clip(
    source: str | None, frames: Iterable[JudgedFrame], threshold: float
) -> ClipResult:
    """A clip is what its frames are, unless a face that is followed through them is worse."""
    timeline, end = _follow(frames, threshold)
    samples: list[_Sample] = []
    tracks: dict[int, list[_Sample]] = defaultdict(list)
    steps_in_front: Counter[int] = Counter()
    for index, frame in enumerate(timeline, 1):
        shown = (timeline[index].time if index < len(timeline) else end) - frame.time
        steps = min(max(math.floor(shown * PER_SECOND + 0.1), 1), PER_SECOND)
        if frame.faces:
            samples.append(_Sample(frame, steps))
            steps_in_front[frame.faces[0].track] += steps
        for face in frame.faces:
            tracks[face.track].append(_Sample(face, steps))

    faces = [_summarise_track(track, seen, threshold) for track, seen in tracks.items()]
    faces.sort(key=lambda face: area(face.box_xyxy), reverse=True)
    verdict, score, reasons = _decide(samples, threshold)
    lowest = min((s for s in (score, *(f.score for f in faces)) if s is not None), default=None)
    unjudged = [f for f in faces if f.score is None and steps_in_front[f.track] >= PER_SECOND]
    if lowest is not None and lowest < threshold:
        verdict, score, reasons = "attack", lowest, ()
    elif verdict == "bona_fide" and unjudged:  # One face cannot vouch for the next.
        verdict, score, reasons = "undecided", None, unjudged[0].reasons
    return ClipResult(source, verdict, score, threshold, reasons, tuple(faces), tuple(timeline))


def _follow(frames: Iterable[JudgedFrame], threshold: float) -> tuple[list[FrameResult], float]:
    """The timeline, and the time at which its last frame ends."""
    tracker, timeline, end = Tracker(), [], 0.0
    for time, duration, faces in frames:
        tracks = tracker.update([face.box_xyxy for face in faces], time)
        tracked = tuple(
            TrackedFace(face.box_xyxy, face.verdict, face.score, face.reasons, track=track)
            for face, track in zip(faces, tracks, strict=True)
        )
        alone = summarise(None, faces, threshold)
        timeline.append(
            FrameResult(round(time, 3), alone.verdict, alone.score, alone.reasons, tracked)
        )
        end = time + duration
    return timeline, end


def _summarise_track(track: int, seen: list[_Sample], threshold: float) -> TrackedFace:
    boxes = (face.box_xyxy for face, _ in seen if isinstance(face, TrackedFace))
    return TrackedFace(max(boxes, key=area), *_decide(seen, threshold), track=track)


def _decide(samples: Sequence[_Sample], threshold: float) -> _Decision:
    """Judge a run of frames that all show a face."""
    if not samples:
        return _Decision("undecided", None, ("no_face",))
    scores = [
        judged.score for judged, steps in samples if judged.score is not None for _ in range(steps)
    ]
    score = _worst_stretch(scores) if len(scores) >= QUORUM else None
    if score is not None and score < threshold:
        return _Decision("attack", score)
    live = sum(judged.verdict == "bona_fide" for judged, _ in samples)
    if live >= QUORUM and 2 * len(scores) >= sum(steps for _, steps in samples):
        return _Decision("bona_fide", score)
    flaws = Counter(reason for judged, _ in samples for reason in judged.reasons)
    commonest = (reason for reason, _ in flaws.most_common(1))
    return _Decision("undecided", None, (*commonest, "too_few_frames"))


def _worst_stretch(scores: list[float]) -> float:
    """The lowest median of a second's scores, or the score a third of the way up if lower.

    So it is under a threshold just when most of one second is, or over a third of the whole.
    """
    starts = range(len(scores) - PER_SECOND + 1)
    medians = (sorted(scores[start : start + PER_SECOND])[QUORUM - 1] for start in starts)
    return min((sorted(scores)[len(scores) // 3], *medians))
