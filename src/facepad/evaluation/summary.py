"""Every figure of one run: the content of metrics.json and of the report."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.names import codes, some
from facepad.evaluation.breakdown import Breakdown, breakdowns
from facepad.evaluation.scores import CLIP, KEY, REASON, SOURCE, SUBJECT, VIDEO, Run, Scores
from facepad.metrics import (
    ErrorRates,
    Intervals,
    confidence_intervals,
    det_curve,
    enough_for,
    error_rates,
)

TARGETS = (0.1, 0.05, 0.01, 0.001)
_FEW_PRESENTATIONS = 30
_FEW_GROUPS = 20


@dataclass(frozen=True)
class Summary(ErrorRates):
    """The rates at the threshold, and the rest. A figure that the data cannot support is None."""

    higher_is_attack: bool
    """If so, a score equal to `threshold` or above it is an attack."""
    eer: float
    auc: float
    bpcer_at_apcer: dict[str, float | None]
    apcer_at_bpcer: dict[str, float | None]
    intervals: Intervals
    resampled: str
    """What the intervals draw: subjects, clips, sources or presentations."""
    system: str
    dataset: str
    threshold_from: str
    bona_fide: int
    attacks: dict[str, int]
    no_response: dict[str, int]
    by: dict[str, Breakdown]
    notes: list[str]


def summarise(run: Run) -> Summary:
    """Work out the figures of a run."""
    scores = run.scores
    live, attacks = scores.live, scores.attacks
    curve = det_curve(live, attacks)
    unit, group = groups_of(scores)
    fewest, reasons = min(s.size for s in attacks.values()), scores.text(REASON)
    unanswered = np.flatnonzero(np.isnan(scores.score)).tolist()
    notes = [*run.notes, *scores.notes, *_size_notes(scores, unit, group), *_repeat_notes(scores)]
    notes += _range_notes(run)
    if curve.auc() < 0.5 and np.isnan(live).mean() < 0.5:
        advice = " If higher means attack, pass --higher-is-attack." * (scores.negated is None)
        notes.append(f"These scores rank attacks as more live than bona fide faces.{advice}")
    rates = error_rates(live, attacks, run.threshold)
    return Summary(
        **vars(replace(rates, threshold=scores.own_threshold(run.threshold))),
        higher_is_attack=bool(scores.negated),
        eer=curve.eer(),
        auc=curve.auc(),
        bpcer_at_apcer={
            str(t): curve.bpcer_at_apcer(t) if enough_for(t, fewest) else None for t in TARGETS
        },
        apcer_at_bpcer={
            str(t): curve.apcer_at_bpcer(t) if enough_for(t, live.size) else None for t in TARGETS
        },
        intervals=confidence_intervals(live, attacks, run.threshold, *by_class(scores, group)),
        resampled=unit,
        system=run.system,
        dataset=run.dataset,
        threshold_from=run.threshold_from,
        bona_fide=live.size,
        attacks={name: s.size for name, s in attacks.items()},
        no_response=dict(Counter(reasons[row] or "no_score" for row in unanswered).most_common(20)),
        by=breakdowns(scores, run.threshold),
        notes=notes,
    )


def by_class(
    scores: Scores, values: NDArray[np.intp]
) -> tuple[NDArray[np.intp], dict[str, NDArray[np.intp]]]:
    """One value a row, arranged as `scores.live` and `scores.attacks` are."""
    return values[scores.is_live], {name: values[at] for name, at in scores.species_rows.items()}


def groups_of(scores: Scores) -> tuple[str, NDArray[np.intp]]:
    """Number the rows by the widest unit that each class has at least two of.

    A row that lacks the unit falls back on its clip, and then stands alone under its own
    row number. Every other number is higher than those.
    """
    clips = [clip or video for clip, video in zip(*map(scores.text, (CLIP, VIDEO)), strict=True)]
    units = {"subjects": scores.text(SUBJECT), "clips": clips, "sources": scores.text(SOURCE)}
    if not all(clips):  # A few videos among pictures must not leave each picture on its own.
        units["clips"] = units.pop("clips")
    named = {unit: _numbered(cells) for unit, cells in units.items() if any(cells)}
    size = scores.score.size
    alone = np.arange(size)
    narrower = np.where(named["clips"] < 0, alone, named["clips"] + size) if any(clips) else alone
    for unit, number in named.items():
        group = np.where(number < 0, narrower, number + 2 * size)
        sides = group[scores.is_live], group[~scores.is_live]
        # Frames of a single clip get no interval, since drawing them would be dishonest.
        if unit == "clips" or all(side.min() < side.max() for side in sides):
            return unit, group
    return "presentations", alone


def _numbered(cells: list[str]) -> NDArray[np.intp]:
    """A number for each distinct cell, and -1 for an empty one."""
    return codes(["", *cells])[0][1:] - 1


def _size_notes(scores: Scores, unit: str, group: NDArray[np.intp]) -> list[str]:
    classes = {"bona fide": np.flatnonzero(scores.is_live), **scores.species_rows}
    small = [f"{r.size} {name}" for name, r in classes.items() if r.size < _FEW_PRESENTATIONS]
    notes = [f"Too few presentations to support a rate: {some(small, 6)}."] if small else []
    if unit == "presentations":
        return [
            *notes,
            "There are no subjects or clips to resample, so the intervals take presentations as "
            "independent. They are too narrow if many show one person or one recording.",
        ]
    sizes = {name: np.count_nonzero(np.bincount(group[rows])) for name, rows in classes.items()}
    if few := [f"{size} for {name}" for name, size in sizes.items() if size < _FEW_GROUPS]:
        notes.append(f"The intervals are wide because there are few {unit}: {some(few, 6)}.")
    if alone := np.count_nonzero(group < group.size):
        notes.append(f"Presentations of no known subject or clip, each resampled alone: {alone:,}.")
    return notes


def _range_notes(run: Run) -> list[str]:
    scores = run.scores
    known = scores.score[~np.isnan(scores.score)]
    if not known.size or known.min() <= run.threshold <= known.max():
        return []
    low, high = np.nanmin(scores.own_score), np.nanmax(scores.own_score)
    effect = "accepts" if run.threshold < known.min() else "rejects"
    return [
        f"The threshold, {scores.own_threshold(run.threshold):.6g}, is outside the scores "
        f"({low:.6g} to {high:.6g}) and {effect} them all. Check that it is on their scale."
    ]


def _repeat_notes(scores: Scores) -> list[str]:
    notes = []
    if any(scores.text(VIDEO)):
        notes.append("Each frame of a video counts as one presentation.")
    elif any(keys := scores.text(KEY)) and (repeats := len(keys) - len(set(keys))):
        notes.append(f"Rows that repeat an earlier row's name, and count again: {repeats:,}.")
    return notes
