"""Judging any system by its score file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from facepad.datasets.names import folded, some, split_of
from facepad.evaluation.lining_up import lined_up
from facepad.evaluation.score_file import read_scores, recorded_threshold
from facepad.evaluation.scores import (
    DATASET,
    KEY,
    MAX_RUNS,
    SPECIES,
    SPLIT,
    SUBJECT,
    SYSTEM,
    Run,
    Scores,
)
from facepad.evaluation.target import Target
from facepad.metrics import auc
from facepad.runtime.errors import DataError

Rule = Target | float | None
_Name = tuple[str, str]
_REVERSED_BELOW_AUC = 0.25


@dataclass(frozen=True)
class ScoreFile:
    """A system's scores, with the scores or the rule that fix its threshold.

    Without a `rule`, the threshold is the EER on a dev file, else the file's own, else the EER
    on the file's dev rows, else 0.5.
    """

    path: Path
    dev_path: Path | None = None
    rule: Rule = None
    higher_is_attack: bool | None = None


@dataclass(frozen=True)
class Entry:
    """The rows of one system on one data set, which has no name unless the file gives one."""

    file: ScoreFile
    system: str
    dataset: str
    scores: Scores
    dev: Scores | None
    threshold: float | None
    """The one in the file."""
    notes: Sequence[str] = ()


def runs_of_score_files(files: Sequence[ScoreFile]) -> list[Run]:
    """One run for each system and data set. Those on the same files share what is known of them."""
    entries = [_test_split(entry) for file in files for entry in read_entries(file)]
    names = [entry.dataset for entry in entries]
    tests, names = lined_up([entry.scores for entry in entries], names)
    devs = iter(lined_up(*_with_dev(entries, names))[0])
    return as_runs(
        [
            replace(entry, dataset=name or "Test scores", scores=test, dev=entry.dev and next(devs))
            for entry, name, test in zip(entries, names, tests, strict=True)
        ]
    )


def _with_dev(entries: list[Entry], names: list[str]) -> tuple[list[Scores], list[str]]:
    pairs = [(entry.dev, name) for entry, name in zip(entries, names, strict=True) if entry.dev]
    return [dev for dev, _ in pairs], [name for _, name in pairs]


def read_entries(file: ScoreFile, needs_labels: bool = True) -> list[Entry]:
    """Each system's rows in the file, with those in its dev file."""
    found = _by_run(read_scores(file.path, file.higher_is_attack, needs_labels))
    devs = _dev_scores(file, file.dev_path, list(found), needs_labels) if file.dev_path else {}
    return [
        Entry(file, name[0] or file.path.stem, name[1], s, devs.get(name), recorded_threshold(s))
        for name, s in found.items()
    ]


def as_runs(entries: Sequence[Entry], taken: Sequence[_Name] = ()) -> list[Run]:
    """Fix each one's threshold, and give it a name that is not `taken`."""
    runs: list[Run] = []
    for entry in entries:
        if (entry.system, entry.dataset) in [*taken, *((r.system, r.dataset) for r in runs)]:
            entry = replace(entry, system=f"{entry.system} ({entry.file.path})")
        with blamed(entry):
            runs.append(_run(entry))
    return runs


@contextmanager
def blamed(entry: Entry) -> Iterator[None]:
    """Start an error's message with the file, and the system if that has a name of its own."""
    try:
        yield
    except DataError as error:
        path = entry.file.path
        where = path if entry.system == path.stem else f"{path}, {entry.system}"
        raise DataError(f"{where}: {error}") from None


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


def _dev_scores(
    file: ScoreFile, path: Path, names: list[_Name], needs_labels: bool
) -> dict[_Name, Scores]:
    found = _by_run(read_scores(path, file.higher_is_attack, needs_labels))
    if path.samefile(file.path):
        raise DataError(f"{path} is the test file; a threshold is fixed on other scores")
    if len(found) == len(names) == 1:
        return {names[0]: found.popitem()[1]}
    if missing := [name for name in names if name not in found]:
        raise DataError(f"{path} has no scores of {missing[0][0]!r} on {missing[0][1]!r}")
    return found


def _test_split(entry: Entry) -> Entry:
    scores = entry.scores
    splits = {cell: split_of(cell) for cell in set(scores.columns.get(SPLIT, ()))}
    if "test" not in splits.values() or len(set(splits.values())) == 1:
        return entry
    if unknown := sorted(cell for cell, split in splits.items() if not split):
        with blamed(entry):
            raise DataError(f"unknown split {unknown[0][:80]!r}; use train, dev or test")
    rows = defaultdict(list)
    for row, cell in enumerate(scores.text(SPLIT)):
        rows[splits[cell]].append(row)
    dev = entry.dev or (scores.take(rows["dev"]) if rows["dev"] else None)
    test = scores.take(rows["test"])
    note = f"Only the {test.score.size:,} rows of the test split are reported."
    return replace(entry, scores=test, dev=dev, threshold=recorded_threshold(test), notes=[note])


def _run(entry: Entry) -> Run:
    scores, dev, notes = entry.scores, entry.dev, list(entry.notes)
    rule = Target() if entry.file.rule is None and entry.file.dev_path else entry.file.rule
    for kind, count in (("bona fide", scores.is_live.sum()), ("attack", (~scores.is_live).sum())):
        if not count:
            raise DataError(f"there are no {kind} rows; both classes are needed")
    _refuse_reversed(scores)
    if not any(scores.text(SPECIES)):
        notes.append("No attack_type or species is given, so the worst APCER is of all attacks.")

    def at(value: float, origin: str) -> Run:
        threshold = scores.threshold_from_own(value)
        return Run(entry.system, entry.dataset, scores, threshold, origin, notes=notes)

    if isinstance(rule, float | int):
        return at(rule, "the one given")
    if rule is None and entry.threshold is not None:
        return at(entry.threshold, "the one in the score file")
    if dev:
        if bool(dev.negated) != bool(scores.negated):
            raise DataError("higher means attack in only one of its test and dev scores")
        notes += _overlap(scores, dev)
        return (rule or Target()).run(entry.system, entry.dataset, scores, dev, notes)
    if rule:
        raise DataError("a target is met on dev scores, never on test scores; add --dev-scores")
    if np.any((scores.own_score < 0) | (scores.own_score > 1)):
        raise DataError("the scores are not all from 0 to 1; give --threshold or --dev-scores")
    return at(0.5, "assumed, since none was given")


def _refuse_reversed(scores: Scores) -> None:
    """A system can be worse than chance, but one far worse is being read the wrong way round."""
    if scores.negated is not None:
        return
    scored = ~np.isnan(scores.score)
    live, attacks = (scores.score[scored & side] for side in (scores.is_live, ~scores.is_live))
    if live.size and attacks.size and (area := auc(live, attacks)) < _REVERSED_BELOW_AUC:
        raise DataError(
            f"attacks score higher than bona fide faces (AUC {area:.0%}). Pass --higher-is-attack "
            "if that is what the scores mean, or --higher-is-live if the system is that wrong"
        )


def _overlap(test: Scores, dev: Scores) -> list[str]:
    people = set(map(folded, set(dev.text(SUBJECT))))
    shared = {
        "Subjects": {name for name in set(test.text(SUBJECT)) if folded(name) in people},
        "Names": set(dev.text(KEY)).intersection(test.text(KEY)),
    }
    return [
        f"{title} in both the dev and the test scores ({len(both):,}): {some(sorted(both))}."
        for title, names in shared.items()
        if (both := names - {""})
    ]
