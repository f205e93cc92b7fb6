"""A file of JSON lines that a batch appends to, and that an interrupted batch continues."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from facepad.runtime.errors import InputError
from facepad.runtime.files import atomic_write
from facepad.runtime.locking import open_exclusively


@contextmanager
def open_journal(
    path: Path, settings: str, sources: Iterable[str], resume: bool
) -> Iterator[tuple[Callable[[str], None], Counter[str]]]:
    """Start `path` anew or, with `resume`, keep its whole lines if they are this run's first.

    Yields a function that adds a line, and the counts of the verdicts kept. `settings` stands
    for the model and options, and is kept beside the file. A second run on `path` is refused.
    """
    beside = path.with_name(f"{path.name}.settings")
    earlier: Counter[str] = Counter()
    end = 0
    with open_exclusively(path) as file:
        if resume and path.stat().st_size:
            if not beside.exists() or beside.read_text() != settings:
                raise InputError(f"cannot resume {path}: it was made with another model or options")
            earlier, end = _read_finished(path, iter(sources))
        file.truncate(end)
        with atomic_write(beside) as note:
            note.write(settings.encode())

        def add(line: str) -> None:
            file.write(f"{line}\n".encode())
            file.flush()

        yield add, earlier


def _read_finished(path: Path, sources: Iterator[str]) -> tuple[Counter[str], int]:
    verdicts: Counter[str] = Counter()
    end = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.endswith(b"\n"):  # Cut short by the crash.
                break
            try:
                row = json.loads(line)
                source, verdict = row["source"], str(row["verdict"])
            except (ValueError, KeyError, TypeError) as error:
                raise InputError(f"cannot resume {path}: line {number} is damaged") from error
            if source != next(sources, None):
                raise InputError(
                    f"cannot resume {path}: the inputs have changed; line {number} is for {source}"
                )
            verdicts[verdict] += 1
            end += len(line)
    return verdicts, end
