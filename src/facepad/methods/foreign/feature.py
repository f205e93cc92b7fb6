"""A model from another package's feature: logistic regression on its standardised values."""

import os
from collections.abc import Sequence
from itertools import islice

import numpy as np

from facepad.classifiers.linear import Linear
from facepad.datasets import Dataset, Sample, read_dataset
from facepad.methods.foreign.wrapping import Function, lineage_of, listed, own_feature, wrapped
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError
from facepad.runtime.extras import require
from facepad.runtime.parallel import map_in_order
from facepad.training.labelled_faces import labelled_faces

_MOST_FRAMES = 25


def from_feature(
    function: Function,
    data: Dataset | str | os.PathLike[str],
    *,
    name: str = "own",
    terms: Sequence[str] = (),
    locator: str = "default",
    gate: bool = False,
) -> Model:
    """Fit a classifier to the vectors `function(image_rgb, face)`, with both classes equal.

    It learns from the train split, or from all of a data set that has no splits.
    """
    require("fit")
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    data = data if isinstance(data, Dataset) else read_dataset(data)
    samples = data.split("train") or data.split("")
    lineage, feature = lineage_of(locator), own_feature(function)

    def vectors(sample: Sample) -> list[Floats]:
        faces = islice(labelled_faces(sample, lineage.locator, None), _MOST_FRAMES)
        return [one for one in (feature(*seen) for seen in faces) if np.isfinite(one).all()]

    found = list(map_in_order(vectors, samples))
    live = [s.label == "bona_fide" for s, rows in zip(samples, found, strict=True) for _ in rows]
    if len(set(live)) < 2:
        raise DataError(f"the training files of {data.name} must give vectors for both classes")
    rows = [row for each in found for row in each]
    if len({row.size for row in rows}) > 1:
        raise DataError("the function must give as many numbers for every face")
    scaler = StandardScaler().fit(values := np.concatenate(rows))
    fitted = LogisticRegression(class_weight="balanced", max_iter=1000)
    weights = fitted.fit(scaler.transform(values), live).coef_[0] / scaler.scale_
    classifier = Linear(name, weights, float(fitted.intercept_[0] - scaler.mean_ @ weights))
    card = lineage.card(name, "feature", data.name, live, terms=listed(terms), files=samples)
    return wrapped(feature, classifier, card, lineage, gate)
