"""Evaluating models on data sets."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from msgspec import structs

from facepad.datasets import Dataset, Sample, Split, with_dev_split
from facepad.evaluation.gallery import Mistake, worst_mistakes
from facepad.evaluation.scores import FRAME, KEY, Run, Scores
from facepad.evaluation.target import Target
from facepad.media.discovery import is_video
from facepad.media.pictures import read_picture
from facepad.media.video import sample_frames
from facepad.model.card import Threshold
from facepad.model.pipeline import Model
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import DataError
from facepad.workflows.scoring import Scoring


def evaluate(
    models: Mapping[str, Model],
    datasets: Sequence[Dataset],
    rule: Target | float | None = None,
    split: Split = "test",
    scoring: Scoring | None = None,
) -> list[Run]:
    """Score each named model on each data set. Without a `rule`, it keeps its own threshold."""
    if isinstance(rule, float) and not 0 <= rule <= 1:
        raise DataError(f"a model's scores run from 0 to 1, so {rule:g} is no threshold for it")
    plans = [_plan(dataset, rule, split) for dataset in datasets]
    return [
        _run(name, model, dataset, test, rule, scoring or Scoring())
        for dataset, test in plans
        for name, model in models.items()
    ]


def _plan(
    dataset: Dataset, rule: Target | float | None, split: Split
) -> tuple[Dataset, list[Sample]]:
    """The samples to report on. Without splits they are all, less any that fix the threshold."""
    has_splits = not dataset.split("")
    if split != "test" and (isinstance(rule, Target) or not has_splits):
        raise DataError(f"--split {split} needs a data set with splits, and no target")
    if isinstance(rule, Target):
        dataset = with_dev_split(dataset)
    test = dataset.split(split if has_splits else "train" if isinstance(rule, Target) else "")
    if not test:
        raise DataError(f"{dataset.name} has no {split} split; name another with --split")
    if split != "test":
        dataset = replace(dataset, name=f"{dataset.name} ({split} split)")
    return dataset, test


def _run(
    name: str,
    model: Model,
    dataset: Dataset,
    samples: list[Sample],
    rule: Target | float | None,
    scoring: Scoring,
) -> Run:
    notes, task = list(dataset.notes), f"{name} on {dataset.name}"

    def test_at(threshold: float) -> Scores:
        # Whether a doubtful input is an attack or undecided can depend on the threshold.
        moved = structs.replace(model, thresholds={"normal": Threshold(threshold, "", "")})
        return scoring.score(moved, dataset, samples, task)

    if isinstance(rule, Target):
        dev = scoring.score(model, dataset, dataset.split("dev"), f"{task}, dev")
        return rule.run(name, dataset.name, test_at(rule.threshold(dev)), dev, notes)
    if rule is not None:
        return Run(name, dataset.name, test_at(rule), rule, "the one given", notes=notes)
    own = model.thresholds["normal"]
    if fingerprint(samples) in own.data:
        notes.append("The threshold was fixed on these same files, so this is no test of it.")
    origin = f"the model's own ({own.target}; data: {own.data})"
    return Run(name, dataset.name, test_at(own.value), own.value, origin, notes=notes)


def galleries(runs: Sequence[Run], datasets: Sequence[Dataset], count: int) -> list[list[Mistake]]:
    """The worst errors of each of the runs that `evaluate` gave for `datasets`."""
    each = len(runs) // len(datasets)
    return [
        worst_mistakes(run, count, partial(_picture, datasets[at // each], run))
        for at, run in enumerate(runs)
    ]


def _picture(dataset: Dataset, run: Run, row: int) -> Pixels:
    """The picture, the frame that was scored, or a clip's first frame."""
    path = dataset.root / run.scores.text(KEY)[row]
    if not is_video(path):
        return read_picture(path)
    return next(islice(sample_frames(path, None), int(run.scores.text(FRAME)[row] or 0), None)).rgb


def fingerprint(samples: Sequence[Sample]) -> str:
    """A mark of a set of files that survives moving them, and tells nothing about them."""
    sizes = sorted(sample.path.stat().st_size for sample in samples)
    return f"file set {hashlib.sha256(repr(sizes).encode()).hexdigest()[:8]}"
