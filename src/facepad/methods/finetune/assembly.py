"""From trained networks to a model."""

from collections.abc import Sequence

import numpy as np

from facepad.classifiers.fusion import Classifier, Lowest, WeightedSum
from facepad.classifiers.linear import Linear
from facepad.faces.patches import PatchCrop
from facepad.faces.surroundings import FoveatedCrop, SceneCrop
from facepad.features.feature import Feature
from facepad.methods.finetune.encoder import Trained
from facepad.methods.finetune.examples import LARGEST_FACE
from facepad.methods.finetune.views import FOVEATED, WINDOW
from facepad.model.card import Strictness, Threshold

ENOUGH_PIXELS = 1000
"""A 1080p frame, whose faces may be distant, is decoded whole, and a 12 MP photo at a quarter."""
_MOST_TEXTURE = 1.0  # A good print has the texture of skin, so texture says little for a face.


def thresholds(
    normal: float = 0.5, data: str = "none", target: str = "even odds that the face is live"
) -> dict[Strictness, Threshold]:
    """The classes weigh the same in training, so a score of 0.5 stands for even odds."""

    def at(odds: float) -> float:
        return round(odds * normal / (odds * normal + 1 - normal), 12)

    return {
        "low": Threshold(at(1 / 4), data, "a quarter of normal's odds"),
        "normal": Threshold(normal, data, target),
        "high": Threshold(at(4), data, "four times normal's odds"),
    }


def texture_features(texture: Trained) -> dict[str, Feature]:
    return {"texture": Feature(PatchCrop(texture.size, LARGEST_FACE), texture.embedding)}


def scene_features(name: str, scene: Trained) -> dict[str, Feature]:
    """Two views for one network."""
    return {
        f"{name}_window": Feature(SceneCrop(WINDOW, scene.size), scene.embedding),
        f"{name}_foveated": Feature(FoveatedCrop(FOVEATED, scene.size), scene.embedding),
    }


def mean_answer(scene: Trained, views: Sequence[str], answer: int = 0) -> Classifier:
    """The mean over the features `views` of the log-odds of a live face (0) or of a photo (1)."""
    heads = tuple(scene.head(view, answer) for view in views)
    return WeightedSum(heads, (1 / len(heads),) * len(heads))


def unless_artwork(
    live: Classifier, scene: Trained, views: Sequence[str], least_photo: float = 0.0
) -> Classifier:
    """A face is artwork if the views' mean log-odds of a photo are under `least_photo`."""
    return Lowest((live, WeightedSum((mean_answer(scene, views, 1),), (2.0,), -2 * least_photo)))


def fused(
    views: Sequence[str],
    scene: Trained,
    texture: Trained,
    bias: float = 0.0,
    least_photo: float = 0.0,
) -> Classifier:
    """The views' mean margin plus half of the texture's, unless the face is artwork."""
    grain = texture.head("texture")
    capped = Lowest((grain, Linear("texture", np.zeros_like(grain.weights), _MOST_TEXTURE)))
    live = WeightedSum((mean_answer(scene, views), capped), (1.0, 0.5), bias)
    return unless_artwork(live, scene, views, least_photo)
