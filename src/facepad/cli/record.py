"""`facepad record`."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from facepad.cli.common import LocatorOption, ModelOption, printable
from facepad.runtime.errors import InputError

_CAMERA_SECONDS = 30.0


def record(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The data set to add a clip to.")],
    label: Annotated[
        Literal["bona_fide", "attack"],
        typer.Option(help="A live person, or a photo, screen or mask."),
    ],
    source: Annotated[
        str, typer.Option(help="A camera's number, an address such as rtsp://..., or a video.")
    ] = "0",
    subject: Annotated[str, typer.Option(help="Whose face it is, live or shown.")] = "unnamed",
    species: Annotated[
        str | None, typer.Option(help="The kind of attack, such as print or phone.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=0, help="Stop after this long. [default: 30, or a video]")
    ] = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after saving this many.")] = None,
    model: ModelOption = "default",
    locator: LocatorOption = None,
) -> None:
    """Save one clip of training frames from a camera or a video.

    Keeps up to three frames a second that hold one clear face and differ from those already
    kept. Ctrl-C ends the clip and keeps it.
    """
    from facepad.datasets.sample import UNNAMED_SPECIES
    from facepad.media.video import sample_frames
    from facepad.media.video_live import live_frames
    from facepad.model.loading import load
    from facepad.training.labelled_faces import FRAMES_PER_SECOND
    from facepad.workflows.record import SKIP_ADVICE, Recorder, clip_folder

    if species is not None and label == "bona_fide":
        raise InputError("--species names a kind of attack, so it needs --label attack")
    video = Path(source) if _is_file(source) else None
    clip = clip_folder(folder, label, species or UNNAMED_SPECIES, subject, video)
    recorder = Recorder(load(model, locator=locator), clip)
    if seconds is None and not (video or frames):
        seconds = _CAMERA_SECONDS
    shots = sample_frames(video, FRAMES_PER_SECOND) if video else live_frames(source)
    try:
        for skip in recorder.record(shots, seconds, frames):
            _status(f"{recorder.saved:,} saved  {SKIP_ADVICE[skip] if skip else ''}")
    except KeyboardInterrupt:
        pass
    finally:
        _status("")
        if recorder.saved:
            print(printable(f"Saved {recorder.saved:,} frames in {clip}"))
        for reason, count in recorder.skipped.most_common():
            print(f"Skipped {count:,}: {reason} ({SKIP_ADVICE[reason]})")
    if not recorder.saved:
        raise InputError("no frame was worth saving")


def _is_file(source: str) -> bool:
    """A number is a camera even beside a file of that name, and an address is never a path."""
    return not source.isdigit() and "://" not in source and Path(source).is_file()


def _status(line: str) -> None:
    if sys.stderr.isatty():
        typer.echo(f"\r\x1b[K{line}", nl=False, err=True)
