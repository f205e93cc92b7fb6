"""A dev split for data that has none, cut so that no recording lies on both sides."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from facepad.datasets.names import codes
from facepad.datasets.sample import Dataset, Sample
from facepad.runtime.errors import DataError

DEV_SHARE = 0.25
_TRIES = 200
_BY_NAME_ORDER = (
    "from the end, in name order, of each folder that names no subjects or clips. If those "
    "pictures are frames of one recording, figures on them are optimistic"
)


def with_dev_split(dataset: Dataset, seed: int = 0) -> Dataset:
    """Move about a quarter of the train split to dev, unless there is a dev split already.

    A data set without splits becomes train and dev. The test split is never touched. The last
    of the returned notes says how the cut was made.
    """
    if dataset.split("dev"):
        return dataset
    pool = [sample for sample in dataset.samples if sample.split != "test"]
    if not pool:
        raise DataError(
            f"{dataset.name} has only a test split, and nothing is tuned on that; "
            "add a train or a dev split"
        )
    held, how = _cut(pool, np.random.default_rng(seed), dataset.name)
    to_dev = iter(held)
    samples = [
        sample
        if sample.split == "test"
        else replace(sample, split="dev" if next(to_dev) else "train")
        for sample in dataset.samples
    ]
    note = (
        f"{dataset.name} has no dev split, so {sum(held):,} of {len(pool):,} "
        f"{'training ' if pool[0].split else ''}files were set aside as one, {how}."
    )
    return replace(dataset, samples=samples, notes=[*dataset.notes, note])


def _cut(pool: list[Sample], random: np.random.Generator, name: str) -> tuple[list[bool], str]:
    """Cut by the widest unit that leaves both classes on both sides."""
    for unit in ("subject", "source", "clip"):
        named = any(getattr(sample, unit) for sample in pool)
        if not named and unit != "clip":
            continue
        groups = [getattr(sample, unit) or _recording(sample) for sample in pool]
        fixed = _cut_lone_folders(pool, groups)
        if held := _choose(pool, groups, fixed, random):
            how = f"by {unit if named else 'folder'}"
            if fixed:
                how = _BY_NAME_ORDER if len(fixed) == len(pool) else f"{how} and {_BY_NAME_ORDER}"
            return held, how
    raise DataError(
        f"{name} cannot be split without putting one recording on both sides; "
        "it needs at least two subjects, sources or clips in each class"
    )


def _recording(sample: Sample) -> Hashable:
    """The clip. Pictures without one may be frames, so those in one folder stay together."""
    return ("clip", sample.clip) if sample.clip else sample.path.parent


def _cut_lone_folders(pool: Sequence[Sample], groups: Sequence[Hashable]) -> dict[int, bool]:
    """Where a class or species is one folder of loose pictures, hold one unbroken run of them."""
    rows = defaultdict(list)
    for row, sample in enumerate(pool):
        rows[sample.label, sample.species].append(row)
    fixed = {}
    for run in rows.values():
        if all(groups[row] == pool[run[0]].path.parent for row in run):
            run.sort(key=lambda row: re.sub(r"\d+", lambda n: n[0].zfill(20), pool[row].path.name))
            first_held = max(1, int(len(run) * (1 - DEV_SHARE)))
            fixed.update({row: place >= first_held for place, row in enumerate(run)})
    return fixed


def _choose(
    pool: Sequence[Sample],
    groups: Sequence[Hashable],
    fixed: dict[int, bool],
    random: np.random.Generator,
) -> list[bool] | None:
    """Of many random cuts, the one closest to the dev share in the live class and each species."""
    kind, kinds = codes([(sample.label, sample.species) for sample in pool])
    is_attack = np.array([label == "attack" for label, _ in kinds])
    free = np.array([row for row in range(len(pool)) if row not in fixed], dtype=np.intp)
    group = codes([groups[row] for row in free])[0]
    held = np.array([fixed.get(row, False) for row in range(len(pool))])
    totals, sizes = np.bincount(kind), np.bincount(group)
    best, least = None, np.inf
    for _ in range(_TRIES):
        order = random.permutation(sizes.size)
        count = np.searchsorted(sizes[order].cumsum(), DEV_SHARE * free.size) + random.integers(3)
        held[free] = np.isin(group, order[:count])
        share = np.bincount(kind[held], minlength=totals.size) / totals
        if all(side.size and 0 < side.mean() < 1 for side in (share[is_attack], share[~is_attack])):
            # A species wholly on one side cannot be learnt, or cannot set the threshold.
            cost = np.abs(share - DEV_SHARE).sum() + np.isin(share, (0, 1)).sum()
            if cost < least:
                best, least = held.tolist(), cost
    return best
