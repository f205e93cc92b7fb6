"""Faults of a data set that flatter a result: copies, and people on both sides of a split."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations

from facepad.datasets.names import some
from facepad.datasets.sample import Dataset, Sample


def audit(dataset: Dataset) -> list[str]:
    """Return one note for each kind of fault found."""
    return _shared(dataset, "subject") + _shared(dataset, "clip") + _duplicates(dataset)


def _shared(dataset: Dataset, field: str) -> list[str]:
    names: dict[str, set[str]] = defaultdict(set)
    for sample in dataset.samples:
        names[sample.split].add(getattr(sample, field))
    return [
        f"{field.title()}s in both the {one} and the {other} split ({len(both):,}): "
        f"{some(sorted(both), 10)}."
        for one, other in combinations(("train", "dev", "test"), 2)
        if (both := (names[one] & names[other]) - {""})
    ]


def _duplicates(dataset: Dataset) -> list[str]:
    sets = copies(dataset.samples)
    kinds = {
        "Duplicate files": sets,
        "Duplicates in more than one split": [s for s in sets if len({x.split for x in s}) > 1],
        "Duplicates that carry both labels": [s for s in sets if len({x.label for x in s}) > 1],
    }
    return [
        f"{kind} ({len(found):,}): {some(' = '.join(map(dataset.key, s[:3])) for s in found)}."
        for kind, found in kinds.items()
        if found
    ]


def copies(samples: Sequence[Sample]) -> list[list[Sample]]:
    """Sets of samples with the same bytes and box. Only files alike so far are read further."""
    sets = [list(samples)]
    for key in (_size, _start, _digest):
        sets = [alike for found in sets for alike in _alike(found, key)]
    return sets


def _alike(samples: Iterable[Sample], key: Callable[[Sample], Hashable]) -> list[list[Sample]]:
    groups = defaultdict(list)
    for sample in samples:
        groups[key(sample)].append(sample)
    return [group for value, group in groups.items() if value is not None and len(group) > 1]


def _size(sample: Sample) -> Hashable:
    size = sample.path.stat().st_size
    return (size, sample.box_xyxy) if size else None


def _start(sample: Sample) -> Hashable:
    with sample.path.open("rb") as file:
        return hash(file.read(4096))


def _digest(sample: Sample) -> Hashable:
    with sample.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
