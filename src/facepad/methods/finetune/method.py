"""Training a new model on a data set."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from facepad.datasets import Dataset, Sample, with_dev_split
from facepad.evaluation.scores import SPECIES, Scores
from facepad.evaluation.target import Target
from facepad.faces.finding import Locate
from facepad.faces.locator import Locator
from facepad.faces.quality import Gate
from facepad.methods.finetune import assembly
from facepad.methods.finetune.encoder import chosen_settings
from facepad.methods.finetune.examples import keep_examples
from facepad.methods.finetune.fitting import exported, finetune
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated
from facepad.methods.finetune.settings import Settings
from facepad.methods.finetune.views import scene_view, texture_view
from facepad.methods.lineage import Lineage, measurement, tell_card, without_notes
from facepad.metrics import error_rates
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError, InputError
from facepad.runtime.parallel import map_in_order
from facepad.training.devices import pick_device
from facepad.training.labelled_faces import labelled_faces
from facepad.training.loop import Run
from facepad.training.simulation.shot import Shot


def fit(data: Dataset, settings: Settings) -> Model:
    """Train on the train split, and fix the threshold on the dev split."""
    of_scene, of_texture = chosen_settings(settings.backbone, settings.size, settings.steps)
    run = Run(pick_device(settings.device), settings.seed, settings.checkpoints, settings.track)
    lineage = Lineage.of_locator(settings)
    data = with_dev_split(without_notes(data), run.seed)
    examples = keep_examples(_faces(data.split("train"), lineage.locator, run))
    live, attacks = ([x for x in examples if x.live is wanted] for wanted in (True, False))
    for label, found in (("bona_fide", live), ("attack", attacks)):
        if not found:
            raise DataError(f"no {label} face was found in the training split of {data.name}")

    pools = with_recaptured([Pool(live, 1)], [Pool(attacks, 0.7)])
    texture = exported(finetune(pools, texture_view, of_texture, run, "texture network"), pools)
    pools = with_simulated([Pool(live, 1)], [Pool(attacks, 0.55)])
    scene = exported(finetune(pools, scene_view, of_scene, run, "scene network"), pools)
    card = lineage.card(
        settings.name,
        "finetune",
        data.name,
        [example.live for example in examples],
        files=data.samples,
        terms=[f"The terms of the backbone {net.backbone}." for net in (of_scene, of_texture)],
        notes=(f"{of_scene.steps} steps with the seed {run.seed}.", *data.notes),
    )
    # The check for covered faces has the base's terms, so it goes only with the base's locator.
    lent = lineage.base and lineage.base.gate
    views = assembly.scene_features("scene", scene)
    model = Model(
        lineage.locator,
        assembly.texture_features(texture) | views,
        assembly.fused(list(views), scene, texture),
        assembly.thresholds(),
        card,
        Gate(cover=lent.cover if lent else None),
        assembly.ENOUGH_PIXELS if isinstance(lineage.locator, Locator) else None,
    )
    model = _with_dev_threshold(model, data, run)
    tell_card(model.card, settings)
    return model


def _with_dev_threshold(model: Model, dataset: Dataset, run: Run) -> Model:
    """Move the threshold to where the dev split's errors are equal, if it has fewer there."""
    dev = _scores(model, dataset.split("dev"), run)
    choices = {"even odds, which did best": model.threshold, str(Target()): Target().threshold(dev)}
    rates = {name: error_rates(dev.live, dev.attacks, value) for name, value in choices.items()}
    target = min(rates, key=lambda name: rates[name].acer)
    data = f"{dataset.name}, dev split of {len(dev.is_live):,} files"
    measured = measurement(f"development figure on {data}", rates[target])
    return replace(
        model,
        thresholds=assembly.thresholds(choices[target], data, target),
        card=replace(model.card, measured=(measured,)),
    )


def _scores(model: Model, samples: Sequence[Sample], run: Run) -> Scores:
    """An undecided or unreadable file gets NaN, which counts as rejected."""

    def score(sample: Sample) -> float:
        try:
            found = model.check(sample.path, box_xyxy=sample.box_xyxy, faces="largest").score
        except InputError:
            found = None
        return math.nan if found is None else found

    return Scores(
        np.array([sample.label == "bona_fide" for sample in samples]),
        np.array(list(run.track(map_in_order(score, samples), "Testing", len(samples)))),
        {SPECIES: [sample.species for sample in samples]},
    )


def _faces(
    samples: Sequence[Sample], locator: Locate | None, run: Run
) -> Iterator[tuple[Shot, bool, str]]:
    for sample in run.track(samples, "Finding faces"):
        for found in labelled_faces(sample, locator, assembly.ENOUGH_PIXELS):
            yield Shot(*found), sample.label == "bona_fide", sample.source
