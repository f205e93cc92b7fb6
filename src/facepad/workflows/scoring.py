"""Running a model over a data set's samples, to scores that hold at any threshold."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from facepad.datasets import Dataset, Sample
from facepad.datasets.names import some
from facepad.evaluation import scores as column
from facepad.evaluation.score_file import free_name
from facepad.evaluation.scores import Scores
from facepad.model.card import Threshold
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import Result
from facepad.runtime.errors import DataError, InputError
from facepad.runtime.parallel import map_in_order

UNREADABLE = "unreadable"


class _Row(NamedTuple):
    sample: Sample
    score: float
    reason: str = ""
    frame: str = ""
    fault: str = ""


def _quiet(items: Iterable[Any], description: str, total: int) -> Iterator[Any]:
    return iter(items)


@dataclass(frozen=True)
class Scoring:
    """How samples are scored. `track` wraps the work, to show progress."""

    faces: FacePolicy = "all"
    per_frame: bool = False
    threads: int | None = None
    track: Callable[[Iterable[Any], str, int], Iterator[Any]] = _quiet

    def score(
        self, model: Model, dataset: Dataset, samples: Sequence[Sample], description: str = ""
    ) -> Scores:
        """A score reaches a threshold exactly when the model, given it, would say `bona_fide`."""
        # Under a threshold that nothing reaches, even a poor second face keeps its score.
        strict = replace(model, thresholds={"normal": Threshold(2, "", "")})
        results = map_in_order(partial(self._rows, strict), samples, self.threads)
        rows = [row for found in self.track(results, description, len(samples)) for row in found]
        return _as_scores(dataset, rows)

    def _rows(self, model: Model, sample: Sample) -> list[_Row]:
        try:
            result = model.check(sample.path, box_xyxy=sample.box_xyxy, faces=self.faces)
            return [_row(sample, result)]
        except InputError as error:
            return [_Row(sample, math.nan, UNREADABLE, fault=str(error))]


def _row(sample: Sample, result: Result, frame: str = "") -> _Row:
    """An undecided main face is no response, whatever a second face scored."""
    reasons = result.reasons or (result.faces[0].reasons if result.faces else ())
    score = math.nan if reasons or result.score is None else result.score
    return _Row(sample, score, " ".join(reasons), frame)


def _as_scores(dataset: Dataset, rows: list[_Row]) -> Scores:
    samples = [row.sample for row in rows]
    keys = [dataset.key(sample) for sample in samples]
    faults = [f"{key} ({row.fault})" for key, row in zip(keys, rows, strict=True) if row.fault]
    if len(faults) == len(rows):
        raise DataError(f"no file of {dataset.name} could be checked: {some(faults)}")
    columns = {
        column.SUBJECT: [sample.subject for sample in samples],
        column.KEY: keys,
        column.SPECIES: [sample.species for sample in samples],
        column.VIDEO: [key if row.frame else "" for key, row in zip(keys, rows, strict=True)],
        column.FRAME: [row.frame for row in rows],
        column.SOURCE: [sample.source for sample in samples],
        column.CLIP: [sample.clip for sample in samples],
        column.REASON: [row.reason for row in rows],
    }
    for name in dict.fromkeys(name for sample in samples for name in sample.columns):
        columns[free_name(name)] = [sample.columns.get(name, "") for sample in samples]
    note = f"Files that could not be checked, and count as no response ({len(faults):,}): "
    return Scores(
        np.array([sample.label == "bona_fide" for sample in samples]),
        np.array([row.score for row in rows]),
        columns,
        notes=[f"{note}{some(faults)}."] if faults else [],
    )
