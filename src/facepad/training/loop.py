"""The one optimisation loop: seeded, resumable, with weight averaging."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.utils.data import DataLoader, Dataset

from facepad.runtime.errors import InputError
from facepad.runtime.parallel import core_count
from facepad.runtime.progress import Track, untracked
from facepad.training.checkpoints import Checkpoint

MakeBatch = Callable[[np.random.Generator], Sequence[NDArray[Any]]]
_SAVE_EVERY_SECONDS = 60
_WARM_UP = 0.08
_AVERAGED_SHARE = 0.15  # The running average of the weights spans about this share of the steps.


@dataclass(frozen=True)
class Run:
    """Where and how a training run executes. `checkpoints` is a folder to resume from."""

    device: torch.device
    seed: int = 0
    checkpoints: Path | None = None
    track: Track = untracked


@dataclass(frozen=True)
class _Batches(Dataset[Sequence[NDArray[Any]]]):
    """Batch number `step` depends on the seed and `step` alone, so a resumed run repeats it."""

    make: MakeBatch
    seed: int

    def __getitem__(self, step: int) -> Sequence[NDArray[Any]]:
        return self.make(np.random.default_rng([self.seed, step]))


def optimise(
    net: nn.Module,
    loss: Callable[..., torch.Tensor],
    make_batch: MakeBatch,
    groups: list[dict[str, Any]],
    *,
    steps: int,
    name: str,
    fingerprint: str,
    run: Run,
) -> None:
    """Minimise `loss(*batch)` with AdamW on a cosine cycle; leave the averaged weights in `net`.

    `fingerprint` stands for the data and settings: a checkpoint with another one is refused.
    """
    net.to(run.device).train()
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    rates = [group["lr"] for group in optimiser.param_groups]
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    average = {key: value.clone() for key, value in net.state_dict().items()}
    fingerprint, done = f"{fingerprint} {steps} {run.seed}", 0
    checkpoint = run.checkpoints and Checkpoint(run.checkpoints / f"{name}.pt", _SAVE_EVERY_SECONDS)
    if checkpoint and (state := checkpoint.read()):
        if state.get("fingerprint") != fingerprint:
            raise InputError(
                f"{checkpoint.path} is the checkpoint of a run with other data or settings; "
                "delete it or name another folder"
            )
        net.load_state_dict(state["net"])
        optimiser.load_state_dict(state["optimiser"])
        average = {key: value.to(run.device) for key, value in state["average"].items()}
        done = state["step"]

    on_gpu = run.device.type == "cuda"
    remaining = range(done, steps)
    batches = DataLoader(
        _Batches(make_batch, run.seed),
        batch_size=None,
        sampler=remaining,
        num_workers=min(core_count(), 12) if on_gpu else 0,
        pin_memory=on_gpu,
    )
    numbered = zip(remaining, batches, strict=True)
    for step, batch in run.track(numbered, f"Training the {name}", len(remaining)):
        torch.manual_seed(run.seed * steps + step)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * _cycle((step + 1) / (steps + 1))
        optimiser.zero_grad()
        loss(*(tensor.to(run.device, non_blocking=True) for tensor in batch)).backward()
        nn.utils.clip_grad_norm_(weights, 2.0)
        optimiser.step()
        _update_average(average, net, 1 / (1 + _AVERAGED_SHARE * step))
        if checkpoint:
            checkpoint.save_if_due(
                step + 1 == steps,
                fingerprint=fingerprint,
                step=step + 1,
                net=net.state_dict(),
                average=average,
                optimiser=optimiser.state_dict(),
            )
    net.load_state_dict(average)
    net.eval()


def _cycle(done: float) -> float:
    return min(done / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))


def _update_average(average: dict[str, torch.Tensor], net: nn.Module, share: float) -> None:
    for key, value in net.state_dict().items():
        if value.is_floating_point():
            average[key].lerp_(value, share)
