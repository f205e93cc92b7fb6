"""Fine-tuning an encoder on labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from facepad.runtime.arrays import Floats
from facepad.training.devices import mixed_precision
from facepad.training.finetune.encoder import Encoder, Settings
from facepad.training.finetune.examples import fingerprint
from facepad.training.finetune.views import Pool, Views
from facepad.training.loop import Run, optimise

_SMOOTHING = 0.01
_HEAD_RATE = 1e-3

Labels = TypeVar("Labels", torch.Tensor, Floats)


def views_for(pools: Sequence[Pool], settings: Settings) -> Views:
    return Views(pools, settings.size, settings.scales, settings.batch_size)


def finetune(pools: Sequence[Pool], settings: Settings, run: Run) -> Encoder:
    torch.manual_seed(run.seed)
    encoder = Encoder(settings)

    def loss(pixels: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
        margin = encoder.head(embed(encoder, pixels))[:, 0]
        return binary_cross_entropy_with_logits(margin, smooth(live))

    optimise(
        encoder,
        loss,
        views_for(pools, settings),
        parameter_groups(encoder, encoder.head),
        steps=settings.steps,
        name="encoder",
        fingerprint=run_fingerprint(pools, settings),
        run=run,
    )
    return encoder


def embed(encoder: Encoder, pixels: torch.Tensor) -> torch.Tensor:
    if pixels.is_cpu and not encoder.is_transformer:  # Depthwise layers are slower in bfloat16.
        return encoder.forward(pixels)
    with mixed_precision(pixels.device):
        return encoder.forward(pixels).float()


def smooth(labels: Labels) -> Labels:
    return labels * (1 - 2 * _SMOOTHING) + _SMOOTHING


def parameter_groups(encoder: Encoder, heads: nn.Module) -> list[dict[str, Any]]:
    rate = encoder.settings.rate or (2e-5 if encoder.is_transformer else 1e-3)
    learning = [weight for weight in encoder.backbone.parameters() if weight.requires_grad]
    return [{"params": learning, "lr": rate}, {"params": [*heads.parameters()], "lr": _HEAD_RATE}]


def run_fingerprint(pools: Sequence[Pool], settings: Settings) -> str:
    data = [
        (fingerprint(p.examples), p.share, p.boosts, bool(p.simulate), p.least_scale) for p in pools
    ]
    return repr((data, replace(settings, scale=0)))  # `scale` plays no part in training.
