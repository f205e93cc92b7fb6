"""Marks by which a model knows the files that it learnt from.

A mark is the start of a file's SHA-256. Nothing is made from a path or a person's name, since
a digest of a name falls to anyone who tries a list of names.
"""

import hashlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from facepad.datasets.names import folded, some
from facepad.datasets.sample import Dataset, Sample

_BYTES = 7
_MOST = 750_000  # Two lists of them fit a model file's index.


def marks_of(samples: Iterable[Sample], earlier: bytes = b"") -> bytes:
    """Sorted, so that they say nothing of a file's class or subject."""
    marks = _split(earlier) | {_mark(sample.path) for sample in samples}
    return b"".join(sorted(marks - {b""})[:_MOST])


def overlap_notes(marks: bytes, how: str, dataset: Dataset, tested: Sequence[Sample]) -> list[str]:
    """Say which `tested` files have `marks`, and which show a person whose other files do.

    `how` completes "The model was ...".
    """
    if not (known := _split(marks)):
        return []
    people = {sample.subject for sample in tested} - {""}
    candidates = [*tested, *(s for s in dataset.samples if s.subject in people)]
    seen = {sample for sample in dict.fromkeys(candidates) if _mark(sample.path) in known}
    files, met = sum(sample in seen for sample in tested), {s.subject for s in seen} & people
    return _notes(f"The model was {how}", files, len(tested), met, people)


def notes_on_training_data(training: Dataset, tested: Sequence[Sample]) -> list[str]:
    """The same for a data set that the user names. Here people are known by their names."""
    learnt = [sample for sample in training.samples if sample.split != "test"]
    known, names = _split(marks_of(learnt)), {folded(sample.subject) for sample in learnt}
    people = {sample.subject for sample in tested} - {""}
    files = sum(_mark(sample.path) in known for sample in tested)
    met = {name for name in people if folded(name) in names}
    return _notes(f"The training data {training.name} has", files, len(tested), met, people)


def _notes(start: str, files: int, tested: int, met: set[str], people: set[str]) -> list[str]:
    found = [f"{files:,} of these {tested:,} files"] if files else []
    if met:
        found.append(f"{len(met):,} of these {len(people):,} subjects ({some(sorted(met))})")
    return [f"{start} {' and '.join(found)}. Expect more errors on new data."] if found else []


def _split(marks: bytes) -> set[bytes]:
    return {marks[at : at + _BYTES] for at in range(0, len(marks), _BYTES)}


def _mark(path: Path) -> bytes:
    try:
        status = path.stat()
        return _digest(path, status.st_size, status.st_mtime_ns) if status.st_size else b""
    except OSError:  # Scoring reports it.
        return b""


@lru_cache(2**16)
def _digest(path: Path, *version: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()[:_BYTES]
