"""Choosing among candidates by their margins on labelled frames."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from facepad.metrics import error_rates
from facepad.runtime.arrays import Floats

T = TypeVar("T")

WEIGHTS = tuple(step / 20 for step in range(21))
"""The weights that score-level fusion tries."""


def pooled_error(margins: Floats, live: NDArray[np.bool_]) -> float:
    """The mean of BPCER and pooled APCER at a margin of 0: ACER in one paper, HTER in the other."""
    return error_rates(margins[live], margins[~live], 0.0).hter


def best(candidates: Mapping[T, Floats], live: NDArray[np.bool_]) -> T:
    """The candidate with the lowest error; of equals, the one with the lowest logistic loss."""

    def rank(candidate: T) -> tuple[float, float]:
        margins = candidates[candidate]
        loss = sum(np.logaddexp(0, wrong).mean() for wrong in (-margins[live], margins[~live]))
        return round(pooled_error(margins, live), 12), float(loss)

    return min(candidates, key=rank)
