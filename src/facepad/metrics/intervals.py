"""95% confidence intervals that resample whole subjects or clips."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepad.metrics.curve import area
from facepad.metrics.rates import as_classes
from facepad.runtime.arrays import Floats

Interval = tuple[float, float]
_Ints = NDArray[np.integer[Any]]

_Z = 1.959964
_RESAMPLES = 1000
_MAX_BLOCKS = 1000
_GRID = 256


@dataclass(frozen=True)
class Intervals:
    """None stands where a figure rests on a single group, which cannot be resampled."""

    apcer: dict[str, Interval | None]
    apcer_max: Interval | None
    bpcer: Interval | None
    acer: Interval | None
    hter: Interval | None
    eer: Interval | None
    auc: Interval | None


def wilson_interval(errors: float, trials: int) -> Interval:
    """The 95% Wilson interval of a rate over independent trials."""
    centre = errors + _Z**2 / 2
    half = _Z * math.sqrt(errors * (trials - errors) / trials + _Z**2 / 4)
    low, high = (centre - half) / (trials + _Z**2), (centre + half) / (trials + _Z**2)
    return (0.0 if errors == 0 else low), (1.0 if errors == trials else high)


def enough_for(rate: float, trials: int) -> bool:
    """Whether even a faultless run of `trials` could show a rate this low: the rule of three."""
    return trials * rate >= 3


def confidence_intervals(
    live: ArrayLike,
    attacks: Mapping[str, ArrayLike],
    threshold: float,
    live_groups: ArrayLike,
    attack_groups: Mapping[str, ArrayLike],
    seed: int = 0,
) -> Intervals:
    """Return percentile bootstrap intervals, drawing groups with all their presentations.

    The group arrays match the score arrays and name each score's subject or clip. A group may
    span both classes. The threshold is held fixed.
    """
    live, species = as_classes(live, attacks)
    parts = [live, *species.values()]
    scores = np.nan_to_num(np.concatenate(parts), nan=-np.inf)
    kind = np.repeat(np.arange(len(parts)), [part.size for part in parts])
    names = [np.asarray(live_groups), *(np.asarray(attack_groups[name]) for name in species)]
    group = np.unique(np.concatenate(names), return_inverse=True)[1]
    count = int(group.max()) + 1
    groups_of = np.bincount(np.unique(kind * count + group) // count).tolist()

    # Groups merged at random stay independent, so the work stops growing with their number.
    random = np.random.default_rng(seed)
    blocks = min(count, _MAX_BLOCKS)
    block = (random.permutation(count) % blocks)[group]
    draws = random.multinomial(blocks, np.full(blocks, 1 / blocks), _RESAMPLES).astype(float)

    wrong = (scores >= threshold) != (kind == 0)
    trials_by_block = _tally(block, kind, blocks, len(parts))
    errors_by_block = _tally(block[wrong], kind[wrong], blocks, len(parts))
    trials, errors = draws @ trials_by_block, draws @ errors_by_block
    rates = _ratio(errors, trials)
    seen, failed = trials_by_block.sum(0), errors_by_block.sum(0)
    each = [_of_rate(rates[:, k], failed[k], seen[k], groups_of[k]) for k in range(len(parts))]
    bpcer, apcer = each[0], dict(zip(species, each[1:], strict=True))

    pooled_rates = _ratio(errors[:, 1:].sum(1), trials[:, 1:].sum(1))
    attackers = int(np.count_nonzero(np.bincount(group[kind > 0])))
    pooled = _of_rate(pooled_rates, failed[1:].sum(), seen[1:].sum(), attackers)
    known = [interval for interval in each[1:] if interval]
    worst = None
    if len(known) == len(species):
        worst = max(low for low, _ in known), max(high for _, high in known)
    if bpcer is None or pooled is None:
        return Intervals(apcer, worst, bpcer, None, None, None, None)

    point = failed / seen
    eers, aucs = _resampled_curves(scores, kind == 0, block, draws)
    separated = scores[kind == 0].min() > scores[kind > 0].max()
    unseen = wilson_interval(0, min(groups_of[0], attackers))[1]
    return Intervals(
        apcer=apcer,
        apcer_max=worst,
        bpcer=bpcer,
        acer=_of_mean(point[1:].max(), worst, point[0], bpcer) if worst else None,
        hter=_of_mean(failed[1:].sum() / seen[1:].sum(), pooled, point[0], bpcer),
        eer=(0.0, float(unseen)) if separated else _middle(eers),
        auc=(float(1 - unseen), 1.0) if separated else _middle(aucs),
    )


def _tally(rows: _Ints, columns: _Ints, height: int, width: int) -> Floats:
    counts = np.bincount(rows * width + columns, minlength=height * width)
    return counts.reshape(height, width).astype(float)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """NaN for a resample that drew nothing of the kind."""
    with np.errstate(invalid="ignore"):
        return top / bottom


def _middle(values: Floats) -> Interval:
    low, high = np.nanquantile(values, [0.025, 0.975]).clip(0, 1)
    return float(low), float(high)


def _of_rate(resampled: Floats, errors: float, trials: float, groups: int) -> Interval | None:
    if groups < 2:
        return None
    if errors in (0, trials):
        # Resampling cannot show an outcome that never occurred, so each group is one trial.
        return wilson_interval(groups if errors else 0, groups)
    drawn, independent = _middle(resampled), wilson_interval(float(errors), int(trials))
    return min(drawn[0], independent[0]), max(drawn[1], independent[1])


def _of_mean(a: float, around_a: Interval, b: float, around_b: Interval) -> Interval:
    """Combine two rates' intervals by adding their distances in quadrature (MOVER)."""
    down = math.hypot(a - around_a[0], b - around_b[0])
    up = math.hypot(around_a[1] - a, around_b[1] - b)
    return max(float(a + b - down) / 2, 0.0), min(float(a + b + up) / 2, 1.0)


def _resampled_curves(
    scores: Floats, is_live: NDArray[np.bool_], block: _Ints, draws: Floats
) -> tuple[Floats, Floats]:
    """Each resample's EER and AUC, on a grid of thresholds that is densest in the tails."""
    reach = math.log(2 * scores.size)
    levels = 1 / (1 + np.exp(np.linspace(reach, -reach, _GRID)))
    ranked = np.sort(scores[is_live]), np.sort(scores[~is_live])
    marks = np.concatenate([part[(levels * part.size).astype(int)] for part in ranked])
    grid = np.unique(marks[np.isfinite(marks)])
    cell = np.searchsorted(grid, scores, side="right")

    def rejected(rows: NDArray[np.bool_]) -> Floats:
        below = (draws @ _tally(block[rows], cell[rows], draws.shape[1], grid.size + 1)).cumsum(1)
        return _ratio(below, below[:, -1:])

    bpcer, apcer = rejected(is_live), 1 - rejected(~is_live)
    closest = np.nan_to_num(np.abs(apcer - bpcer), nan=1).argmin(1)[:, None]
    return np.take_along_axis((apcer + bpcer) / 2, closest, 1), area(apcer, bpcer)
