"""Adapting a model to the user's camera."""

import dataclasses
from collections import defaultdict

import numpy as np
from msgspec.structs import replace
from scipy.special import logit

from facepad.datasets import Dataset, with_dev_split
from facepad.datasets.splitting import DEV_SHARE
from facepad.evaluation.wording import percent
from facepad.faces.crops import WindowCrop
from facepad.features.feature import Crop, Embedding, Feature
from facepad.features.lbp import Mlbp
from facepad.methods.adapt.advice import advice, counts, overruling, refuse_unusable
from facepad.methods.adapt.correction import Correction, fit_correction
from facepad.methods.adapt.observations import Mask, Observations, observe
from facepad.methods.adapt.settings import Settings
from facepad.methods.adapt.trial import Errors, objection
from facepad.methods.lineage import Lineage, measurement, without_notes
from facepad.metrics import ErrorRates
from facepad.model.loading import load
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.runtime.progress import Track, untracked

TEXTURE = "camera_mlbp"
TEXTURE_CROP = WindowCrop(1.0, 128)
_BY_TIME = (
    "There are too few clips to hold whole ones out, so the last quarter of each class was held "
    "out, and figures on it are optimistic. Record at least two clips of each class."
)


@dataclasses.dataclass(frozen=True)
class Adaptation:
    """`before` and `after` are rates on the faces described by `held_out`.

    If there is an `objection`, `after` is what adapting would have given, and `model` judges
    exactly as the base does.
    """

    model: Model
    held_out: str
    before: ErrorRates
    after: ErrorRates
    objection: str | None
    notes: list[str]


def fit(data: Dataset, settings: Settings) -> Model:
    base = load(settings.model or "default", locator=settings.locator, device=settings.device)
    done = adapt(base, data, settings.name, settings.seed, settings.track)
    tell = settings.tell
    tell(f"Errors on {done.held_out}")
    tell(f"{'':<7}{'APCER':>9}{'BPCER':>9}{'ACER':>9}")
    for name, r in (("before", done.before), ("after", done.after)):
        tell(f"{name:<7}{percent(r.apcer_max):>9}{percent(r.bpcer):>9}{percent(r.acer):>9}")
    for note in done.notes:
        tell(f"Note: {note}")
    if done.objection:
        tell(f"No gain: {done.objection}. The saved model judges exactly as its base does.")
    return done.model


def adapt(
    base: Model,
    dataset: Dataset,
    name: str,
    seed: int = 0,
    track: Track = untracked,
    crop: Crop = TEXTURE_CROP,
) -> Adaptation:
    """Fit a correction to `base`'s score, and keep it if it does well on held-out faces.

    A data set without splits is then fitted again, whole. A dev split is never fitted, so that
    it can still fix a threshold, and a test split is never read. MLBP describes `crop`.
    """
    has_splits = any(sample.split for sample in dataset.samples)
    dataset = _with_dev_split(without_notes(dataset), seed)
    features = base.features | {TEXTURE: Feature(crop, Mlbp())}
    embeddings = [key for key, one in features.items() if isinstance(one.extractor, Embedding)]
    samples = [sample for sample in dataset.samples if sample.split != "test"]
    seen = observe(
        replace(base, features=features), [*embeddings[-1:], TEXTURE], samples, seed, track
    )
    refuse_unusable(seen, dataset.name)
    is_held, notes = _held_out(seen.faces, dataset)
    training, held = seen.faces.where(~is_held), seen.faces.where(is_held)

    threshold = float(logit(np.clip(base.threshold, 1e-9, 1 - 1e-9)))
    correction = fit_correction(training, TEXTURE, threshold)
    before, after = _compare(held, correction, threshold)
    unfitted, fitted = _compare(training, correction, threshold)
    reason = objection(before, after, fitted.rates.acer < unfitted.rates.acer)
    if not reason and before.rates.acer == 0:
        notes.append(
            f"The held-out faces had no error to mend. On the others, which flatter it, adapting "
            f"took ACER from {unfitted.rates.acer:.2%} to {fitted.rates.acer:.2%}."
        )
    if not reason and not has_splits:
        training = seen.faces
        correction = fit_correction(training, TEXTURE, threshold)
        notes.append("The saved model was then fitted on all the faces, the held-out ones too.")
    notes += advice(seen)

    held_out = f"{dataset.name}, {counts(held)} held out"
    if reason or not correction:
        reason = reason or "the base model needs no correction"
        note = f"It judges as {base.card.name} does: on {dataset.name}, {reason}."
        model = replace(base, card=replace(base.card, name=name, notes=(*base.card.notes, note)))
    else:
        notes += overruling(correction, threshold)
        card = Lineage(base.locator, base, is_whole=True).card(
            name,
            "adapt",
            dataset.name,
            training.live[~training.simulated].tolist(),
            files=samples,
            measured=[measurement(held_out, after.rates)],
            notes=[f"Adapted from {base.card.name}. Running it needs the 'fit' extra.", *notes],
        )
        classifier = correction.fused_with(base.classifier)
        model = replace(base, features=features, classifier=classifier, card=card)
    return Adaptation(model, held_out, before.rates, after.rates, reason, notes)


def _with_dev_split(dataset: Dataset, seed: int) -> Dataset:
    """Recordings that are too few to split stay as they are, for `_held_out` to cut in time."""
    try:
        return with_dev_split(dataset, seed)
    except DataError:
        if not dataset.split(""):
            raise
        return dataset


def _held_out(faces: Observations, dataset: Dataset) -> tuple[Mask, list[str]]:
    """Which faces are held out, and a note on the cut."""
    notes = list(dataset.notes)
    held = np.array([row.sample.split == "dev" for row in faces.rows])
    if not dataset.split("dev"):
        notes.append(_BY_TIME)
        runs = defaultdict(list)
        for index, row in enumerate(faces.rows):
            runs[row.sample.label, row.sample.species].append(index)
        for run in runs.values():
            held[run[int(len(run) * (1 - DEV_SHARE)) :]] = True
    for side, chosen in (("training", ~held), ("held-out", held)):
        if not (faces.live[chosen].any() and faces.attack[chosen].any()):
            raise DataError(
                f"too little data: the {side} part of {dataset.name} has "
                f"{counts(faces.where(chosen))} that can be used; record more clips"
            )
    return held, notes


def _compare(
    faces: Observations, correction: Correction | None, threshold: float
) -> tuple[Errors, Errors]:
    corrected = correction.margins(faces) if correction else faces.margins
    return Errors.of(faces, faces.margins, threshold), Errors.of(faces, corrected, threshold)
