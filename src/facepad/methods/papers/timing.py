"""What each stage costs for one frame, and what quantising the network changes."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from facepad.classifiers.fusion import Classifier
from facepad.classifiers.linear import Features
from facepad.classifiers.svm import Svm
from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Feature
from facepad.methods.papers.cache import Work, digest
from facepad.methods.papers.frames import (
    Finder,
    Frame,
    crops,
    describe_each,
    extract,
    is_live,
    pictures,
)
from facepad.methods.papers.network import Tuned
from facepad.methods.papers.report import Table
from facepad.methods.papers.selection import pooled_error
from facepad.runtime.arrays import evenly

T = TypeVar("T")
_TIMED, _TIMED_EXACT, _COMPARED = 21, 5, 200


def time_stages(
    title: str,
    frames: Sequence[Frame],
    finder: Finder,
    features: Mapping[str, Feature],
    classifier: Classifier,
    tuned: Tuned,
    published: Mapping[str, float],
) -> Table:
    """Run the stages in turn on decoded frames, as `check` does, so no cache is unduly warm."""
    spent: dict[str, list[float]] = defaultdict(list)

    def timed(stage: str, function: Callable[..., T], *arguments: object) -> T:
        started = time.process_time()
        result = function(*arguments)
        spent[stage][-1] += 1000 * (time.process_time() - started)
        return result

    names = ["Locating", "Landmarks and crops", *(name.upper() for name in features)]
    names += ["PCA", "SVM"] if isinstance(classifier, Svm) else ["Neighbours and vote"]
    for frame, image in pictures(evenly(frames, _TIMED)):
        for stage in names:
            spent[stage].append(0.0)
        face, values = timed("Locating", finder.face, image, frame.sample), {}
        face = timed("Landmarks and crops", finder.landmarker.mark, image, face)
        for name, feature in features.items():
            crop = timed("Landmarks and crops", feature.crop, image, face)[np.newaxis]
            values[name] = timed(name.upper(), feature.extractor, crop)
        if isinstance(classifier, Svm):
            timed("SVM", classifier.machine, timed("PCA", classifier.projection, values))
        else:
            timed("Neighbours and vote", classifier.margin, values)

    ours = {stage: float(np.median(times)) for stage, times in spent.items()}
    ours["All but the CNN"] = sum(ours.values()) - ours["CNN"]
    ours["Total"] = ours["All but the CNN"] + ours["CNN"]
    for one in crops(evenly(frames, _TIMED_EXACT), _cnn_crop(features)):
        spent["exact"].append(0.0)
        timed("exact", tuned.exact, one[np.newaxis].copy())
    ours["CNN in PyTorch float32, for comparison"] = float(np.median(spent["exact"]))
    return Table(
        title,
        "Median milliseconds of processor time for one decoded frame.",
        [{"Stage": s, "Published": published.get(s), "Ours": value} for s, value in ours.items()],
    )


def compare_with_float32(
    frames: Sequence[Frame],
    values: Features,
    features: Mapping[str, Feature],
    classifier: Classifier,
    tuned: Tuned,
    work: Work,
) -> str:
    """Say how the verdicts change with PyTorch's features in place of the int8 ones."""
    live = is_live(frames)
    sides = (np.flatnonzero(live).tolist(), np.flatnonzero(~live).tolist())
    rows = [row for side in sides for row in evenly(side, _COMPARED // 2)]
    some = [frames[row] for row in rows]
    crop, others = _cnn_crop(features), {name: column[rows] for name, column in values.items()}
    exact = work.array(
        "features",
        digest("float32", tuned.key, [frame.identity for frame in some]),
        lambda: describe_each(crop, tuned.exact, work.track(some, "Checking int8")),
    )
    quantised = extract(some, crop, tuned.embedding, work, "Checking int8")
    ours, theirs = (classifier.margin(others | {"cnn": cnn}) for cnn in (quantised, exact))
    source = "the int8 network" if tuned.fastest is tuned.embedding else "PyTorch, on the GPU"
    return (
        f"Features come from {source}. On {len(rows)} test frames, float32 in place of a model "
        f"file's int8 changes {np.sum((ours >= 0) != (theirs >= 0))} verdicts, and the error from "
        f"{pooled_error(ours, live[rows]):.2%} to {pooled_error(theirs, live[rows]):.2%}."
    )


def _cnn_crop(features: Mapping[str, Feature]) -> AlignedCrop:
    crop = features["cnn"].crop
    assert isinstance(crop, AlignedCrop)
    return crop
