"""`facepad calibrate`."""

from pathlib import Path
from typing import Annotated

import typer

from facepad.cli.common import (
    DeviceOption,
    FacesOption,
    ForceOption,
    LocatorOption,
    ModelOption,
    SchedulerOption,
    ThreadsOption,
    printable,
    track,
)
from facepad.cli.data_options import (
    LayoutOption,
    PerFrameOption,
    ProtocolOption,
    TargetApcerOption,
    TargetBpcerOption,
    TargetEerOption,
    chosen_target,
    print_notes,
)
from facepad.runtime.files import prepare_outputs, refuse_overwrite


def calibrate(
    data: Annotated[Path, typer.Argument(help="A folder or a CSV manifest.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")],
    model: ModelOption = "default",
    target_apcer: TargetApcerOption = None,
    target_bpcer: TargetBpcerOption = None,
    target_eer: TargetEerOption = False,
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    faces: FacesOption = "all",
    per_frame: PerFrameOption = False,
    locator: LocatorOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
) -> None:
    """Save a model with a threshold that meets an error target on your data.

    The test split is never used. Without a target, the two error rates are made equal.
    """
    from facepad.datasets import read_dataset
    from facepad.evaluation import Target
    from facepad.evaluation.wording import percent
    from facepad.model.loading import load
    from facepad.workflows import calibrate as workflow
    from facepad.workflows.scoring import Scoring

    target = chosen_target(target_apcer, target_bpcer, target_eer) or Target()
    loaded = load(model, locator=locator, device=device)
    dataset = read_dataset(data, layout, protocol)
    prepare_outputs(out.parent, [out], [data, Path(model), *(s.path for s in dataset.samples)])
    refuse_overwrite(out, force)
    scoring = Scoring(faces, per_frame, threads, scheduler, track)
    done = workflow.calibrate(loaded, dataset, target, scoring)
    done.model.save(out)

    print(printable(f"Fixed for {target} on {done.model.thresholds['normal'].data}"))
    print(f"{'':<7}{'THRESHOLD':>10}{'APCER':>9}{'BPCER':>9}")
    for name, r in (("before", done.before), ("after", done.after)):
        print(f"{name:<7}{r.threshold:>10.4g}{percent(r.apcer_max):>9}{percent(r.bpcer):>9}")
    print_notes([*done.notes, "These files fixed the threshold; evaluate the model on others."])
    print(printable(f"Saved {out}"))
