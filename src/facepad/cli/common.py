"""Options and output that several commands share."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Annotated, Literal, TypeVar

import typer

T = TypeVar("T")
_QUIET_SECONDS = 1.0
_COLOURS = {"bona_fide": "green", "attack": "red", "undecided": "yellow", "error": "magenta"}

ModelOption = Annotated[str, typer.Option(help="default, fast, or a model file.")]
LocatorOption = Annotated[
    str | None, typer.Option(help="Find faces with YuNet: its ONNX file, or yunet to download it.")
]
FacesOption = Annotated[
    Literal["all", "largest"], typer.Option(help="Judge every face, or only the largest.")
]
StrictnessOption = Annotated[
    Literal["low", "normal", "high"],
    typer.Option(help="Higher stops more attacks and rejects more live faces."),
]
DeviceOption = Annotated[
    Literal["auto", "cpu", "cuda"], typer.Option(help="Where the networks run.")
]
SchedulerOption = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler's workers.")
]
ThreadsOption = Annotated[int | None, typer.Option(min=1, help="[default: all cores]")]
ForceOption = Annotated[bool, typer.Option("--force", help="Replace an existing output file.")]


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Pass `items` through, with a progress bar on a terminal once they have taken a second."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    remaining, started, done = iter(items), time.monotonic(), 0
    for item in remaining:
        yield item
        done += 1
        if time.monotonic() - started > _QUIET_SECONDS and sys.stderr.isatty():
            break
    else:
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    ) as progress:
        task = progress.add_task(escape(description), total=total, completed=done)
        for item in remaining:
            yield item
            progress.advance(task)


def printable(text: str) -> str:
    """Users' text with control characters escaped, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def verdict_cell(verdict: str) -> str:
    """A verdict in its colour, padded to the width of a table's column."""
    return typer.style(f"{verdict:<11}", fg=_COLOURS[verdict])
