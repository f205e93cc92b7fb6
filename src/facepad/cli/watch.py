"""`facepad watch`."""

import json
import shutil
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import (
    FacesOption,
    LocatorOption,
    ModelOption,
    StrictnessOption,
    verdict_cell,
)

if TYPE_CHECKING:
    from facepad.model.results import Result

_CLEAR_LINE = "\r\x1b[K"


def watch(
    source: Annotated[
        str, typer.Argument(help="A camera's number, an address such as rtsp://..., or a file.")
    ] = "0",
    model: ModelOption = "default",
    as_json: Annotated[bool, typer.Option("--json", help="One JSON line per frame.")] = False,
    faces: FacesOption = "all",
    strictness: StrictnessOption = "normal",
    window: Annotated[int, typer.Option(min=1, help="Frames that the verdict rests on.")] = 5,
    locator: LocatorOption = None,
) -> None:
    """Show live verdicts from a camera, a stream or a file.

    Prints a line whenever the verdict changes, and drops frames sooner than fall behind.
    """
    from facepad.media.video_live import live_frames
    from facepad.model.loading import load

    loaded = load(model, locator=locator)
    loaded.warm_up()
    stream = loaded.stream(faces=faces, strictness=strictness, window=window)
    on_terminal, shown = sys.stdout.isatty() and not as_json, None
    try:
        for frame in live_frames(source, loaded.enough_pixels):
            result = stream.update(frame.picture, time=frame.time)
            if as_json:
                typer.echo(json.dumps({"time": round(frame.time, 3)} | result.to_dict()))
                continue
            if on_terminal:
                typer.echo(_CLEAR_LINE, nl=False)
            if shown != (shown := (result.verdict, result.reasons)):
                typer.echo(_line(f"{frame.time:.1f}s", result))
            if on_terminal:  # A line that wrapped could not be cleared.
                typer.echo(_line("now", result, shutil.get_terminal_size().columns), nl=False)
    finally:
        if on_terminal:
            typer.echo(_CLEAR_LINE, nl=False)


def _line(when: str, result: "Result", columns: int = 999) -> str:
    from facepad.model.results import ADVICE

    advice = "; ".join(ADVICE[reason] for reason in result.reasons)
    detail = advice if result.score is None else f"{result.score:.3f}"
    return f"{when:>8}  {verdict_cell(result.verdict)}{detail[: max(columns - 22, 0)]}"
