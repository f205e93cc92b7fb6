"""Evaluating models on data sets."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

from facepad.datasets import Dataset, Sample, Split, with_dev_split
from facepad.datasets.marks import notes_on_training_data, overlap_notes
from facepad.evaluation.scores import Run, Scores
from facepad.evaluation.target import Target
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.workflows.judge_scores import ScoreFile, as_runs
from facepad.workflows.scores_on_data import Plan, entries_on_data
from facepad.workflows.scoring import Scoring, at_threshold


def evaluate(
    models: Mapping[str, Model],
    datasets: Sequence[Dataset],
    rule: Target | float | None = None,
    split: Split = "test",
    scoring: Scoring | None = None,
    score_files: Sequence[ScoreFile] = (),
    trained_on: Sequence[Dataset] = (),
) -> list[Run]:
    """Judge each named model and each score file on each data set.

    Without a `rule`, a model keeps its own threshold. Overlap with `trained_on` gets a note.
    """
    if models and isinstance(rule, float) and not 0 <= rule <= 1:
        raise DataError(f"a model's scores run from 0 to 1, so {rule:g} is no threshold for it")
    plans = [_with_overlap(_plan(dataset, rule, split), trained_on) for dataset in datasets]
    # Score files come first, so that a fault in one costs no long run.
    taken = [(name, dataset.name) for name in models for dataset, _ in plans]
    theirs = as_runs(entries_on_data(score_files, plans), taken)
    runs = []
    for dataset, test in plans:
        runs += [_run(n, m, dataset, test, rule, scoring or Scoring()) for n, m in models.items()]
        runs += [run for run in theirs if run.dataset == dataset.name]
    return runs


def _plan(dataset: Dataset, rule: Target | float | None, split: Split) -> Plan:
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
        dataset = replace(dataset, name=name_of_split(dataset, split))
    return dataset, test


def _with_overlap(plan: Plan, trained_on: Sequence[Dataset]) -> Plan:
    dataset, test = plan
    notes = [note for one in trained_on for note in notes_on_training_data(one, test)]
    return replace(dataset, notes=[*dataset.notes, *notes]), test


def name_of_split(dataset: Dataset, split: Split) -> str:
    """What a report calls the data."""
    return dataset.name if split == "test" else f"{dataset.name} ({split} split)"


def _run(
    name: str,
    model: Model,
    dataset: Dataset,
    samples: list[Sample],
    rule: Target | float | None,
    scoring: Scoring,
) -> Run:
    notes, task = list(dataset.notes), f"{name} on {dataset.name}"
    notes += seen_notes(model, dataset, samples, with_threshold=rule is None)

    def test_at(threshold: float) -> Scores:
        return scoring.score(at_threshold(model, threshold), dataset, samples, task)

    if isinstance(rule, Target):
        dev = scoring.score(model, dataset, dataset.split("dev"), f"{task}, dev")
        return rule.run(name, dataset.name, test_at(rule.threshold(dev)), dev, notes)
    if rule is not None:
        return Run(name, dataset.name, test_at(rule), rule, "the one given", notes=notes)
    own = model.thresholds["normal"]
    if "file set" in own.data and _fingerprint(samples) in own.data:
        notes.append("The threshold was fixed on these same files, so this is no test of it.")
    origin = f"the model's own ({own.target}; data: {own.data})"
    return Run(name, dataset.name, test_at(own.value), own.value, origin, notes=notes)


def seen_notes(
    model: Model, dataset: Dataset, samples: Sequence[Sample], with_threshold: bool = False
) -> list[str]:
    """Say so if the model learnt from these files or people, or its threshold did."""
    notes = overlap_notes(model.card.trained_on, "trained or tuned on", dataset, samples)
    if with_threshold:
        notes += overlap_notes(model.card.calibrated_on, "calibrated on", dataset, samples)
    return notes


def _fingerprint(samples: Sequence[Sample]) -> str:
    """How a model that was calibrated by facepad 0.1.0 knows its whole set of files."""
    sizes = sorted(sample.path.stat().st_size for sample in samples)
    return f"file set {hashlib.sha256(repr(sizes).encode()).hexdigest()[:8]}"
