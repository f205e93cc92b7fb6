"""Judging score files on a data set, which says what was to be scored and what each file is."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from facepad.datasets import Dataset, Sample
from facepad.datasets.names import some
from facepad.evaluation.file_names import FileNames
from facepad.evaluation.lining_up import matched_by_ends
from facepad.evaluation.scores import FRAME, REASON, Scores
from facepad.runtime.errors import DataError
from facepad.workflows.judge_scores import Entry, ScoreFile, blamed, read_entries
from facepad.workflows.scoring import Row, as_scores

Plan = tuple[Dataset, list[Sample]]
"""A data set, and its samples to report on."""

_ABSENT = "not_in_score_file"
_RowsByFile = dict[str, list[int]]


def entries_on_data(files: Sequence[ScoreFile], plans: Sequence[Plan]) -> list[Entry]:
    """One entry for each system on each data set that it scored. A file left out is no response."""
    entries = []
    for entry in (entry for file in files for entry in read_entries(file, needs_labels=False)):
        with blamed(entry):
            named = [plan for plan in plans if plan[0].name == entry.dataset]
            entries += _on_plans(entry, named or plans)
    return entries


def _on_plans(entry: Entry, plans: Sequence[Plan]) -> list[Entry]:
    datasets, names = [dataset for dataset, _ in plans], entry.scores.files
    found = _locate(entry.scores, datasets)
    dev_found = _locate(entry.dev, datasets) if entry.dev else found
    placed = {row for rows in found for each in rows.values() for row in each}
    notes = []
    if strays := [name for row, name in enumerate(names) if row not in placed]:
        notes.append(f"Rows that name no file of the data ({len(strays):,}): {some(strays)}.")
    entries = []
    for (dataset, test), rows, dev_rows in zip(plans, found, dev_found, strict=True):
        if scores := _scores_of(dataset, test, entry.scores, rows):
            dev = _scores_of(dataset, dataset.split("dev"), entry.dev or entry.scores, dev_rows)
            if entry.dev and not dev and not (dev := entry.dev).labelled:
                raise DataError("its dev scores have no classes, and name no dev file")
            here = [*dataset.notes, *notes]
            entries.append(replace(entry, dataset=dataset.name, scores=scores, dev=dev, notes=here))
    if not entries:
        dataset, test = plans[0]
        raise DataError(
            f"no row names a file to be tested: it has {names[0][:200]!r}, "
            f"and {dataset.name} has {dataset.key(test[0])!r}"
        )
    return entries


def _locate(scores: Scores, datasets: Sequence[Dataset]) -> list[_RowsByFile]:
    """For each data set, the rows that name each of its files."""
    index, known = FileNames(), list[tuple[int, str]]()
    for at, dataset in enumerate(datasets):
        keys = list(dict.fromkeys(map(dataset.key, dataset.samples)))
        index.add(keys, dataset.root.resolve().as_posix())
        known += [(at, key) for key in keys]
    files = index.find(names := scores.files)
    found: list[_RowsByFile] = [defaultdict(list) for _ in datasets]
    for row, name in enumerate(names):
        if name in files:
            at, key = known[files[name]]
            found[at][key].append(row)
    return found


def _scores_of(
    dataset: Dataset, samples: list[Sample], scores: Scores, by_file: _RowsByFile
) -> Scores | None:
    """The rows for `samples`, in their order; None if there are none."""
    keys, frames, reasons = list(map(dataset.key, samples)), scores.text(FRAME), scores.text(REASON)
    absent = [key for key in keys if key not in by_file]
    if len(absent) == len(keys):
        return None
    listed, taken = Counter(keys), Counter[str]()
    repeated, rows, values = [], [], scores.score.tolist()
    for sample, key in zip(samples, keys, strict=True):
        mine = by_file.get(key, [])
        if listed[key] == 1 and all(frames[row] for row in mine):
            mine = sorted(mine, key=lambda row: frames[row].zfill(12))
        elif mine and len(mine) != listed[key]:
            raise DataError(f"{len(mine):,} rows name {key}; frames need a frame_id column")
        else:  # A manifest may list a picture once for each face.
            mine = mine[taken[key] : taken[key] + 1]
            taken[key] += 1
        if scores.labelled and any(scores.is_live[r] != (sample.label != "attack") for r in mine):
            raise DataError(f"{key} is {sample.label} in {dataset.name}, but not in the score file")
        made = [Row(values[row], reasons[row], frames[row]) for row in mine]
        rows += made or [Row(math.nan, _ABSENT)]
        repeated += [sample] * max(len(made), 1)

    first = next(key for key in keys if key in by_file)
    written = scores.files[by_file[first][0]]
    notes = [] if written == first else [matched_by_ends(written, first)]
    if absent:
        notes.append(
            f"Files with no row, counted as no response ({len(absent):,}): {some(absent)}."
        )
    return replace(as_scores(dataset, repeated, rows), notes=notes, negated=scores.negated)
