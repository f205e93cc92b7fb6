"""The `finetune` method, which makes the shipped models."""

from typing import TYPE_CHECKING

from facepad.methods.finetune.settings import Settings
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.model.pipeline import Model


def fit(data: "Dataset", settings: Settings) -> "Model":
    require("train")
    from facepad.methods.finetune import method

    return method.fit(data, settings)
