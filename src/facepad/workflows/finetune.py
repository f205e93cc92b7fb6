"""Training a new model on a data set with the `finetune` method."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from facepad.datasets import Dataset, Sample, with_dev_split
from facepad.evaluation.target import Target
from facepad.faces.locator import Locator
from facepad.faces.quality import Gate
from facepad.faces.yunet import YuNet
from facepad.methods.finetune import assembly
from facepad.methods.finetune.encoder import Settings
from facepad.methods.finetune.examples import keep_examples
from facepad.methods.finetune.fitting import exported, finetune
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated
from facepad.methods.finetune.views import scene_view, texture_view
from facepad.metrics import error_rates
from facepad.model.card import Card, Measurement
from facepad.model.loading import load, locator_terms
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.training.labelled_faces import labelled_faces
from facepad.training.loop import Run
from facepad.training.simulation.shot import Shot
from facepad.workflows.scoring import Scoring


def train_finetune(
    dataset: Dataset,
    locator: Locator | YuNet | None,
    of_scene: Settings,
    of_texture: Settings,
    run: Run,
    name: str,
) -> Model:
    """Train on the train split, and fix the threshold on the dev split."""
    dataset = with_dev_split(dataset, run.seed)
    examples = keep_examples(_faces(dataset.split("train"), locator, run))
    live, attacks = ([x for x in examples if x.live is wanted] for wanted in (True, False))
    for label, found in (("bona_fide", live), ("attack", attacks)):
        if not found:
            raise DataError(f"no {label} face was found in the training split of {dataset.name}")

    pools = with_recaptured([Pool(live, 1)], [Pool(attacks, 0.7)])
    texture = exported(finetune(pools, texture_view, of_texture, run, "texture network"), pools)
    pools = with_simulated([Pool(live, 1)], [Pool(attacks, 0.55)])
    scene = exported(finetune(pools, scene_view, of_scene, run, "scene network"), pools)
    backbones = " and ".join(dict.fromkeys((of_scene.backbone, of_texture.backbone)))
    card = Card(
        name,
        "finetune",
        (f"{dataset.name}: {len(live):,} bona fide and {len(attacks):,} attack faces",),
        (f"The terms of {dataset.name}, and of {backbones}.", *locator_terms(locator)),
        notes=(f"{of_scene.steps} steps with the seed {run.seed}.", *dataset.notes),
    )
    # The check for covered faces has the shipped locator's terms, so it goes only with that.
    shipped = load().gate if isinstance(locator, Locator) else None
    model = Model(
        locator,
        assembly.texture_features(texture) | assembly.scene_features("scene", scene),
        assembly.fused("scene", scene, texture),
        assembly.thresholds(),
        card,
        Gate(cover=shipped.cover if shipped else None),
        assembly.ENOUGH_PIXELS if isinstance(locator, Locator) else None,
    )
    return _with_dev_threshold(model, dataset, run)


def _with_dev_threshold(model: Model, dataset: Dataset, run: Run) -> Model:
    """Move the threshold to where the dev split's errors are equal, if it has fewer there."""
    dev = Scoring("largest", track=run.track).score(model, dataset, dataset.split("dev"), "Testing")
    choices = {"even odds, which did best": model.threshold, str(Target()): Target().threshold(dev)}
    rates = {name: error_rates(dev.live, dev.attacks, value) for name, value in choices.items()}
    target = min(rates, key=lambda name: rates[name].acer)
    data, best = f"{dataset.name}, dev split of {len(dev.is_live):,} files", rates[target]
    measured = Measurement(
        f"development figure on {data}",
        {"APCER": best.apcer_max, "BPCER": best.bpcer, "ACER": best.acer},
    )
    return replace(
        model,
        thresholds=assembly.thresholds(choices[target], data, target),
        card=replace(model.card, measured=(measured,)),
    )


def _faces(
    samples: Sequence[Sample], locator: Locator | YuNet | None, run: Run
) -> Iterator[tuple[Shot, bool, str]]:
    for sample in run.track(samples, "Finding faces"):
        for found in labelled_faces(sample, locator, assembly.ENOUGH_PIXELS):
            yield Shot(*found), sample.label == "bona_fide", sample.source
