"""`hybrid` (Nguyen, Pham, Baek and Park, 2018): a network's features and MLBP, PCA and an SVM."""

from typing import TYPE_CHECKING

from facepad.methods.hybrid.settings import Settings
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.methods.papers.report import Report
    from facepad.model.pipeline import Model


def fit(data: "Dataset", settings: Settings) -> "Model":
    require("train")
    require("landmarks")
    from facepad.methods.hybrid import method

    return method.fit(data, settings)


def reproduce(data: "Dataset", settings: Settings) -> "Report":
    require("train")
    require("landmarks")
    from facepad.methods.hybrid import tables

    return tables.reproduce(data, settings)
