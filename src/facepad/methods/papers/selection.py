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


def loss(margins: Floats, live: NDArray[np.bool_]) -> float:
    """The logistic loss, with the two classes weighing the same. No margin counts as 0."""
    sides = (-margins[live], margins[~live])
    return float(np.mean([np.logaddexp(0, np.nan_to_num(wrong)).mean() for wrong in sides]))


def least_wrong(candidates: Mapping[T, Floats], live: NDArray[np.bool_]) -> list[T]:
    """The candidates that share the lowest error, in their order."""
    errors = {one: round(pooled_error(margins, live), 12) for one, margins in candidates.items()}
    lowest = min(errors.values())
    return [one for one, error in errors.items() if error == lowest]


def best(candidates: Mapping[T, Floats], live: NDArray[np.bool_]) -> T:
    """The candidate with the lowest error; of equals, the one with the lowest loss."""
    return min(least_wrong(candidates, live), key=lambda one: loss(candidates[one], live))
