"""Names for the arrays that pass between stages, and small functions of them."""

from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
import numpy.ma  # Not during a check: a child forked in mid-import would wait for ever.
from numpy.typing import NDArray

T = TypeVar("T")
Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture."""


def sigmoid(margin: Floats) -> Floats:
    """Map log-odds to the range 0 to 1, in double precision and without overflow."""
    return np.exp(-np.logaddexp(0.0, -margin.astype(np.float64)))


def evenly(items: Sequence[T], most: int) -> list[T]:
    """At most `most` of `items`, evenly spaced, since neighbouring frames are near-duplicates."""
    count = min(len(items), most)
    return [items[index * len(items) // count] for index in range(count)]
