"""Training a model on a data set with one of the papers' methods, `hybrid` or `vote`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facepad.classifiers.fusion import Classifier
from facepad.classifiers.svm import KernelName
from facepad.datasets import Dataset, with_dev_split
from facepad.faces.quality import Gate
from facepad.features.feature import Feature
from facepad.metrics import error_rates
from facepad.model.card import Card, Measurement, Threshold
from facepad.model.loading import locator_terms
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import InputError
from facepad.training.papers import hybrid, sweep, vote
from facepad.training.papers.cache import Work
from facepad.training.papers.frames import Finder, Frame, is_live, split_frames, with_faces
from facepad.training.papers.network import check_trainable
from facepad.training.papers.selection import best
from facepad.training.papers.settings import Method, Options, Settings

Fusion = Literal["feature", "score", "mlbp", "cnn"]
_SHARES: dict[Fusion, tuple[float, ...]] = {
    "feature": sweep.FUSED_SHARES,
    "score": (0.0, 1.0),
    "mlbp": (0.0,),
    "cnn": (1.0,),
}
VOTE_FRAMES_PER_VIDEO = 4
"""About the paper's 15 live frames a person, of whom Replay-Attack has four videos."""


@dataclass(frozen=True)
class Design:
    """Which of `hybrid`'s classifiers to train. None leaves a choice to the dev split."""

    fusion: Fusion = "feature"
    kernel: KernelName | None = None
    components: int | None = None
    """0 stands for no PCA."""

    def __post_init__(self) -> None:
        if self.components and self.components > sweep.COMPONENTS[-1]:
            raise InputError(f"--components is at most {sweep.COMPONENTS[-1]}")

    def choices(self) -> list[sweep.Choice]:
        counts = sweep.COMPONENTS if self.components is None else [self.components or None]
        kernels = [self.kernel] if self.kernel else sweep.KERNELS
        return sweep.grid(_SHARES[self.fusion], kernels, counts)


@dataclass(frozen=True)
class _Fitted:
    features: dict[str, Feature]
    classifier: Classifier
    dev_margins: Floats
    """Those of the dev frames, and after them those of any relit copies."""
    chosen: str
    schedule: str | None


def train_paper(
    method: Method,
    dataset: Dataset,
    finder: Finder,
    options: Options,
    design: Design,
    work: Work,
    name: str,
) -> Model:
    """Choose settings on the dev split, then fit the classifier to train and dev together."""
    dataset = with_dev_split(dataset, options.seed)
    settings = options.settings(method, dataset.name)
    if design.fusion != "mlbp":
        check_trainable(settings, work)
    per_video = options.frames or (VOTE_FRAMES_PER_VIDEO if method == "vote" else None)
    train, dev = (
        with_faces(split_frames(dataset, split, finder, per_video, work))
        for split in ("train", "dev")
    )
    if method == "hybrid":
        fitted = _fit_hybrid(train, dev, finder, settings, design, work)
    else:
        fitted = _fit_vote(train, dev, finder, settings, work)

    live, dev_live = is_live([*train, *dev]), is_live(dev)
    margins = fitted.dev_margins[: len(dev)]
    rates = error_rates(margins[dev_live], margins[~dev_live], 0.0)
    backbone = [f"The terms of the backbone {settings.backbone}."] if fitted.schedule else []
    card = Card(
        name,
        method,
        (f"{dataset.name}: {live.sum():,} bona fide and {(~live).sum():,} attack faces",),
        (
            f"The terms of {dataset.name}.",
            *backbone,
            "It holds dlib's 68-point landmark data, whose training set rules out commercial use.",
            *locator_terms(finder.locator),
        ),
        (
            Measurement(
                f"{dataset.name}, dev split of {len(dev):,} faces, which chose the settings",
                {"APCER (pooled)": rates.apcer_pooled, "BPCER": rates.bpcer, "HTER": rates.hter},
            ),
        ),
        (*filter(None, [fitted.schedule]), f"Chosen: {fitted.chosen}.", *dataset.notes),
    )
    threshold = Threshold(0.5, "none", "the classifier's own boundary, as in the paper")
    return Model(
        finder.locator, fitted.features, fitted.classifier, {"normal": threshold}, card, Gate()
    )


def _fit_hybrid(
    train: Sequence[Frame],
    dev: Sequence[Frame],
    finder: Finder,
    settings: Settings,
    design: Design,
    work: Work,
) -> _Fitted:
    parts, schedule = {sweep.MLBP: hybrid.mlbp_feature(finder)}, None
    if design.fusion != "mlbp":
        parts, tuned = hybrid.tune_features(train, finder, settings, work)
        schedule = tuned.schedule
    if design.fusion == "cnn":
        del parts[sweep.MLBP]
    training = hybrid.Training.of(train, dev, parts, settings, work)
    margins = training.validate(design.choices(), work)
    if design.fusion == "score":
        fusion = hybrid.best_score_fusion(margins, training.dev_live)
        return _Fitted(parts, training.fit(fusion), fusion.margins(margins), str(fusion), schedule)
    choice = best(margins, training.dev_live)
    return _Fitted(parts, training.fit(choice), margins[choice], str(choice), schedule)


def _fit_vote(
    train: Sequence[Frame], dev: Sequence[Frame], finder: Finder, settings: Settings, work: Work
) -> _Fitted:
    frames = [*train, *dev]
    live, rows = is_live(frames), np.arange(len(frames))
    train_rows, dev_rows = rows[: len(train)], rows[len(train) :]
    matchers, tuned = vote.network_matchers(frames, train_rows, finder, settings, work)
    matchers += vote.hand_made_matchers(frames, {vote.OVLBP: vote.GEOMETRIES}, finder, work)
    margins = vote.of_method(vote.search(matchers, train_rows, dev_rows, live), vote.VOTED)
    chosen = best(margins, live[dev_rows])
    return _Fitted(*chosen.fit(rows, live), margins[chosen], str(chosen), tuned.schedule)
