"""How the shipped models put their trained networks together."""

from collections.abc import Sequence

import numpy as np

from facepad.classifiers.fusion import Cascade, Classifier, Lowest, WeightedSum
from facepad.features.feature import Feature
from facepad.methods.finetune.assembly import fused, scene_features, texture_features
from facepad.methods.finetune.encoder import Trained
from facepad.training.simulation.shot import Shot

Design = tuple[dict[str, Feature], Classifier]
GLANCE_UNSURE = (-3.7, 3.5)
"""The student's margins on the foveated view, between which it takes a second look."""
SMALL_UNSURE = (-3.0, 2.6)
"""The second look's margins between which `default` asks DINOv2."""
SMALL_BIAS, LARGE_BIAS = -0.6, -1.6
"""The networks are surer of new live faces than of new kinds of attack; these even that out."""
LEAST_PHOTO = 1.0
"""Just under the lowest log-odds of a photo that a live face of fold A has."""


def designs(texture: Trained, small: Trained, large: Trained) -> dict[str, Design]:
    """Adapting takes the last feature, so the best comes last."""
    glance = Lowest((small.head("small_foveated"), small.head("small_foveated", 1)))
    fast = Cascade(glance, fused("small", small, texture, SMALL_BIAS, LEAST_PHOTO), *GLANCE_UNSURE)
    # The window cannot outvote an edge that only the foveated view sees.
    veto = WeightedSum((large.head("large_foveated"),), (1.0,), 1.0)
    last = Lowest((fused("large", large, texture, LARGE_BIAS, LEAST_PHOTO), veto))
    default = Cascade(fast, last, *SMALL_UNSURE)
    features = texture_features(texture) | scene_features("small", small)
    return {
        "fast": (features, fast),
        "default": (features | scene_features("large", large), default),
    }


def open_design(scene: Trained, live: Sequence[Shot], rejected: float) -> Design:
    """The two views' mean margin, moved so that it turns away the share `rejected` of `live`."""
    features = scene_features("large", scene)
    views, photo = (tuple(scene.head(name, answer) for name in features) for answer in (0, 1))
    seen = {name: np.concatenate([one(*shot) for shot in live]) for name, one in features.items()}
    least = float(np.quantile(WeightedSum(views, (0.5, 0.5)).margin(seen), rejected))
    return features, Lowest(
        (WeightedSum(views, (0.5, 0.5), -least), WeightedSum(photo, (1.0, 1.0)))
    )
