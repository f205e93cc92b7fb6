"""`facepad reproduce`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facepad.cli import paper_options as paper
from facepad.cli.common import (
    Device,
    DeviceOption,
    ForceOption,
    SchedulerOption,
    ThreadsOption,
    printable,
    track,
)
from facepad.cli.data_options import LayoutOption, NewLocatorOption, ProtocolOption, SeedOption
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require


class Paper(StrEnum):
    hybrid = "hybrid"
    vote = "vote"


def reproduce(
    method: Annotated[Paper, typer.Argument(help="hybrid (2018) or vote (2019).")],
    data: Annotated[Path, typer.Argument(help="A folder or a CSV manifest.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the report.")],
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    locator: NewLocatorOption = None,
    landmarks: paper.LandmarksOption = None,
    backbone: Annotated[
        str | None,
        typer.Option(help="A timm model's name or folder. [default: VGG-19, VGG-16]"),
    ] = None,
    size: Annotated[
        int | None, typer.Option(min=28, max=1024, help="The side of the network's input.")
    ] = None,
    context: paper.ContextOption = None,
    epochs: paper.EpochsOption = None,
    augment: paper.AugmentOption = None,
    layer_decay: paper.LayerDecayOption = None,
    quick: paper.QuickOption = False,
    quick_steps: paper.QuickStepsOption = None,
    frames: Annotated[
        int | None, typer.Option(min=1, help="hybrid: the most frames to take from one video.")
    ] = None,
    repeats: Annotated[
        int | None, typer.Option(min=1, max=100, help="vote: random splits. [default: 3]")
    ] = None,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the face features here, for later runs to reuse."),
    ] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.auto,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
) -> None:
    """Measure a paper's method on a data set, and write its tables and DET curves.

    An interrupted run resumes where it stopped. The full schedules take days without a GPU.
    """
    if repeats if method is Paper.hybrid else frames:
        raise InputError("--frames is an option of hybrid alone, and --repeats of vote alone")
    require("train")
    from facepad.datasets import read_dataset

    dataset, finder = read_dataset(data, layout, protocol), paper.make_finder(locator, landmarks)

    from facepad.runtime.report_folder import ReportFolder
    from facepad.training.papers.cache import Work
    from facepad.training.papers.settings import Options
    from facepad.workflows.reproduce import hybrid, report, vote
    from facepad.workflows.reproduce.cache import cache_folder

    names = [report.MARKDOWN, report.JSON, *hybrid.PLOTS, *vote.PLOTS.values()]
    folder = ReportFolder(out, lambda name: name.lower() in names, force)
    folder.prepare([data, *(sample.path for sample in dataset.samples)])
    options = Options(
        backbone, epochs, augment, size, context, layer_decay, frames, quick, quick_steps, seed
    )
    with cache_folder(cache, out, method.value) as kept:
        work = Work(kept, device.value, threads, track, scheduler)
        if method is Paper.hybrid:
            result = hybrid.reproduce_hybrid(dataset, finder, options, work)
        else:
            result = vote.reproduce_vote(dataset, finder, options, work, repeats or 3)
        result.write(folder)
    print(result.tables[0].markdown(), end="\n\n")
    print(printable(f"Wrote {out / report.MARKDOWN}"))
