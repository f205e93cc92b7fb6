"""Names for the arrays that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.floating[Any]]
Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the upright picture."""


def sigmoid(margin: Floats) -> Floats:
    """Map log-odds to the range 0 to 1, in double precision and without overflow."""
    return np.exp(-np.logaddexp(0.0, -margin.astype(np.float64)))
