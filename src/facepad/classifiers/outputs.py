"""Classifiers for features that are scores already."""

from typing import Literal

import numpy as np

from facepad.classifiers.fusion import Classifier
from facepad.classifiers.linear import Features
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import ModelFileError
from facepad.runtime.part import Part

Output = Literal["logits", "probabilities"]
_NEARLY_NONE = 1e-15
_ROUNDING = 1e-3


class ReadOutput(Part, frozen=True, tag="read_output"):
    """Reads the class numbered `live`, or the mean of a map. Several logits are a softmax's."""

    feature: str
    output: Output
    live: int | Literal["mean"] | None
    """None where there must be just one number."""
    higher_is_attack: bool = False

    def margin(self, features: Features) -> Floats:
        values = features[self.feature]
        if self.live is None and values.shape[1] != 1:
            raise ModelFileError(f"the model gave {values.shape[1]} numbers, and not one score")
        chosen: Floats = values[:, self.live] if isinstance(self.live, int) else values.mean(1)
        if self.output == "probabilities":
            if (wrong := chosen[np.abs(chosen - 0.5) > 0.5 + _ROUNDING]).size:
                raise ModelFileError(f"the model gave {wrong[0]:g}, which is no probability")
            chosen = chosen.clip(_NEARLY_NONE, 1 - _NEARLY_NONE)
            chosen = np.log(chosen) - np.log1p(-chosen)
        elif isinstance(self.live, int) and values.shape[1] > 1:
            chosen = chosen - np.logaddexp.reduce(np.delete(values, self.live, 1), axis=1)
        return -chosen if self.higher_is_attack else chosen


class MeanProbability(Part, frozen=True, tag="mean_probability"):
    members: tuple[Classifier, ...]

    def margin(self, features: Features) -> Floats:
        margins = np.stack([member.margin(features) for member in self.members])
        with np.errstate(invalid="ignore"):  # A member's NaN is the answer.
            live, attack = (np.logaddexp.reduce(-np.logaddexp(0, m)) for m in (-margins, margins))
        return np.asarray(live - attack)
