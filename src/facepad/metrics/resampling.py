"""Every figure under random weights for whole groups: the Bayesian bootstrap.

Resampling cannot show what never occurred, such as a person who always fails. So each draw has one
more group, which is judged all wrong for one end of an interval and all right for the other. This
is Gaffke's bound. For independent presentations it is Clopper and Pearson's exact interval.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facepad.metrics.curve import area, det_curve
from facepad.metrics.rates import as_classes
from facepad.runtime.arrays import Floats

_Ints = NDArray[np.integer[Any]]

_DRAWS = 2000
_MAX_BLOCKS = 1000
_GRID = 256
# Evenly spaced quantiles of the exponential distribution, which are steadier than random numbers.
_WEIGHTS = -np.log((np.arange(_DRAWS) + 0.5) / _DRAWS)


class Ends(NamedTuple):
    """A figure in each draw, with the added group pulling it down and pulling it up."""

    low: Floats
    high: Floats


@dataclass(frozen=True)
class Resampled:
    """None stands for a figure that rests on a single group."""

    apcer: dict[str, Ends | None]
    apcer_pooled: Ends | None
    bpcer: Ends | None
    eer: Ends | None
    auc: Ends | None


def resample(
    live: ArrayLike,
    attacks: Mapping[str, ArrayLike],
    threshold: float,
    live_groups: ArrayLike,
    attack_groups: Mapping[str, ArrayLike],
    seed: int = 0,
) -> Resampled:
    """The same groups and seed give the same weights, so two systems' draws are paired."""
    live, species = as_classes(live, attacks)
    parts = [live, *species.values()]
    scores = np.nan_to_num(np.concatenate(parts), nan=-np.inf)
    edges = np.cumsum([0, *(part.size for part in parts)]).tolist()
    rows = [slice(*pair) for pair in pairwise(edges)]
    live_rows, attack_rows = rows[0], slice(live.size, None)
    names = [np.asarray(live_groups), *(np.asarray(attack_groups[name]) for name in species)]
    draws = _Draws(np.unique(np.concatenate(names), return_inverse=True)[1], seed)

    accepted = scores >= threshold
    apcer = {name: draws.rate(at, accepted) for name, at in zip(species, rows[1:], strict=True)}
    pooled, bpcer = draws.rate(attack_rows, accepted), draws.rate(live_rows, ~accepted)
    if pooled is None or bpcer is None:
        return Resampled(apcer, pooled, bpcer, None, None)

    cell = _cells(scores, scores[live_rows], scores[attack_rows])
    (rejected, new_live), (stopped, new_attacks) = (
        draws.shares_below(side, cell) for side in (live_rows, attack_rows)
    )
    fewest = (1 - stopped) * (1 - new_attacks), rejected * (1 - new_live)
    eers = _eer(*fewest), _eer(fewest[0] + new_attacks, fewest[1] + new_live)
    auc, known = area(1 - stopped, rejected), ((1 - new_live) * (1 - new_attacks))[:, 0]
    aucs = auc * known, 1 - (1 - auc) * known
    # The first row is the data itself, and shows how far the grid of thresholds moves a figure.
    exact = det_curve(live, species)
    eer_ends = Ends(*(end[1:] + exact.eer() - end[0] for end in eers))
    auc_ends = Ends(*(end[1:] + exact.auc() - end[0] for end in aucs))
    return Resampled(apcer, pooled, bpcer, eer_ends, auc_ends)


class _Draws:
    """Rows of weights for the groups. The first row has equal weights and no added group."""

    def __init__(self, group: _Ints, seed: int) -> None:
        random, count = np.random.default_rng(seed), int(group.max()) + 1
        # Groups merged at random stay independent, so the work stops growing with their number.
        self._blocks = min(count, _MAX_BLOCKS)
        self._group, self._block = group, (random.permutation(count) % self._blocks)[group]
        drawn = random.permuted(np.tile(_WEIGHTS, (self._blocks, 1)), axis=1).T
        self._weights = np.vstack([np.ones(self._blocks), drawn])

    def rate(self, rows: slice, wrong: NDArray[np.bool_]) -> Ends | None:
        if np.ptp(self._group[rows]) == 0:
            return None
        below, added = self.shares_below(rows, (~wrong).astype(np.intp))  # Cell 0 is the errors.
        low = below[1:, 0] * (1 - added[1:, 0])
        return Ends(low, low + added[1:, 0])

    def shares_below(self, rows: slice, cell: _Ints) -> tuple[Floats, Floats]:
        """Each draw's share of `rows` in each cell or a lower one, and the added group's share."""
        width = int(cell.max()) + 1
        tally = np.bincount(self._block[rows] * width + cell[rows], minlength=self._blocks * width)
        below = (self._weights @ tally.reshape(self._blocks, width).astype(float)).cumsum(1)
        # The added group is as large as the one that a presentation drawn at random is in.
        sizes = np.bincount(self._group[rows])
        added = np.append(0, _WEIGHTS)[:, None] * (sizes @ sizes / sizes.sum())
        return below / below[:, -1:], added / (below[:, -1:] + added)


def _cells(scores: Floats, *classes: Floats) -> _Ints:
    """Each score's place on a grid of thresholds that is densest in each class's tails."""
    reach = math.log(2 * scores.size)
    levels = 1 / (1 + np.exp(np.linspace(reach, -reach, _GRID)))
    marks = np.concatenate([np.sort(part)[(levels * part.size).astype(int)] for part in classes])
    return np.searchsorted(np.unique(marks[np.isfinite(marks)]), scores, side="right")


def _eer(apcer: Floats, bpcer: Floats) -> Floats:
    closest = np.abs(apcer - bpcer).argmin(1)[:, None]
    return np.take_along_axis((apcer + bpcer) / 2, closest, 1)[:, 0]
