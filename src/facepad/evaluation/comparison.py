"""Paired differences between systems that scored the same files."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr

from facepad.evaluation.scores import FRAME, SPECIES, Run, Scores
from facepad.evaluation.summary import Summary, by_class, groups_of, summarise
from facepad.metrics import Intervals, difference_intervals, resample
from facepad.metrics.resampling import Resampled

FIGURES = ("apcer_max", "bpcer", "acer", "hter", "eer", "auc")


@dataclass(frozen=True)
class Difference:
    """The figures of `system` less those of `baseline`."""

    dataset: str
    system: str
    baseline: str
    figures: dict[str, float]
    intervals: Intervals
    resampled: str
    better: int
    worse: int
    """In how many of the resampled groups `system` has a lower HTER, and a higher one."""
    p_value: float
    """The two-sided sign test of those two counts."""


@dataclass(frozen=True)
class Section:
    """Every system on one data set."""

    dataset: str
    runs: list[Run]
    summaries: list[Summary]
    differences: list[Difference]


def sections(runs: Sequence[Run]) -> list[Section]:
    """Each system is compared with the first one that scored the same files."""
    return [
        _section(name, [run for run in runs if run.dataset == name])
        for name in dict.fromkeys(run.dataset for run in runs)
    ]


def _section(dataset: str, runs: list[Run]) -> Section:
    summaries, differences = [summarise(run) for run in runs], []
    baselines: dict[int, _Baseline] = {}
    for at, run in enumerate(runs):
        first = next((n for n in range(at) if _same_files(runs[n].scores, run.scores)), None)
        if first is not None:
            baselines[first] = baselines.get(first) or _Baseline(runs[first], summaries[first])
            differences.append(baselines[first].difference(run, summaries[at]))
        elif at:
            notes = [*summaries[at].notes, _unpaired(run, runs[0])]
            summaries[at] = replace(summaries[at], notes=notes)
    return Section(dataset, runs, summaries, differences)


def _same_files(one: Scores, other: Scores) -> bool:
    return (
        np.array_equal(one.is_live, other.is_live)
        and all(one.files)
        and one.files == other.files
        and all(one.text(name) == other.text(name) for name in (FRAME, SPECIES))
    )


def _unpaired(run: Run, first: Run) -> str:
    names, others = set(run.scores.files), set(first.scores.files)
    if "" in names | others:
        return f"Without a file name on every row, it cannot be paired with {first.system}."
    return (
        f"Its presentations are not those of {first.system} (names in common: "
        f"{len(names & others):,} of {len(names | others):,}), so their figures do not compare."
    )


class _Baseline:
    def __init__(self, run: Run, summary: Summary) -> None:
        self._run, self._summary = run, summary
        self._group = groups_of(run.scores)[1]
        self._drawn = self._resampled(run)

    def difference(self, run: Run, summary: Summary) -> Difference:
        gap = self._hter_by_group(run) - self._hter_by_group(self._run)
        better, worse = int((gap < 0).sum()), int((gap > 0).sum())
        return Difference(
            dataset=run.dataset,
            system=run.system,
            baseline=self._run.system,
            figures={n: getattr(summary, n) - getattr(self._summary, n) for n in FIGURES},
            intervals=difference_intervals(self._resampled(run), self._drawn),
            resampled=self._summary.resampled,
            better=better,
            worse=worse,
            p_value=min(2 * float(bdtr(min(better, worse), better + worse, 0.5)), 1.0),
        )

    def _resampled(self, run: Run) -> Resampled:
        scores = run.scores
        return resample(scores.live, scores.attacks, run.threshold, *by_class(scores, self._group))

    def _hter_by_group(self, run: Run) -> NDArray[np.float64]:
        """Each group's part in the HTER, times a whole number so that ties are exact."""
        live = run.scores.is_live
        wrong = run.scores.accepted(run.threshold) != live
        weight = wrong * np.where(live, (~live).sum(), live.sum())
        return np.bincount(self._group, weight).astype(np.float64)
