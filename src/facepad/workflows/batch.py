"""Checking many files, where one bad file must not stop the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat
from pathlib import Path

from facepad.faces.finding import BoxLike
from facepad.model.archive import model_digest
from facepad.model.card import Strictness
from facepad.model.pipeline import FacePolicy, Model
from facepad.model.results import Failure, Result
from facepad.runtime.errors import InputError
from facepad.runtime.parallel import map_in_order
from facepad.workflows.annotate import annotate, output_stems

Outcome = Result | Failure


@dataclass(frozen=True)
class CheckJob:
    """A model with its options. A file's own faults give a `Failure`."""

    model: Model
    faces: FacePolicy = "all"
    strictness: Strictness = "normal"
    box_xyxy: BoxLike | None = None
    folder: Path = field(default_factory=Path.cwd)
    """What relative paths start from, also on a worker that runs elsewhere."""

    def __post_init__(self) -> None:
        self.model.threshold_for(self.strictness)

    @property
    def settings(self) -> str:
        """Text that differs between two jobs if their results can."""
        return f"{model_digest(self.model)} {self.faces} {self.strictness} {self.box_xyxy}\n"

    def __call__(self, task: tuple[str, Path | None]) -> Outcome:
        """Check a file and, if a stem is given with it, write its annotated copy there."""
        source, annotated_stem = task
        path = str(self.folder / source)
        try:
            result = self.model.check(
                path, box_xyxy=self.box_xyxy, faces=self.faces, strictness=self.strictness
            )
            if annotated_stem:
                annotate(path, result, self.folder / annotated_stem)
        except InputError as error:
            return Failure.of(source, error)
        return replace(result, source=source)


def check_files(
    job: CheckJob,
    files: Iterable[str],
    annotated: Path | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Outcome]:
    """Check files in order, and write copies with boxes to the folder `annotated`."""
    stems: Iterable[Path | None] = repeat(None)
    if annotated:
        files = list(files)  # Listed first, since the copies may land among them.
        stems = output_stems(files, annotated)
    return map_in_order(job, zip(files, stems, strict=False), threads, scheduler)
