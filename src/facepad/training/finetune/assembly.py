"""From trained parts to a model."""

from facepad.classifiers.fusion import Classifier
from facepad.faces.locator import Locator
from facepad.faces.quality import Gate
from facepad.faces.yunet import YuNet
from facepad.features.feature import Feature
from facepad.model.card import Card, Strictness, Threshold
from facepad.model.pipeline import Model

ENOUGH_PIXELS = 1000
"""A face an eighth of this wide fills an encoder's input, so more pixels add nothing."""
THRESHOLDS: dict[Strictness, Threshold] = {
    "low": Threshold(0.2, "none", "odds of 1 to 4 that the face is live"),
    "normal": Threshold(0.5, "none", "even odds that the face is live"),
    "high": Threshold(0.8, "none", "odds of 4 to 1 that the face is live"),
}


def assemble(
    locator: Locator | YuNet | None,
    features: dict[str, Feature],
    classifier: Classifier,
    card: Card,
) -> Model:
    """The classes weigh the same in training, so a margin is log-odds and needs no tuning."""
    enough = ENOUGH_PIXELS if isinstance(locator, Locator) else None
    return Model(locator, features, classifier, THRESHOLDS, card, Gate(), enough)
