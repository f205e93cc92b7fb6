"""Leaving one data set out: train on the others, fix the threshold on them, and test on it."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np

from facepad.datasets import Dataset, Sample, with_dev_split
from facepad.evaluation.scores import Run, Scores
from facepad.evaluation.target import Target
from facepad.model.archive import model_digest
from facepad.model.loading import load
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.runtime.files import PRIVATE, atomic_write, make_private_folder
from facepad.runtime.network import Device
from facepad.runtime.parallel import map_in_order
from facepad.workflows.evaluate import seen_notes
from facepad.workflows.scoring import Scoring, at_threshold


@dataclass(frozen=True)
class Trainer:
    name: str
    fit: Callable[[Dataset], Model]
    recipe: str = ""
    """All that `fit` depends on besides its data. A saved turn is reused only if it is the same."""
    device: Device = "cpu"


@dataclass(frozen=True)
class _Turn:
    left_out: Dataset
    training: Dataset
    dev: Dataset
    """Fixes the threshold. The method never sees it, since some fit their own dev split too."""
    model_file: Path


def cross_test(
    trainer: Trainer,
    datasets: Sequence[Dataset],
    work: Path,
    target: Target | None = None,
    scoring: Scoring | None = None,
) -> list[Run]:
    """One run for each data set, on all its files. `work` keeps each finished model and score."""
    if len({dataset.name for dataset in datasets}) < max(len(datasets), 2):
        raise DataError("leaving one data set out takes two or more, each with a name of its own")
    scoring, divided = scoring or Scoring(), [_divided(dataset) for dataset in datasets]
    turns = [
        _turn(left_out, [*divided[:at], *divided[at + 1 :]], work, trainer, at + 1)
        for at, left_out in enumerate(datasets)
    ]
    make_private_folder(work)
    waiting = [turn for turn in turns if not turn.model_file.exists()]
    data = (turn.training for turn in waiting)
    models = map_in_order(trainer.fit, data, 1, scoring.scheduler if waiting else None, 1)
    for model, turn in zip(models, waiting, strict=True):
        model.save(turn.model_file)
    return [_run(turn, trainer, target or Target(), scoring) for turn in turns]


def _divided(dataset: Dataset) -> Dataset:
    """The dev split, or a quarter, fixes thresholds. One that cannot be cut only trains."""
    if not dataset.split("dev"):
        samples = [replace(sample, split="") for sample in dataset.samples]
        dataset = replace(dataset, samples=samples)
    with suppress(DataError):
        return with_dev_split(replace(dataset, notes=()))
    return replace(dataset, notes=())


def _turn(
    left_out: Dataset, others: list[Dataset], work: Path, trainer: Trainer, number: int
) -> _Turn:
    name = " + ".join(other.name for other in others)
    training, dev = list[Sample](), list[Sample]()
    for other in others:
        for sample in other.samples:
            (dev if sample.split == "dev" else training).append(_pooled(sample, other.name))
    if not dev:
        raise DataError(f"no threshold can be fixed on {name}: it has too few subjects or clips")
    key = _digest(trainer.name, trainer.recipe, _described(training))
    notes = [note for other in others for note in other.notes]
    file = work / f"without-{number}-{key}.facepad"
    return _Turn(left_out, Dataset(name, training), Dataset(name, dev, notes), file)


def _pooled(sample: Sample, origin: str) -> Sample:
    """Subject 1 of one data set is not subject 1 of another."""
    return replace(
        sample,
        path=sample.path.absolute(),
        split="",
        subject=sample.subject and f"{origin}/{sample.subject}",
        clip=sample.clip and f"{origin}/{sample.clip}",
        source=f"{origin}/{sample.source}".removesuffix("/"),
    )


def _run(turn: _Turn, trainer: Trainer, target: Target, scoring: Scoring) -> Run:
    model, test = load(turn.model_file, device=trainer.device), turn.left_out
    work = turn.model_file.parent
    dev = _scores(model, turn.dev, f"Threshold without {test.name}", scoring, work)
    moved = at_threshold(model, target.threshold(dev))
    scores = _scores(moved, test, f"Testing on {test.name}", scoring, work)
    notes = [*turn.dev.notes, *seen_notes(model, test, test.samples)]
    run = target.run(trainer.name, test.name, scores, dev, notes)
    origin = f"{run.threshold_from}, from {turn.dev.name}, whose other files trained it"
    return replace(run, threshold_from=origin)


def _scores(model: Model, dataset: Dataset, task: str, scoring: Scoring, work: Path) -> Scores:
    inputs = str(dataset.root), _described(dataset.samples)
    key = _digest(model_digest(model), scoring.faces, scoring.per_frame, inputs)
    if not (file := work / f"scores-{key}.json").exists():
        made = scoring.score(model, dataset, dataset.samples, task)
        fields = made.is_live.tolist(), made.score.tolist(), made.columns, made.notes
        with atomic_write(file, PRIVATE) as saved:
            saved.write(json.dumps(fields).encode())
    is_live, score, columns, notes = json.loads(file.read_bytes())
    return Scores(np.array(is_live), np.array(score), columns, notes)


def _described(samples: Iterable[Sample]) -> list[tuple[Sample, int, int]]:
    statuses = ((sample, sample.path.stat()) for sample in samples)
    return [(sample, status.st_size, status.st_mtime_ns) for sample, status in statuses]


def _digest(*things: object) -> str:
    return hashlib.sha256(ascii((version("facepad"), things)).encode()).hexdigest()[:16]
