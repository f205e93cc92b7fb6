"""A linear head on one feature."""

from collections.abc import Mapping

import numpy as np

from facepad.runtime.arrays import Floats
from facepad.runtime.part import Part

Features = Mapping[str, Floats]
"""(N, D) arrays by name. A model computes each one only when a classifier asks for it."""


class Linear(Part, frozen=True, tag="linear"):
    feature: str
    weights: np.ndarray
    bias: float

    def margin(self, features: Features) -> Floats:
        margin: Floats = features[self.feature] @ self.weights + self.bias
        return margin
