"""How the shipped models put their trained networks together."""

from collections.abc import Callable, Sequence

import numpy as np

from facepad.classifiers.fusion import Cascade, Classifier, Lowest, WeightedSum
from facepad.features.feature import Feature
from facepad.methods.finetune.assembly import (
    fused,
    mean_answer,
    scene_features,
    texture_features,
    unless_artwork,
)
from facepad.methods.finetune.encoder import Trained
from facepad.training.simulation.shot import Shot

Design = tuple[dict[str, Feature], Classifier]
GLANCE_UNSURE = (-3.7, 3.5)
"""The student's margins on the foveated view, between which it takes a second look."""
SMALL_UNSURE = (-3.0, 2.6)
"""The second look's margins between which `default` asks DINOv2."""
LARGE_UNSURE = (-2.5, 2.25)
"""DINOv2's margins on the foveated view, between which it sees the window too.
They span every strictness. For `default`, NUAA's prints that only the window stops lie within."""
SMALL_BIAS, LARGE_BIAS = -0.6, -1.6
"""The networks are surer of new live faces than of new kinds of attack; these even that out."""
LEAST_PHOTO = 1.0
"""Just under the lowest log-odds of a photo that a live face of fold A has."""


def designs(texture: Trained, small: Trained, large: Trained) -> dict[str, Design]:
    """Adapting takes the last feature, so the best comes last."""
    quick, slow = scene_features("small", small), scene_features("large", large)
    glance = Lowest((small.head("small_foveated"), small.head("small_foveated", 1)))
    second = fused(list(quick), small, texture, SMALL_BIAS, LEAST_PHOTO)
    fast = Cascade(glance, second, *GLANCE_UNSURE)
    # The window cannot outvote an edge that only the foveated view sees.
    veto = WeightedSum((large.head("large_foveated"),), (1.0,), 1.0)

    def judge(views: Sequence[str]) -> Classifier:
        return Lowest((fused(views, large, texture, LARGE_BIAS, LEAST_PHOTO), veto))

    default = Cascade(fast, _foveated_first(judge), *SMALL_UNSURE)
    features = texture_features(texture) | quick
    return {"fast": (features, fast), "default": (features | slow, default)}


def open_design(scene: Trained, live: Sequence[Shot], rejected: float) -> Design:
    """The views' mean margin, moved so that the two turn away the share `rejected` of `live`."""
    features = scene_features("large", scene)
    seen = {name: np.concatenate([one(*shot) for shot in live]) for name, one in features.items()}
    least = float(np.quantile(mean_answer(scene, list(features)).margin(seen), rejected))

    def judge(views: Sequence[str]) -> Classifier:
        moved = WeightedSum((mean_answer(scene, views),), (1.0,), -least)
        return unless_artwork(moved, scene, views)

    return features, _foveated_first(judge)


def _foveated_first(judge: Callable[[Sequence[str]], Classifier]) -> Classifier:
    """The window cannot go first: it passes attacks whose edges lie outside it."""
    both = judge(["large_window", "large_foveated"])
    return Cascade(judge(["large_foveated"]), both, *LARGE_UNSURE)
