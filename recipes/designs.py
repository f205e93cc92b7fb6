"""How `default` and `fast` put the three trained networks together."""

from facepad.classifiers.fusion import Cascade, Classifier, Lowest
from facepad.features.feature import Feature
from facepad.training.finetune.assembly import fused, scene_features, texture_features
from facepad.training.finetune.encoder import Trained

Design = tuple[dict[str, Feature], Classifier]


def designs(texture: Trained, small: Trained, large: Trained) -> dict[str, Design]:
    glance = Lowest((small.head("small_foveated"), small.head("small_foveated", 1)))
    fast = Cascade(glance, fused("small", small, texture), -3, 3)
    features = texture_features(texture) | scene_features("small", small)
    default = Cascade(fast, fused("large", large, texture), -3, 3)
    return {
        "fast": (features, fast),
        "default": (features | scene_features("large", large), default),
    }
