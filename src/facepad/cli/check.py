"""`facepad check`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import (
    Faces,
    FacesOption,
    LocatorOption,
    ModelOption,
    Strictness,
    StrictnessOption,
    printable,
    track,
)
from facepad.runtime.errors import InputError

if TYPE_CHECKING:
    from facepad.workflows.batch import Outcome

_EXIT_STATUS = {"bona_fide": 0, "attack": 1, "undecided": 1, "error": 2}
_COLOURS = {"bona_fide": "green", "attack": "red", "undecided": "yellow", "error": "magenta"}


def check(
    paths: Annotated[list[str], typer.Argument(help="Pictures, videos and folders.")],
    model: ModelOption = "default",
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per input.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write copies with boxes and verdicts.")
    ] = None,
    faces: FacesOption = Faces.all,
    strictness: StrictnessOption = Strictness.normal,
    box: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Judge only the face in this box.")
    ] = None,
    locator: LocatorOption = None,
    threads: Annotated[int | None, typer.Option(min=1, help="[default: all cores]")] = None,
) -> None:
    """Judge pictures, videos and folders.

    Exits with 0 if every input is bona fide, 1 if any is not, and 2 on any error.
    """
    from facepad.faces.finding import parse_box
    from facepad.media.discovery import find_media
    from facepad.model.loading import load
    from facepad.workflows.batch import CheckJob, check_files

    job = CheckJob(
        load(model, locator=locator), faces.value, strictness.value, parse_box(box) if box else None
    )
    total = sum(1 for _ in find_media(paths))
    if not total:
        raise InputError(f"no pictures or videos were found in {', '.join(paths)}")
    outcomes = check_files(job, paths, annotate, threads)
    counts = dict.fromkeys(_EXIT_STATUS, 0)
    if not as_json:
        print(f"{'VERDICT':<11}{'SCORE':<7}{'FACES':<7}FILE")
    for outcome in track(outcomes, "Checking", total):
        counts[outcome.verdict] += 1
        typer.echo(json.dumps(outcome.to_dict()) if as_json else _row(outcome))
    if not as_json and total > 1:
        print("\n" + ", ".join(f"{count} {name}" for name, count in counts.items() if count))
    raise typer.Exit(max(_EXIT_STATUS[name] for name, count in counts.items() if count))


def _row(outcome: "Outcome") -> str:
    from facepad.model.results import ADVICE, Result

    score = faces = "-"
    if isinstance(outcome, Result):
        score = "-" if outcome.score is None else f"{outcome.score:.3f}"
        faces = str(len(outcome.faces))
        remark = "; ".join(f"{reason}: {ADVICE[reason]}" for reason in outcome.reasons)
    else:
        remark = outcome.message
    verdict = typer.style(f"{outcome.verdict:<11}", fg=_COLOURS[outcome.verdict])
    details = f"{outcome.source}  ({remark})" if remark else str(outcome.source)
    return f"{verdict}{score:<7}{faces:<7}{printable(details)}"
