"""`facepad train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from facepad.cli import adapt
from facepad.cli import paper_options as paper
from facepad.cli.common import Device, DeviceOption, ForceOption, printable, track
from facepad.cli.data_options import (
    LayoutOption,
    NewLocatorOption,
    ProtocolOption,
    SeedOption,
    print_notes,
)
from facepad.runtime.extras import require
from facepad.runtime.files import prepare_outputs, refuse_overwrite


class Method(StrEnum):
    adapt = "adapt"
    finetune = "finetune"
    hybrid = "hybrid"
    vote = "vote"


def train(
    data: Annotated[Path, typer.Argument(help="A folder or a CSV manifest.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    method: Annotated[Method, typer.Option(help="What to train.")] = Method.adapt,
    base: Annotated[
        str | None,
        typer.Option("--model", help="adapt: the base; default, fast, or a model file."),
    ] = None,
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    locator: NewLocatorOption = None,
    backbone: Annotated[
        str | None, typer.Option(help="A timm model's name, or a folder that holds one.")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="finetune: batches of 32.")] = None,
    size: Annotated[
        int | None, typer.Option(min=28, max=1024, help="The network's input, in pixels a side.")
    ] = None,
    landmarks: paper.LandmarksOption = None,
    context: paper.ContextOption = None,
    epochs: paper.EpochsOption = None,
    augment: paper.AugmentOption = None,
    layer_decay: paper.LayerDecayOption = None,
    frames: paper.FramesOption = None,
    quick: paper.QuickOption = False,
    quick_steps: paper.QuickStepsOption = None,
    fusion: paper.FusionOption = None,
    kernel: paper.KernelOption = None,
    components: paper.ComponentsOption = None,
    checkpoints: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save progress here, and resume from it.")
    ] = None,
    seed: SeedOption = 0,
    device: DeviceOption = Device.auto,
    force: ForceOption = False,
) -> None:
    """Adapt a model to your camera, or train a new one, on labelled pictures or videos."""
    from facepad.datasets import read_dataset
    from facepad.model.loading import choose_locator

    tuning = (context, epochs, augment, layer_decay, frames, quick or None, quick_steps)
    paper.refuse_others(method, (landmarks, *tuning), (fusion, kernel, components), steps)
    adapt.refuse_others(method, base, (backbone, steps, size, checkpoints), locator)
    require("fit" if method == Method.adapt else "train")
    dataset = read_dataset(data, layout, protocol)
    inputs = [data, Path(base or data), *(sample.path for sample in dataset.samples)]
    prepare_outputs(out.parent, [out], inputs)
    refuse_overwrite(out, force)

    if method == Method.adapt:
        adapt.train_adapt(dataset, out, base or "default", locator, seed, device)
        return
    if method in paper.METHODS:
        from facepad.training.papers.settings import Options
        from facepad.workflows.papers import train_paper

        options = Options(
            backbone, epochs, augment, size, context, layer_decay, frames, quick, quick_steps, seed
        )
        design = paper.make_design(fusion, kernel, components)
        finder = paper.make_finder(locator, landmarks)
        with paper.work_in(checkpoints, out.parent, device) as work:
            model = train_paper(
                paper.METHODS[method], dataset, finder, options, design, work, out.stem
            )
    else:
        from facepad.methods.finetune.encoder import chosen_settings
        from facepad.training.devices import pick_device
        from facepad.training.loop import Run
        from facepad.workflows.finetune import train_finetune

        settings = chosen_settings(backbone, size, steps)
        run = Run(pick_device(device.value), seed, checkpoints, track)
        model = train_finetune(dataset, choose_locator(locator), *settings, run, out.stem)
    model.save(out)

    for measurement in model.card.measured:
        print(printable(str(measurement)))
    print_notes(model.card.notes)
    print(printable(f"Saved {out}"))
