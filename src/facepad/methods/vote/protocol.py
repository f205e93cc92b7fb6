"""The 2019 paper's protocol: its number of frames, and random 60/40 splits by person."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, cycle, islice, zip_longest
from typing import TypeVar

import numpy as np

from facepad.datasets import Dataset, Sample, Split, with_dev_split
from facepad.media.discovery import is_video
from facepad.runtime.errors import DataError

T = TypeVar("T")
LIVE, PRINT, VIDEO = "live", "print", "video"
FRAMES = {LIVE: 750, PRINT: 750, VIDEO: 1000}
TRAIN_SHARE = 0.6
_PRINTED = re.compile(r"print|paper|poster|warped|^cut\b|^a4$|^photos?$", re.IGNORECASE)
_TRIES = 200


def kind_of(sample: Sample) -> str:
    """Live, or one of the paper's two attacks. Whatever is not on paper counts as video."""
    if sample.label == "bona_fide":
        return LIVE
    return PRINT if _PRINTED.search(sample.species) else VIDEO


def _is_drawn(sample: Sample, dataset: Dataset) -> bool:
    """Replay-Attack's own `print` and `video` protocols both leave out photos on a screen."""
    is_shown = kind_of(sample) == VIDEO and sample.columns.get("medium") == "photo"
    return not (is_shown and dataset.name.startswith("replay-attack"))


def unit_of(dataset: Dataset) -> str:
    """What the splits keep apart."""
    for unit in ("subject", "source"):
        if all(getattr(sample, unit) for sample in dataset.samples):
            return unit
    raise DataError(
        f"the protocol splits people or cameras, and {dataset.name} does not name them; "
        "use a manifest with a subject or a source in every row"
    )


def draw(dataset: Dataset, seed: int) -> dict[Sample, int]:
    """How many frames to take from which files: `FRAMES` in all, shared evenly among people."""
    unit, random = unit_of(dataset), np.random.default_rng(seed)
    drawn: Counter[Sample] = Counter()
    for kind, wanted in FRAMES.items():
        people: dict[str, list[Sample]] = defaultdict(list)
        for at in random.permutation(len(dataset.samples)):
            if kind_of(sample := dataset.samples[at]) == kind and _is_drawn(sample, dataset):
                people[getattr(sample, unit)].append(sample)
        # A picture is drawn once, and a video again and again.
        turns = [
            [*files, *islice(cycle(f for f in files if is_video(f.path)), wanted)]
            for files in people.values()
        ]
        drawn.update(_in_turn(turns)[:wanted])
    return {sample: drawn[sample] for sample in dataset.samples if sample in drawn}


def _in_turn(queues: Sequence[Sequence[T]]) -> list[T]:
    return [item for item in chain.from_iterable(zip_longest(*queues)) if item is not None]


def random_splits(
    dataset: Dataset, samples: Sequence[Sample], repeats: int, seed: int
) -> list[dict[Sample, Split]]:
    """Put 60% of the people in train and 40% in test, and set a part of train aside as dev."""
    unit, random = unit_of(dataset), np.random.default_rng(seed)
    people = sorted({getattr(sample, unit) for sample in samples})
    kinds = set(map(kind_of, samples))
    splits: list[dict[Sample, Split]] = []
    for _ in range(_TRIES):
        chosen = set(random.permutation(people)[: round(TRAIN_SHARE * len(people))])
        marked = [
            replace(s, split="train" if getattr(s, unit) in chosen else "test") for s in samples
        ]
        sides = {(sample.split, kind_of(sample)) for sample in marked}
        if len(sides) < 2 * len(kinds) or len(chosen) < 2:
            continue
        cut = with_dev_split(replace(dataset, samples=marked), seed + len(splits)).samples
        splits.append({sample: copy.split for sample, copy in zip(samples, cut, strict=True)})
        if len(splits) == repeats:
            return splits
    raise DataError(
        f"{dataset.name} has too few {unit}s ({len(people)}) to put live faces and each kind of "
        "attack on both sides of a 60/40 split"
    )
