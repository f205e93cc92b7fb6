"""Running a model over a data set's samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from facepad.datasets import Dataset, Sample
from facepad.datasets.names import some
from facepad.evaluation import scores as column
from facepad.evaluation.score_file import free_name
from facepad.evaluation.scores import Scores
from facepad.media.discovery import is_video
from facepad.media.video import sample_frames
from facepad.model.card import Threshold
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import Result, summarise
from facepad.runtime.arrays import Box
from facepad.runtime.errors import DataError, InputError
from facepad.runtime.parallel import map_in_order
from facepad.runtime.progress import Track, untracked

UNREADABLE = "unreadable"


class Row(NamedTuple):
    """What a system made of one file, or of one frame."""

    score: float
    reason: str = ""
    frame: str = ""
    fault: str = ""


@dataclass(frozen=True)
class Scoring:
    """How samples are scored. `track` wraps the work, to show progress."""

    faces: FacePolicy = "all"
    per_frame: bool = False
    threads: int | None = None
    scheduler: str | None = None
    track: Track = untracked

    def score(
        self, model: Model, dataset: Dataset, samples: Sequence[Sample], description: str = ""
    ) -> Scores:
        """Score each sample as `Model.check` does. An undecided or unreadable one gets NaN."""
        job = partial(_score_file, model, self.faces, self.per_frame)
        tasks = ((sample.path.absolute(), sample.box_xyxy) for sample in samples)
        results = map_in_order(job, tasks, self.threads, self.scheduler)
        found = list(self.track(results, description, len(samples)))
        repeated = [sample for sample, rows in zip(samples, found, strict=True) for _ in rows]
        return as_scores(dataset, repeated, [row for rows in found for row in rows])


def at_threshold(model: Model, threshold: float) -> Model:
    """Whether a doubtful input is an attack or undecided can depend on the threshold."""
    return replace(model, thresholds={"normal": Threshold(threshold, "", "")})


def _score_file(
    model: Model, faces: FacePolicy, per_frame: bool, task: tuple[Path, Box | None]
) -> list[Row]:
    path, box = task
    try:
        if not (per_frame and is_video(path)):
            return [_row(model.check(path, box_xyxy=box, faces=faces))]
        frames = sample_frames(path, None, enough=None if box else model.enough_pixels)
        judged = (model.judge(frame.picture, box, faces) for frame in frames)
        return [
            _row(summarise(None, found, model.threshold), str(number))
            for number, found in enumerate(judged)
        ]
    except InputError as error:
        return [Row(math.nan, UNREADABLE, fault=str(error))]


def _row(result: Result, frame: str = "") -> Row:
    return Row(math.nan if result.score is None else result.score, " ".join(result.reasons), frame)


def as_scores(dataset: Dataset, samples: list[Sample], rows: list[Row]) -> Scores:
    """Each row with all that the data set knows of its sample."""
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
