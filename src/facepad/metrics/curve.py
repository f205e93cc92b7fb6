"""The trade-off between the two errors over every threshold, and points on it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facepad.metrics.rates import Attacks, as_classes
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError


@dataclass(frozen=True, eq=False)
class Curve:
    """The rates at each rising threshold, from accepting every score to accepting none.

    Thresholds lie midway between neighbouring scores, so none sits on an observed score but
    the first.
    """

    thresholds: Floats
    apcer_max: Floats
    apcer_pooled: Floats
    bpcer: Floats

    def eer(self) -> float:
        """The mean of BPCER and pooled APCER where they are closest."""
        at = self._equal()
        return float(self.apcer_pooled[at] + self.bpcer[at]) / 2

    def eer_threshold(self) -> float:
        """The threshold of the EER; of several equally close, the strictest."""
        return float(self.thresholds[self._equal()])

    def auc(self) -> float:
        """The chance that a bona fide score beats an attack's. No response ranks lowest."""
        return float(area(self.apcer_pooled, self.bpcer))

    def bpcer_at_apcer(self, target: float) -> float:
        """The lowest BPCER at which no species' APCER exceeds `target`."""
        return float(self.bpcer[self._first_within_apcer(target)])

    def apcer_at_bpcer(self, target: float) -> float | None:
        """The lowest worst-case APCER with BPCER within `target`; None if BPNRR exceeds it."""
        at = self._last_within_bpcer(target)
        return None if at < 0 else float(self.apcer_max[at])

    def threshold_at_apcer(self, target: float) -> float:
        """The strictest threshold with the BPCER of `bpcer_at_apcer`: no attack passes for free."""
        return float(self.thresholds[self._last_within_bpcer(self.bpcer_at_apcer(target))])

    def threshold_at_bpcer(self, target: float) -> float:
        """Of the thresholds that stop most attacks with BPCER within `target`, the lowest."""
        at = self._last_within_bpcer(target)
        if at < 0:
            raise DataError(
                f"no threshold gives a BPCER of {target:.2%}: {self.bpcer[0]:.2%} of the bona "
                "fide presentations got no score, and those count as rejected"
            )
        return float(self.thresholds[np.argmax(self.apcer_pooled == self.apcer_pooled[at])])

    def _equal(self) -> int:
        # Rounding keeps gaps that are equal as fractions equal as floats.
        gap = np.abs(self.apcer_pooled - self.bpcer).round(14)
        return int(np.flatnonzero(gap == gap.min())[-1])

    def _first_within_apcer(self, target: float) -> int:
        return int(np.argmax(self.apcer_max <= _rate(target)))

    def _last_within_bpcer(self, target: float) -> int:
        return int(np.searchsorted(self.bpcer, _rate(target), side="right")) - 1


def _rate(target: float) -> float:
    if not 0 <= target <= 1:
        raise DataError(f"a target rate is a fraction from 0 to 1, such as 0.01; got {target}")
    return target


def area(apcer: Floats, bpcer: Floats) -> Floats:
    """The area under the ROC curve, from rates at rising thresholds along the last axis."""
    edge = [(0, 0)] * (apcer.ndim - 1) + [(1, 0)]
    x, y = np.pad(apcer, edge, constant_values=1), np.pad(bpcer, edge, constant_values=0)
    # The two add up to 1 but for rounding, so their ratio is exact where either is nothing.
    under, over = np.abs(np.trapezoid(1 - y, x)), np.abs(np.trapezoid(y, x))
    return np.asarray(under / (under + over))


def det_curve(live: ArrayLike, attacks: Attacks) -> Curve:
    """Return the whole curve in O(N log N), whatever the number of species."""
    live, species = as_classes(live, attacks)
    live_sorted = np.sort(live[~np.isnan(live)])
    ranked = [np.sort(scores[~np.isnan(scores)]) for scores in species.values()]
    # Each attack score, with the APCER of its own species were it the lowest one accepted.
    own_rate = np.concatenate(
        [np.arange(r.size, 0, -1) / s.size for r, s in zip(ranked, species.values(), strict=True)]
    )
    pooled = np.concatenate(ranked)
    order = np.argsort(pooled, kind="stable")
    worst_from = np.append(np.maximum.accumulate(own_rate[order][::-1])[::-1], 0.0)

    thresholds = _between(np.unique(np.concatenate([live_sorted, pooled])))
    attacks_below = np.searchsorted(pooled[order], thresholds)
    live_rejected = np.searchsorted(live_sorted, thresholds) + live.size - live_sorted.size
    return Curve(
        thresholds=thresholds,
        apcer_max=worst_from[attacks_below],
        apcer_pooled=(pooled.size - attacks_below) / sum(s.size for s in species.values()),
        bpcer=live_rejected / live.size,
    )


def _between(distinct: Floats) -> Floats:
    if not distinct.size:
        return np.zeros(1)
    with np.errstate(over="ignore"):  # Some systems mark a result with the largest float.
        above = np.nextafter(distinct, np.inf)
    middles = np.clip(distinct[:-1] / 2 + distinct[1:] / 2, above[:-1], distinct[1:])
    return np.concatenate([distinct[:1], middles, above[-1:]])


def eer(live: ArrayLike, attacks: Attacks) -> float:
    """See `Curve.eer`."""
    return det_curve(live, attacks).eer()


def auc(live: ArrayLike, attacks: Attacks) -> float:
    """See `Curve.auc`."""
    return det_curve(live, attacks).auc()


def bpcer_at_apcer(live: ArrayLike, attacks: Attacks, target: float) -> float:
    """See `Curve.bpcer_at_apcer`."""
    return det_curve(live, attacks).bpcer_at_apcer(target)


def apcer_at_bpcer(live: ArrayLike, attacks: Attacks, target: float) -> float | None:
    """See `Curve.apcer_at_bpcer`."""
    return det_curve(live, attacks).apcer_at_bpcer(target)
