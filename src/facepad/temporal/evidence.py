"""The one rule that turns verdicts on frames into a verdict over time.

Time is counted in steps. A frame weighs as many as it was shown for, and at least one.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile, groupby
from typing import NamedTuple

from facepad.model.results import FaceResult, Reason, Result, Verdict
from facepad.temporal.tracking import Sighting

PER_SECOND = 5
STEP = 1 / PER_SECOND
_LONGEST_VOUCH = 1.0  # Seconds for which one picture of a face is evidence that it is live.
_LONGEST_UNJUDGED = 2 * PER_SECOND  # Steps in a row.


class Rule(NamedTuple):
    quorum: int
    """The fewest live frames that pass, and the fewest steps of attack that are one."""
    share: float
    """The share of the time past which attack, or time that was not judged, tells."""
    stretch: int | None = None
    """Most of any run of this many judged steps is an attack, however short a share it is."""


class Sample(NamedTuple):
    """A verdict on a frame or a face, and how long it was shown."""

    score: float | None
    reasons: tuple[Reason, ...]
    sighting: Sighting
    steps: int = 1

    @staticmethod
    def of(judged: Result | FaceResult, sighting: Sighting, steps: int = 1) -> "Sample":
        return Sample(judged.score, judged.reasons, sighting, steps)


class Decision(NamedTuple):
    verdict: Verdict
    score: float | None
    reasons: tuple[Reason, ...] = ()


class _Step(NamedTuple):
    score: float | None
    reasons: tuple[Reason, ...] = ()


def weigh(samples: Sequence[Sample], threshold: float, rule: Rule) -> Decision:
    """Judge a run of frames that all show a face. The score is low exactly if it is an attack."""
    if not samples:
        return Decision("undecided", None, ("no_face",))
    steps = [step for one in _after_arrival(samples) for step in _steps(one, threshold)]
    scores = [step.score for step in steps if step.score is not None]
    score = _worst(scores, rule) if scores else math.nan
    if score < threshold and sum(one < threshold for one in scores) >= rule.quorum:
        return Decision("attack", score)

    live = [one.sighting for one in samples if one.score is not None and one.score >= threshold]
    flaws = Counter(reason for step in steps for reason in step.reasons)
    if len(live) >= rule.quorum:
        if max(sighting.pictures for sighting in live) < rule.quorum:
            if len({(one.track, one.pictures) for one in live}) < len(live):
                flaws = Counter(["frozen"])
        elif score >= threshold and _is_covered(steps, rule):
            return Decision("bona_fide", score)
    commonest = (reason for reason, _ in flaws.most_common(1))
    return Decision("undecided", None, (*commonest, "too_few_frames"))


def _after_arrival(samples: Sequence[Sample]) -> Iterator[Sample]:
    """Leave out the time in which a face that is judged later comes in from afar or the dark."""
    judged = {one.sighting.track for one in samples if one.score is not None}
    return dropwhile(lambda one: one.score is None and one.sighting.track in judged, samples)


def _steps(sample: Sample, threshold: float) -> list[_Step]:
    """An attack counts for as long as it is shown, but a live picture soon goes stale."""
    fresh = sample.steps
    if sample.score is not None and sample.score >= threshold:
        left = math.ceil((_LONGEST_VOUCH - sample.sighting.age) * PER_SECOND)
        fresh = min(max(left, 0), sample.steps)
    stale = sample.steps - fresh
    return [_Step(sample.score, sample.reasons)] * fresh + [_Step(None, ("frozen",))] * stale


def _worst(scores: Sequence[float], rule: Rule) -> float:
    """The score `rule.share` of the way up, or the lowest median of a stretch if that is lower."""
    worst = sorted(scores)[int(len(scores) * rule.share)]
    if length := rule.stretch:
        for start in range(len(scores) - length + 1):
            worst = min(worst, sorted(scores[start : start + length])[length // 2])
    return worst


def _is_covered(steps: Sequence[_Step], rule: Rule) -> bool:
    """Whether the time that nobody judged is too little to matter."""
    runs = groupby(steps, lambda step: step.score is None)
    gaps = [len(list(run)) for is_unjudged, run in runs if is_unjudged]
    is_little = sum(gaps) < max(rule.quorum, len(steps) * rule.share)
    return is_little and max(gaps, default=0) <= _LONGEST_UNJUDGED
