"""The steps of `fit` that both papers' methods take: from a data set to frames, and to a model."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from facepad.classifiers.fusion import Classifier
from facepad.datasets import Dataset
from facepad.faces.landmarks import DEBIAN_FILE, read_landmarker
from facepad.faces.quality import Gate
from facepad.features.feature import Feature
from facepad.methods.lineage import Lineage, tell_card
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import Finder, Frame, is_live, split_frames, with_faces
from facepad.methods.papers.network import Tuned
from facepad.methods.papers.settings import PaperSettings
from facepad.metrics import error_rates
from facepad.model.card import Measurement, Threshold
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Floats
from facepad.runtime.files import make_private_folder

_DLIB_TERMS = "It holds dlib's 68-point landmark data, whose training set rules out commercial use."


@dataclass(frozen=True)
class Fitted:
    features: dict[str, Feature]
    classifier: Classifier
    dev_margins: Floats
    """Those of the dev frames, and after them those of any relit copies."""
    chosen: str
    tuned: Tuned | None


@dataclass(frozen=True)
class Job:
    """One run of `fit` or `reproduce`."""

    settings: PaperSettings
    lineage: Lineage
    finder: Finder
    work: Work

    def train_and_dev(self, data: Dataset, per_video: int | None) -> Iterator[list[Frame]]:
        for split in ("train", "dev"):
            yield with_faces(split_frames(data, split, self.finder, per_video, self.work))

    def model(
        self,
        method: str,
        data: Dataset,
        train: Sequence[Frame],
        dev: Sequence[Frame],
        fitted: Fitted,
    ) -> Model:
        live, margins = is_live(dev), fitted.dev_margins[: len(dev)]
        rates = error_rates(margins[live], margins[~live], 0.0)
        measured = Measurement(
            f"{data.name}, dev split of {len(dev):,} faces, which chose the settings",
            {"APCER (pooled)": rates.apcer_pooled, "BPCER": rates.bpcer, "HTER": rates.hter},
        )
        nets = [fitted.tuned] if fitted.tuned else []
        card = self.lineage.card(
            self.settings.name,
            method,
            data.name,
            is_live([*train, *dev]).tolist(),
            terms=[*(f"The terms of the backbone {net.backbone}." for net in nets), _DLIB_TERMS],
            measured=[measured],
            files=data.samples,
            notes=[*(net.schedule for net in nets), f"Chosen: {fitted.chosen}.", *data.notes],
        )
        tell_card(card, self.settings)
        normal = Threshold(0.5, "none", "the classifier's own boundary, as in the paper")
        locator = self.lineage.locator
        return Model(locator, fitted.features, fitted.classifier, {"normal": normal}, card, Gate())


@contextmanager
def job_for(settings: PaperSettings) -> Iterator[Job]:
    """Without `checkpoints`, it works in a hidden folder that goes when the run ends."""
    lineage = Lineage.of_locator(settings)
    finder = Finder(lineage.locator, read_landmarker(settings.landmarks or DEBIAN_FILE))
    if settings.checkpoints:
        make_private_folder(settings.checkpoints)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=settings.scratch) as folder:
        cache = settings.checkpoints or Path(folder)
        work = Work(cache, settings.device, settings.threads, settings.track, settings.scheduler)
        yield Job(settings, lineage, finder, work)
