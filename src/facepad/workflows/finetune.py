"""Training a new model on a data set with the `finetune` method."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from facepad.datasets import Dataset, Sample, with_dev_split
from facepad.faces.locator import Locator
from facepad.faces.yunet import YuNet
from facepad.metrics import error_rates
from facepad.model.card import Card, Measurement
from facepad.model.loading import locator_terms
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.training.finetune.assembly import ENOUGH_PIXELS, assemble
from facepad.training.finetune.encoder import Settings
from facepad.training.finetune.examples import Example, keep_examples
from facepad.training.finetune.fitting import finetune, views_for
from facepad.training.finetune.views import Pool
from facepad.training.labelled_faces import labelled_faces
from facepad.training.loop import Run
from facepad.workflows.scoring import Scoring


def train_finetune(
    dataset: Dataset, locator: Locator | YuNet | None, settings: Settings, run: Run, name: str
) -> Model:
    """Train on the train split. The card holds the errors on the dev split, which chose nothing."""
    dataset = with_dev_split(dataset, run.seed)
    examples = keep_examples(_examples(dataset.split("train"), locator, run))
    live = sum(example.live is True for example in examples)
    for label, count in (("bona_fide", live), ("attack", len(examples) - live)):
        if not count:
            raise DataError(f"no {label} face was found in the training split of {dataset.name}")

    pools = [Pool(examples, 1.0)]
    encoder = finetune(pools, settings, run)
    views = views_for(pools, settings)(np.random.default_rng(run.seed))[0]
    feature, (head,) = encoder.parts("encoder", views[:8])
    card = Card(
        name,
        "finetune",
        (f"{dataset.name}: {live:,} bona fide and {len(examples) - live:,} attack faces",),
        (
            f"The terms of {dataset.name}, and of the backbone {settings.backbone}.",
            *locator_terms(locator),
        ),
        notes=(f"{settings.steps} steps with the seed {run.seed}.", *dataset.notes),
    )
    model = assemble(locator, {"encoder": feature}, head, card)
    dev = Scoring("largest", track=run.track).score(model, dataset, dataset.split("dev"), "Testing")
    rates = error_rates(dev.live, dev.attacks, model.threshold)
    measured = Measurement(
        f"{dataset.name}, dev split of {len(dev.is_live):,} files",
        {"APCER": rates.apcer_max, "BPCER": rates.bpcer, "ACER": rates.acer},
    )
    return replace(model, card=replace(card, measured=(measured,)))


def _examples(
    samples: Sequence[Sample], locator: Locator | YuNet | None, run: Run
) -> Iterator[Example]:
    for sample in run.track(samples, "Finding faces"):
        for image, face in labelled_faces(sample, locator, ENOUGH_PIXELS):
            yield Example(image, face, sample.label == "bona_fide", sample.source)
