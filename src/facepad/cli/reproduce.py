"""`facepad reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from facepad.cli.common import ForceOption, printable, track
from facepad.cli.data_options import LayoutOption, ProtocolOption
from facepad.cli.method_options import MethodOptions
from facepad.methods import all_papers
from facepad.runtime.extras import require

_PAPERS = all_papers()
_OPTIONS = MethodOptions(_PAPERS, "reproduce")
Name = StrEnum("Name", list(_PAPERS))  # type: ignore[misc]


@_OPTIONS.added_to
def reproduce(
    method: Annotated[Name, typer.Argument(help="The paper's method.")],
    data: Annotated[Path, typer.Argument(help="A folder or a CSV manifest.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the face features here, for later runs to reuse."),
    ] = None,
    force: ForceOption = False,
    **options: Any,
) -> None:
    """Measure a paper's method on a data set, and write its tables and DET curves.

    An interrupted run resumes where it stopped. The full schedules take days without a GPU.
    """
    paper, given = _PAPERS[method], _OPTIONS.given(method, options)
    require("train")
    from facepad.datasets import read_dataset
    from facepad.methods.papers.report import MARKDOWN, is_report_file
    from facepad.runtime.report_folder import ReportFolder
    from facepad.workflows.reproduce import cache_folder

    dataset, folder = read_dataset(data, layout, protocol), ReportFolder(out, is_report_file, force)
    folder.prepare([data, *(sample.path for sample in dataset.samples)])
    with cache_folder(cache, out, method) as kept:
        given |= {"checkpoints": kept, "scratch": kept, "track": track}
        report = paper.reproduce(dataset, paper.Settings(**given))
        report.write(folder)
    print(report.tables[0].markdown(), end="\n\n")
    print(printable(f"Wrote {out / MARKDOWN}"))
