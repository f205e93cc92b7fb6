"""`hybrid`'s two features, and fitting and fusing their SVMs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.fusion import Classifier, WeightedSum
from facepad.classifiers.linear import Features
from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Feature
from facepad.features.lbp import Mlbp
from facepad.methods.hybrid.sweep import CNN, MLBP, Choice, sweep
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import (
    Finder,
    Frame,
    augmented,
    extract,
    is_live,
    relit,
    with_faces,
)
from facepad.methods.papers.network import Tuned, fine_tune
from facepad.methods.papers.selection import WEIGHTS, best, least_wrong
from facepad.methods.papers.tuning import Tuning
from facepad.runtime.arrays import Floats

MLBP_SIZE = 224


def describe(frames: Sequence[Frame], features: Mapping[str, Feature], work: Work) -> Features:
    described = {}
    for name, feature in features.items():
        assert isinstance(feature.crop, AlignedCrop)
        label = f"Extracting {name.upper()} features"
        described[name] = extract(frames, feature.crop, feature.extractor, work, label)
    return described


@dataclass(frozen=True)
class Training:
    """The features of the train and dev frames and of their augmented copies, train first.

    Settings are chosen by fitting the first `train_rows` and scoring `dev_values`; the final
    classifier fits all rows. Dev frames often share the training frames' sessions, and then every
    setting is perfect on them. So `dev_values` holds each twice: as it is, and relit.
    """

    parts: dict[str, Feature]
    values: Features
    live: NDArray[np.bool_]
    train_rows: int
    dev_values: Features
    dev_live: NDArray[np.bool_]

    @classmethod
    def of(
        cls,
        train: Sequence[Frame],
        dev: Sequence[Frame],
        parts: dict[str, Feature],
        tuning: Tuning,
        work: Work,
    ) -> "Training":
        train, dev = with_faces(train), with_faces(dev)
        train_copies, dev_copies = (
            augmented(frames, tuning.views, tuning.classifier_copies) for frames in (train, dev)
        )
        frames, start = [*train, *train_copies, *dev, *dev_copies], len(train) + len(train_copies)
        values, others = describe(frames, parts, work), describe(relit(dev), parts, work)
        dev_values = {
            name: np.concatenate([values[name][start : start + len(dev)], others[name]])
            for name in parts
        }
        return cls(parts, values, is_live(frames), start, dev_values, is_live([*dev, *dev]))

    def validate(self, choices: Sequence[Choice], work: Work) -> dict[Choice, Floats]:
        """Each choice's margins on the dev frames, fitted without them."""
        fitted = {name: values[: self.train_rows] for name, values in self.values.items()}
        return sweep(choices, fitted, self.live[: self.train_rows], self.dev_values, work)

    def fit(self, choice: "Choice | ScoreFusion") -> Classifier:
        """The final classifier."""
        if isinstance(choice, Choice):
            return choice.fit(self.values, self.live)
        weighted = ((choice.cnn, choice.weight), (choice.mlbp, 1 - choice.weight))
        members = {self.fit(member): weight for member, weight in weighted if weight}
        return WeightedSum(tuple(members), tuple(members.values()))


def tune_features(
    train: Sequence[Frame], finder: Finder, tuning: Tuning, work: Work
) -> tuple[dict[str, Feature], Tuned]:
    """Fine-tune the network, and return it with the method's two features."""
    crop = AlignedCrop(finder.landmarker, "landmarks", tuning.size, tuning.context)
    tuned = fine_tune(with_faces(train), crop, tuning, work)
    return {MLBP: mlbp_feature(finder), CNN: Feature(crop, tuned.embedding)}, tuned


def mlbp_feature(finder: Finder, size: int = MLBP_SIZE) -> Feature:
    return Feature(AlignedCrop(finder.landmarker, "landmarks", size), Mlbp())


@dataclass(frozen=True)
class ScoreFusion:
    """Equation 10: `weight` times the network's SVM, plus the rest times MLBP's."""

    cnn: Choice
    mlbp: Choice
    weight: float

    def __str__(self) -> str:
        return f"CNN weight {self.weight:g} (CNN: {self.cnn}; MLBP: {self.mlbp})"

    def margins(self, margins: Mapping[Choice, Floats]) -> Floats:
        return self.weight * margins[self.cnn] + (1 - self.weight) * margins[self.mlbp]


def best_score_fusion(margins: Mapping[Choice, Floats], live: NDArray[np.bool_]) -> ScoreFusion:
    """Take the best SVM for each feature alone, then search the weight.

    Of the weights with the lowest error, the middle one is taken. Where both features are perfect,
    a loss would give all the weight to the more confident, and lose the other's second opinion.
    """
    cnn, mlbp = (
        best({c: m for c, m in margins.items() if c.cnn_share == share}, live) for share in (1, 0)
    )
    fusions = [ScoreFusion(cnn, mlbp, weight) for weight in WEIGHTS]
    equals = least_wrong({fusion: fusion.margins(margins) for fusion in fusions}, live)
    return equals[len(equals) // 2]
