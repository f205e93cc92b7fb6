"""Judging any system by its score file."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from facepad.datasets.names import some, split_of
from facepad.evaluation.score_file import DATASET, SPLIT, SYSTEM, read_scores, recorded_threshold
from facepad.evaluation.scores import KEY, MAX_RUNS, SUBJECT, Run, Scores
from facepad.evaluation.target import Target
from facepad.runtime.errors import DataError

_Name = tuple[str, str]


def runs_of_score_files(
    paths: list[Path], dev_paths: list[Path], rule: Target | float | None = None
) -> list[Run]:
    """One run for each system and data set in `paths`. `dev_paths` is empty or matches them.

    Without a `rule`, the threshold is the EER on a dev file, else the file's own, else the EER
    on the file's dev rows, else 0.5.
    """
    if dev_paths and len(dev_paths) != len(paths):
        raise DataError("give one --dev-scores for each --scores, in the same order")
    runs: list[Run] = []
    for at, path in enumerate(paths):
        found = _by_run(read_scores(path))
        devs = _dev_scores(dev_paths[at], path, list(found)) if dev_paths else {}
        for (system, dataset), scores in found.items():
            name = system or path.stem, dataset or "Test scores"
            if name in [(run.system, run.dataset) for run in runs]:
                name = f"{name[0]} ({path})", name[1]
            try:
                runs.append(_run(name, scores, devs.get((system, dataset)), rule))
            except DataError as error:
                where = f"{path}, {system}" if len(found) > 1 else path
                raise DataError(f"{where}: {error}") from None
    return runs


def _by_run(scores: Scores) -> dict[_Name, Scores]:
    """Without a `system` column, `dataset` is one more column to group errors by."""
    if SYSTEM not in scores.columns:
        return {("", ""): scores}
    rows = defaultdict(list)
    for row, name in enumerate(zip(scores.text(SYSTEM), scores.text(DATASET), strict=True)):
        rows[name].append(row)
    if len(rows) > MAX_RUNS:
        raise DataError(f"a score file may hold at most {MAX_RUNS} pairs of system and data set")
    return {name: scores.take(found) for name, found in rows.items()}


def _dev_scores(path: Path, test_path: Path, names: list[_Name]) -> dict[_Name, Scores]:
    found = _by_run(read_scores(path))
    if path.samefile(test_path):
        raise DataError(f"{path} is the test file; a threshold is fixed on other scores")
    if len(found) == len(names) == 1:
        return {names[0]: found.popitem()[1]}
    if missing := [name for name in names if name not in found]:
        raise DataError(f"{path} has no scores of {missing[0][0]!r} on {missing[0][1]!r}")
    return found


def _run(name: _Name, scores: Scores, dev: Scores | None, rule: Target | float | None) -> Run:
    if rule is None:
        rule = Target() if dev else None
    notes = []
    splits = {cell: split_of(cell) for cell in set(scores.columns.get(SPLIT, ()))}
    if "test" in splits.values() and len(set(splits.values())) > 1:
        if unknown := sorted(cell for cell, split in splits.items() if not split):
            raise DataError(f"unknown split {unknown[0][:80]!r}; use train, dev or test")
        rows = defaultdict(list)
        for row, cell in enumerate(scores.text(SPLIT)):
            rows[splits[cell]].append(row)
        dev = dev or (scores.take(rows["dev"]) if rows["dev"] else None)
        scores = scores.take(rows["test"])
        notes.append(f"Only the {scores.score.size:,} rows of the test split are reported.")
    for kind, count in (("bona fide", scores.is_live.sum()), ("attack", (~scores.is_live).sum())):
        if not count:
            raise DataError(f"there are no {kind} rows; both classes are needed")

    if isinstance(rule, float | int):
        return Run(*name, scores, rule, "the one given", notes=notes)
    if rule is None and (recorded := recorded_threshold(scores)) is not None:
        return Run(*name, scores, recorded, "the one in the score file", notes=notes)
    if dev:
        return (rule or Target()).run(*name, scores, dev, [*notes, *_overlap(scores, dev)])
    if rule:
        raise DataError("a target is met on dev scores, never on test scores; add --dev-scores")
    if np.any((scores.score < 0) | (scores.score > 1)):
        raise DataError("the scores are not all from 0 to 1; give --threshold or --dev-scores")
    return Run(*name, scores, 0.5, "assumed, since none was given", notes=notes)


def _overlap(test: Scores, dev: Scores) -> list[str]:
    return [
        f"{title} in both the dev and the test scores ({len(both):,}): {some(sorted(both))}."
        for title, column in (("Subjects", SUBJECT), ("Names", KEY))
        if (both := set(dev.text(column)).intersection(test.text(column)) - {""})
    ]
