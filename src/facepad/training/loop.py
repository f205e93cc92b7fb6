"""The one optimisation loop: seeded, resumable, with weight averaging."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.utils.data import DataLoader, Dataset, default_convert

from facepad.runtime.errors import InputError
from facepad.runtime.parallel import core_count
from facepad.runtime.progress import Track, untracked
from facepad.training.checkpoints import Checkpoint

MakeBatch = Callable[[np.random.Generator], Sequence[NDArray[Any]]]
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
class Plan:
    """Batches in an order of the caller's. `batches` gives one for each step that remains."""

    batches: Callable[[range], Iterable[Sequence[NDArray[Any]]]]


def _cosine_cycle(step: int, steps: int) -> float:
    done = (step + 1) / (steps + 1)
    return min(done / _WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))


@dataclass(frozen=True)
class Regime:
    """How the weights move. `rate(step, steps)` is the share of each group's rate to use."""

    optimiser: Callable[[list[dict[str, Any]]], torch.optim.Optimizer]
    rate: Callable[[int, int], float] = _cosine_cycle
    largest_gradient: float | None = 2.0
    averaged: bool = True
    save_every_seconds: float = 60


ADAMW = Regime(partial(torch.optim.AdamW, weight_decay=0.02, fused=True))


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
    make_batch: MakeBatch | Plan,
    groups: list[dict[str, Any]],
    *,
    steps: int,
    name: str,
    fingerprint: str,
    run: Run,
    regime: Regime = ADAMW,
) -> None:
    """Minimise `loss(*batch)`, and leave the averaged weights, or else the last, in `net`.

    `fingerprint` stands for the data and settings: a checkpoint with another one is refused.
    """
    net.to(run.device).train()
    optimiser = regime.optimiser(groups)
    rates = [group["lr"] for group in optimiser.param_groups]
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    average = {key: value.clone() for key, value in net.state_dict().items() if regime.averaged}
    fingerprint, done = f"{fingerprint} {steps} {run.seed}", 0
    path = run.checkpoints and run.checkpoints / f"{name}.pt"
    checkpoint = path and Checkpoint(path, regime.save_every_seconds)
    if checkpoint and (state := checkpoint.read()):
        if state.get("fingerprint") != fingerprint:
            raise InputError(
                f"{checkpoint.path} is the checkpoint of a run with other data or settings; "
                "delete it or name another folder"
            )
        net.load_state_dict(state["net"])
        if state["optimiser"]:
            optimiser.load_state_dict(state["optimiser"])
        average = {key: value.to(run.device) for key, value in state["average"].items()}
        done = state["step"]

    remaining = range(done, steps)
    numbered = zip(remaining, _batches(make_batch, remaining, run), strict=True)
    for step, batch in run.track(numbered, f"Training the {name}", len(remaining)):
        torch.manual_seed(run.seed * steps + step)
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * regime.rate(step, steps)
        optimiser.zero_grad()
        loss(*(tensor.to(run.device, non_blocking=True) for tensor in batch)).backward()
        if regime.largest_gradient:
            nn.utils.clip_grad_norm_(weights, regime.largest_gradient)
        optimiser.step()
        _update_average(average, net, 1 / (1 + _AVERAGED_SHARE * step))
        if checkpoint:
            checkpoint.save_if_due(
                step + 1 == steps,
                fingerprint=fingerprint,
                step=step + 1,
                net=net.state_dict(),
                average=average,
                optimiser=optimiser.state_dict() if step + 1 < steps else None,
            )
    optimiser.zero_grad()
    if regime.averaged:
        net.load_state_dict(average)
    net.eval()


def _batches(source: MakeBatch | Plan, steps: range, run: Run) -> Iterable[Sequence[torch.Tensor]]:
    if isinstance(source, Plan):
        return map(default_convert, source.batches(steps) if steps else ())
    on_gpu = run.device.type == "cuda"
    return DataLoader(
        _Batches(source, run.seed),
        batch_size=None,
        sampler=steps,
        num_workers=min(core_count(), 12) if on_gpu else 0,
        pin_memory=on_gpu,
    )


def _update_average(average: dict[str, torch.Tensor], net: nn.Module, share: float) -> None:
    for key, value in net.state_dict().items():
        if key in average and value.is_floating_point():
            average[key].lerp_(value, share)
