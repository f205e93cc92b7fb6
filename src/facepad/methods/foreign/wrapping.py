"""A model around a scorer: facepad finds the faces, and the scorer judges them."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from msgspec.structs import replace

from facepad.classifiers.fusion import Classifier
from facepad.classifiers.outputs import MeanProbability, Output, ReadOutput
from facepad.datasets.marks import marks_of
from facepad.faces.face import Face
from facepad.faces.quality import Gate
from facepad.features.feature import Crop, Feature
from facepad.features.foreign import OwnFunction, Unchanged
from facepad.methods.lineage import Lineage
from facepad.methods.settings import MethodSettings
from facepad.model.card import Card, Threshold
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError

Function = Callable[[Pixels, Face], Any]
"""From the whole (H, W, 3) RGB picture and one face in it to a number, or to several."""
_EVEN = Threshold(0.5, "none", "even odds that the face is live")


def lineage_of(locator: str) -> Lineage:
    """`locator` is a model whose locator is borrowed, or what `train` takes as `--locator`."""
    if locator in ("yunet", "none") or locator.endswith(".onnx"):
        return Lineage.of_locator(MethodSettings(locator=locator))
    return Lineage.of_locator(MethodSettings(model=locator))


def wrapped(
    feature: Feature, classifier: Classifier, card: Card, lineage: Lineage, gate: bool
) -> Model:
    """The feature goes by the card's name. The gate is the one that came with the locator."""
    lent = lineage.base.gate if lineage.base else None
    chosen = (lent or Gate()) if gate else None
    return Model(lineage.locator, {card.name: feature}, classifier, {"normal": _EVEN}, card, chosen)


def own_feature(function: Function) -> Feature:
    return Feature(OwnFunction(cast(Crop, function)), Unchanged())


def listed(terms: Sequence[str]) -> list[str]:
    return [terms] if isinstance(terms, str) else list(terms)


def check_output(output: Output) -> None:
    if output not in ("logits", "probabilities"):
        raise InputError(f"output must be 'logits' or 'probabilities', not {output!r}")


def from_function(
    function: Function,
    *,
    output: Output = "probabilities",
    higher_is_attack: bool = False,
    name: str = "own",
    terms: Sequence[str] = (),
    locator: str = "default",
    gate: bool = False,
) -> Model:
    """A model whose score is `function(image_rgb, face)`. NaN or None leaves a face undecided.

    It can be saved if `function` is a `Part`. It is called from several threads at once.
    """
    check_output(output)
    lineage = lineage_of(locator)
    card = lineage.card_of_foreign(name, "function", listed(terms))
    classifier = ReadOutput(name, output, None, higher_is_attack)
    return wrapped(own_feature(function), classifier, card, lineage, gate)


def average(*models: Model, name: str = "average") -> Model:
    """A model whose score is the mean of theirs, with the first one's locator and gate."""
    if not models:
        raise InputError("there are no models to average")
    features: dict[str, Feature] = {}
    for model in models:
        for key, feature in model.features.items():
            if features.setdefault(key, feature) is not feature:
                raise InputError(f"two models have a feature named {key!r}; give each its own name")
    cards = [model.card for model in models]
    card = Card(
        name,
        "average",
        tuple(dict.fromkeys(line for card in cards for line in card.training_data)),
        tuple(dict.fromkeys(line for card in cards for line in card.terms)),
        notes=(f"The mean score of {', '.join(card.name for card in cards)}.",),
        trained_on=marks_of((), b"".join(card.trained_on for card in cards)),
    )
    return replace(
        models[0],
        features=features,
        classifier=MeanProbability(tuple(model.classifier for model in models)),
        thresholds={"normal": _EVEN},
        card=card,
        enough_pixels=None,
    )
