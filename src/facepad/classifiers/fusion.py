"""Classifiers made of other classifiers."""

from typing import Protocol, runtime_checkable

import numpy as np

from facepad.classifiers.linear import Features
from facepad.runtime.arrays import Floats
from facepad.runtime.part import Part


@runtime_checkable
class Classifier(Protocol):
    def margin(self, features: Features, /) -> Floats:
        """The (N,) log-odds that each face is live."""


class WeightedSum(Part, frozen=True, tag="weighted_sum"):
    members: tuple[Classifier, ...]
    weights: tuple[float, ...]
    bias: float = 0.0

    def margin(self, features: Features) -> Floats:
        margins = np.stack([member.margin(features) for member in self.members], axis=1)
        margin: Floats = margins @ np.array(self.weights) + self.bias
        return margin


class Lowest(Part, frozen=True, tag="lowest"):
    """The least of the members' margins, so that each can refuse a face."""

    members: tuple[Classifier, ...]

    def margin(self, features: Features) -> Floats:
        margin: Floats = np.min([member.margin(features) for member in self.members], axis=0)
        return margin


class Cascade(Part, frozen=True, tag="cascade"):
    """Trust `first` where its margin is outside `low` to `high`, and ask `second` otherwise."""

    first: Classifier
    second: Classifier
    low: float
    high: float

    def margin(self, features: Features) -> Floats:
        margin = self.first.margin(features)
        unsure = (margin > self.low) & (margin < self.high)
        return np.where(unsure, self.second.margin(features), margin) if unsure.any() else margin
