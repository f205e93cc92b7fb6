"""The `adapt` method of `facepad train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from facepad.cli.common import Device, printable, track
from facepad.cli.data_options import print_notes
from facepad.runtime.errors import InputError

if TYPE_CHECKING:
    from facepad.datasets import Dataset


def refuse_others(
    method: str, base: str | None, of_networks: Sequence[object], locator: str | None
) -> None:
    """An option that the method would pass over is a mistake, most often a forgotten --method."""
    if method != "adapt" and base is not None:
        raise InputError(f"--model names the base for --method adapt; {method} takes --backbone")
    if method == "adapt" and (locator == "none" or any(one is not None for one in of_networks)):
        raise InputError(
            "--backbone, --steps, --size, --checkpoints and --locator none need a --method that "
            "trains a network, such as finetune"
        )


def train_adapt(
    dataset: "Dataset", out: Path, base: str, locator: str | None, seed: int, device: Device
) -> None:
    """Adapt, save, and print the errors before and after."""
    from facepad.evaluation.wording import percent
    from facepad.model.loading import load
    from facepad.workflows.adapt import adapt

    done = adapt(load(base, locator=locator, device=device.value), dataset, out.stem, seed, track)
    done.model.save(out)

    print(printable(f"Errors on {done.held_out}"))
    print(f"{'':<7}{'APCER':>9}{'BPCER':>9}{'ACER':>9}")
    for name, r in (("before", done.before), ("after", done.after)):
        print(f"{name:<7}{percent(r.apcer_max):>9}{percent(r.bpcer):>9}{percent(r.acer):>9}")
    print_notes(done.notes)
    if done.objection:
        print(f"No gain: {done.objection}. The saved model judges exactly as its base does.")
    print(printable(f"Saved {out}"))
