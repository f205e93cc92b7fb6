"""`facepad check`."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import (
    DeviceOption,
    FacesOption,
    ForceOption,
    LocatorOption,
    ModelOption,
    SchedulerOption,
    StrictnessOption,
    ThreadsOption,
    printable,
    track,
    verdict_cell,
)
from facepad.runtime.errors import InputError
from facepad.runtime.files import prepare_outputs, refuse_overwrite

if TYPE_CHECKING:
    from facepad.workflows.batch import Outcome

_EXIT_STATUS = {"bona_fide": 0, "attack": 1, "undecided": 1, "error": 2}


def check(
    paths: Annotated[list[str], typer.Argument(help="Pictures, videos and folders.")],
    model: ModelOption = "default",
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per input.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write copies with boxes and verdicts.")
    ] = None,
    faces: FacesOption = "all",
    strictness: StrictnessOption = "normal",
    box: Annotated[
        str | None, typer.Option(metavar="L,T,R,B", help="Judge only the face in this box.")
    ] = None,
    locator: LocatorOption = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the JSON lines to this file.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Continue --output from where it stopped.")
    ] = False,
    force: ForceOption = False,
    threads: ThreadsOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
) -> None:
    """Judge pictures, videos and folders.

    Exits with 0 if every input is bona fide, 1 if any is not, and 2 on any error.
    """
    from facepad.faces.finding import parse_box
    from facepad.media.discovery import find_media, is_video
    from facepad.model.loading import load
    from facepad.workflows.batch import CheckJob, check_files
    from facepad.workflows.journal import open_journal

    is_one_file = len(paths) == 1 and os.path.isfile(paths[0])  # noqa: PTH113
    is_brief = is_one_file and not is_video(paths[0])
    loaded = load(model, locator=locator, device=device, lazy=is_brief)
    job = CheckJob(loaded, faces, strictness, None if box is None else parse_box(box))
    total = sum(1 for _ in find_media(paths))
    if not total:
        raise InputError(f"no pictures or videos were found in {', '.join(paths)}")
    if resume and not output:
        raise InputError("--resume continues a file; name it with --output")

    counts: Counter[str] = Counter()
    with ExitStack() as stack:
        write: Callable[[str], None] = typer.echo
        if output:
            prepare_outputs(output.parent, [output], map(Path, chain([model], find_media(paths))))
            refuse_overwrite(output, force or resume)
            journal = open_journal(output, job.settings, find_media(paths), resume)
            write, counts = stack.enter_context(journal)
        elif not as_json:
            write(f"{'VERDICT':<11}{'SCORE':<7}{'FACES':<7}FILE")
        files = islice(find_media(paths), counts.total(), None)
        outcomes = check_files(job, files, annotate, 1 if total == 1 else threads, scheduler)
        for outcome in track(outcomes, "Checking", total - counts.total()):
            counts[outcome.verdict] += 1
            write(json.dumps(outcome.to_dict()) if as_json or output else _row(outcome))
    if not as_json and (total > 1 or output):
        print("\n" + ", ".join(f"{counts[name]} {name}" for name in _EXIT_STATUS if counts[name]))
    raise typer.Exit(max(_EXIT_STATUS.get(name, 2) for name in counts))


def _row(outcome: "Outcome") -> str:
    from facepad.model.results import ADVICE, Result

    score = faces = "-"
    if isinstance(outcome, Result):
        score = "-" if outcome.score is None else f"{outcome.score:.3f}"
        faces = str(len(outcome.faces))
        remark = "; ".join(f"{reason}: {ADVICE[reason]}" for reason in outcome.reasons)
    else:
        remark = outcome.message
    details = f"{outcome.source}  ({remark})" if remark else str(outcome.source)
    return f"{verdict_cell(outcome.verdict)}{score:<7}{faces:<7}{printable(details)}"
