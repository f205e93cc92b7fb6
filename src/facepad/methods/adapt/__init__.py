"""The `adapt` method: a correction to a model's score, for one camera. Needs no PyTorch."""

from typing import TYPE_CHECKING

from facepad.methods.adapt.settings import Settings
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.model.pipeline import Model


def fit(data: "Dataset", settings: Settings) -> "Model":
    require("fit")
    from facepad.methods.adapt import method

    return method.fit(data, settings)
