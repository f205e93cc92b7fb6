"""Options of the commands that read a data set or fix a threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import printable
from facepad.runtime.errors import InputError

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.evaluation import Target

LayoutOption = Annotated[
    str | None,
    typer.Option(help="folders, manifest, nuaa, casia-fasd, ... [default: recognised]"),
]
ProtocolOption = Annotated[str | None, typer.Option(help="One of a public data set's protocols.")]
PerFrameOption = Annotated[
    bool, typer.Option("--per-frame", help="Score each frame of a video, not the clip.")
]
TargetApcerOption = Annotated[
    str | None,
    typer.Option(
        metavar="RATE", help="Accept at most this share of any attack species: 1% or 0.01."
    ),
]
TargetBpcerOption = Annotated[
    str | None, typer.Option(metavar="RATE", help="Reject at most this share of live faces.")
]
TargetEerOption = Annotated[
    bool, typer.Option("--target-eer", help="Make the two error rates equal.")
]


def chosen_target(apcer: str | None, bpcer: str | None, eer: bool) -> "Target | None":
    """The target that the three options name, if any."""
    from facepad.evaluation import Target

    if (apcer is not None) + (bpcer is not None) + eer > 1:
        raise InputError("choose one of --target-apcer, --target-bpcer and --target-eer")
    if apcer is not None:
        return Target("apcer", _rate(apcer))
    if bpcer is not None:
        return Target("bpcer", _rate(bpcer))
    return Target() if eer else None


def _rate(text: str) -> float:
    """A bare 0.5 or 1 is more likely a percentage than a wish to let that much through."""
    number, is_percent = text.strip().removesuffix("%").strip(), "%" in text
    try:
        rate = float(f"{number}e-2" if is_percent else number)
    except ValueError:
        rate = -1
    if not 0 <= rate < (1 if is_percent else 0.5):
        raise InputError(
            f"a target is a percentage (1%) or a fraction below 0.5 (0.01), not {text!r}"
        )
    return rate


def read_datasets(paths: list[Path], layout: str | None, protocol: str | None) -> list["Dataset"]:
    """Each data set once, under a name that no other has."""
    from facepad.datasets import read_dataset

    paths = list({path.resolve(): path for path in paths}.values())
    read = [read_dataset(path, layout, protocol) for path in paths]
    names = distinct_names([dataset.name for dataset in read], paths)
    return [replace(dataset, name=name) for name, dataset in zip(names, read, strict=True)]


def distinct_names(names: list[str], paths: Sequence[str | Path]) -> list[str]:
    """Each short name, or the whole path where two share one."""
    return [n if names.count(n) == 1 else str(p) for n, p in zip(names, paths, strict=True)]


def print_notes(notes: Iterable[str]) -> None:
    """Show what the user should know about the data."""
    for note in notes:
        print(printable(f"Note: {note}"))
