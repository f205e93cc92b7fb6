"""Checking many files, where one bad file must not stop the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

from facepad.faces.finding import BoxLike
from facepad.media.discovery import find_media
from facepad.model.card import Strictness
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import Result
from facepad.runtime.errors import InputError
from facepad.runtime.parallel import map_in_order
from facepad.workflows.annotate import annotate, output_stems


@dataclass(frozen=True)
class Failure:
    """A file that could not be checked. Like any result but `bona_fide`, it is false."""

    source: str
    message: str
    verdict: Literal["error"] = "error"

    def __bool__(self) -> bool:
        return False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"score": None, "reasons": [], "faces": []}


Outcome = Result | Failure


@dataclass(frozen=True)
class CheckJob:
    """A model with its options. Calling it on a path never raises for that file's faults."""

    model: Model
    faces: FacePolicy = "all"
    strictness: Strictness = "normal"
    box_xyxy: BoxLike | None = None

    def __post_init__(self) -> None:
        self.model.threshold_for(self.strictness)

    def __call__(self, path: str, annotated_stem: Path | None = None) -> Outcome:
        try:
            result = self.model.check(
                path, box_xyxy=self.box_xyxy, faces=self.faces, strictness=self.strictness
            )
            if annotated_stem:
                annotate(path, result, annotated_stem)
        except InputError as error:
            return Failure(path, str(error))
        return result


def check_files(
    job: CheckJob, paths: Sequence[str], annotated: Path | None = None, threads: int | None = None
) -> Iterator[Outcome]:
    """Check files and folders in order, and write copies with boxes to the folder `annotated`."""
    if annotated is None:
        return map_in_order(job, find_media(paths), threads)
    files = list(find_media(paths))  # Listed first, since the copies may land among them.
    pairs = zip(files, output_stems(files, annotated), strict=True)
    return map_in_order(lambda pair: job(*pair), pairs, threads)
