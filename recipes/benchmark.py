"""The corpus benchmark: its files, and its way of weighing errors."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from corpus import Entry, read_corpus

FOLDS = ("A", "B", "C")
FULL_WEIGHT = 40


@dataclass(frozen=True)
class Case:
    entry: Entry
    silent_face: float

    @property
    def live(self) -> bool:
        return self.entry.label == "bona_fide"


def model_file(folder: Path, name: str, fold: str) -> Path:
    """The model that never saw `fold`. No model learns from the files outside `FOLDS`."""
    return folder / (f"{name}-without-{fold}.facepad" if fold in FOLDS else f"{name}.facepad")


def read_benchmark(lists: Path, data: Path) -> list[Case]:
    entries = {entry.path: entry for entry in read_corpus(lists, data)}
    with (lists / "benchmark.csv").open(newline="") as text:
        rows = csv.DictReader(text)
        return [Case(entries[data / row["path"]], float(row["silent_face"])) for row in rows]


def error_counts(cases: Sequence[Case], accepted: Sequence[bool]) -> dict[str, list[int]]:
    """[errors, files] for each "source label" and "source label group"."""
    counts: dict[str, list[int]] = defaultdict(lambda: [0, 0])
    for case, passed in zip(cases, accepted, strict=True):
        key = f"{case.entry.source} {case.entry.label}"
        for name in {key, f"{key} {case.entry.group}".strip()}:
            counts[name][0] += int(passed != case.live)
            counts[name][1] += 1
    return dict(sorted(counts.items()))


def rates(counts: dict[str, list[int]], sources: Sequence[str]) -> dict[str, float]:
    """Each source counts equally, or in proportion if it has fewer than 40 files of the class."""
    result = {}
    for name, label in (("BPCER", "bona_fide"), ("APCER", "attack")):
        rows = [counts[key] for source in sources if (key := f"{source} {label}") in counts]
        if rows:
            errors, files = np.array(rows).T
            result[name] = float(np.average(errors / files, weights=np.minimum(files, FULL_WEIGHT)))
    return result | ({"ACER": sum(result.values()) / 2} if len(result) == 2 else {})


def of_kind(counts: dict[str, list[int]], kind: str = "webcam") -> list[str]:
    return sorted({key.split()[0] for key in counts if key.startswith(kind)})


def webcam_rates(cases: Sequence[Case], accepted: Sequence[bool]) -> dict[str, float]:
    counts = error_counts(cases, accepted)
    return rates(counts, of_kind(counts))


def webcam_acer_interval(counts: dict[str, list[int]]) -> list[float]:
    """The central 95% of the webcam ACER when the sources are resampled."""
    sources, rng = of_kind(counts), np.random.default_rng(0)
    draws = [rates(counts, rng.choice(sources, len(sources)).tolist())["ACER"] for _ in range(2000)]
    return [float(end) for end in np.percentile(draws, [2.5, 97.5])]
