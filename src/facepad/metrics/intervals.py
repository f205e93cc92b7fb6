"""95% confidence intervals that resample whole subjects or clips."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facepad.metrics.resampling import Ends, Resampled, resample

Interval = tuple[float, float]

_TAIL = 0.025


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
    """Return intervals that hold for few groups and few errors. The threshold is held fixed.

    The group arrays match the score arrays and name each score's subject or clip. A group may
    span both classes.
    """
    drawn = resample(live, attacks, threshold, live_groups, attack_groups, seed)
    return Intervals(
        apcer={name: _of_highest([ends]) for name, ends in drawn.apcer.items()},
        **{name: _of_highest(choices) for name, choices in _figures(drawn).items()},
    )


def difference_intervals(one: Resampled, other: Resampled) -> Intervals:
    """Return intervals for `one` less `other`, which were resampled on the same presentations."""
    theirs = _figures(other)
    return Intervals(
        apcer={name: _between([ends], [other.apcer[name]]) for name, ends in one.apcer.items()},
        **{name: _between(choices, theirs[name]) for name, choices in _figures(one).items()},
    )


def _figures(drawn: Resampled) -> dict[str, list[Ends | None]]:
    """Each figure is the highest of a list: one for each species, or just one."""
    return {
        "apcer_max": list(drawn.apcer.values()),
        "bpcer": [drawn.bpcer],
        "acer": [_mean(apcer, drawn.bpcer) for apcer in drawn.apcer.values()],
        "hter": [_mean(drawn.apcer_pooled, drawn.bpcer)],
        "eer": [drawn.eer],
        "auc": [drawn.auc],
    }


def _mean(a: Ends | None, b: Ends | None) -> Ends | None:
    return None if a is None or b is None else Ends((a.low + b.low) / 2, (a.high + b.high) / 2)


def _of_highest(choices: list[Ends | None]) -> Interval | None:
    """Any species could be the highest by chance, so they share the risk at the lower end."""
    known = [ends for ends in choices if ends is not None]
    if len(known) < len(choices):
        return None
    low = max(float(np.quantile(ends.low, _TAIL / len(known))) for ends in known)
    high = max(float(np.quantile(ends.high, 1 - _TAIL)) for ends in known)
    return _rounded(max(low, 0), min(high, 1))


def _between(one: list[Ends | None], other: list[Ends | None]) -> Interval | None:
    if any(ends is None for ends in one + other):
        return None
    a, b = (Ends(*np.max([ends for ends in side if ends], axis=0)) for side in (one, other))
    return _rounded(np.quantile(a.low - b.high, _TAIL), np.quantile(a.high - b.low, 1 - _TAIL))


def _rounded(low: float, high: float) -> Interval:
    """Without the rounding errors of sums, so that none and all are exactly 0 and 1."""
    return round(float(low), 12) + 0.0, round(float(high), 12) + 0.0
