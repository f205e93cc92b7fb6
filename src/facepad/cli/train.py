"""`facepad train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from facepad.cli.common import ForceOption, printable, track
from facepad.cli.data_options import LayoutOption, ProtocolOption, print_notes
from facepad.cli.method_options import MethodOptions
from facepad.methods import all_methods
from facepad.runtime.files import prepare_outputs, refuse_overwrite

OPTIONS = MethodOptions(all_methods(), "train")
Name = StrEnum("Name", list(OPTIONS.methods))  # type: ignore[misc]
_USUAL = next(iter(Name))


@OPTIONS.added_to
def train(
    data: Annotated[Path, typer.Argument(help="A folder or a CSV manifest.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    method: Annotated[Name, typer.Option(help="What to train.")] = _USUAL,
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    force: ForceOption = False,
    **options: Any,
) -> None:
    """Adapt a model to your camera, or train a new one, on labelled pictures or videos."""
    from facepad.datasets import read_dataset

    chosen, given = OPTIONS.methods[method], OPTIONS.given(method, options)
    told: list[str] = []
    settings = chosen.Settings(
        **given, name=out.stem, scratch=out.parent, track=track, tell=told.append
    )
    dataset = read_dataset(data, layout, protocol)
    inputs = [data, Path(settings.model or data), *(sample.path for sample in dataset.samples)]
    prepare_outputs(out.parent, [out], inputs)
    refuse_overwrite(out, force)

    print_notes(dataset.notes)
    chosen.fit(dataset, settings).save(out)
    for line in (*told, f"Saved {out}"):
        print(printable(line))
