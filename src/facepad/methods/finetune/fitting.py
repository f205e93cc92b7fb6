"""Fine-tuning an encoder on labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn
from torch.nn.functional import softplus

from facepad.features.feature import Embedding
from facepad.methods.finetune.encoder import Encoder, Settings, Trained
from facepad.methods.finetune.examples import fingerprint
from facepad.methods.finetune.pools import Pool
from facepad.methods.finetune.views import View, Views, scene_view
from facepad.runtime.arrays import Floats
from facepad.training.devices import mixed_precision
from facepad.training.export import export
from facepad.training.loop import Run, optimise

_SMOOTHING = 0.01
_HEAD_RATE = 1e-3
_ARTWORK_WEIGHT = 0.5

Labels = TypeVar("Labels", torch.Tensor, Floats)


def finetune(
    pools: Sequence[Pool],
    view: View,
    settings: Settings,
    run: Run,
    name: str,
    start: Path | None = None,
) -> Encoder:
    """`start` is a file with an earlier encoder's weights, to go on from."""
    encoder = new_encoder(settings, run, start)

    def loss(pixels: torch.Tensor, answers: torch.Tensor) -> torch.Tensor:
        chances = smooth(answers)
        margins = encoder.head(embed(encoder, pixels))
        return answer_loss(margins, chances.nan_to_num(), (1 - chances).nan_to_num())

    optimise(
        encoder,
        loss,
        Views(pools, view, settings.size, settings.batch_size),
        parameter_groups(encoder, encoder.head),
        steps=settings.steps,
        name=name,
        fingerprint=run_fingerprint(pools, settings),
        run=run,
    )
    return encoder


def new_encoder(settings: Settings, run: Run, start: Path | None) -> Encoder:
    torch.manual_seed(run.seed)
    encoder = Encoder(settings)
    if start:
        encoder.load_state_dict(torch.load(start, map_location="cpu", weights_only=True))
    return encoder


def exported(encoder: Encoder, pools: Sequence[Pool]) -> Trained:
    """The encoder as ONNX, checked against PyTorch on views of `pools`."""
    size = encoder.settings.size
    examples = Views(pools, scene_view, size, 8)(np.random.default_rng(0))[0]
    network = export(encoder, examples, "bytes" if encoder.is_transformer else "float16", free=(1,))
    weights, biases = (part.detach().numpy() for part in (encoder.head.weight, encoder.head.bias))
    return Trained(Embedding(network), size, weights, biases)


def answer_loss(margins: torch.Tensor, yes: torch.Tensor, no: torch.Tensor) -> torch.Tensor:
    """Cross-entropy, given how much each of the (N, 2) answers is to be yes and to be no."""
    each = (yes * softplus(-margins) + no * softplus(margins)).mean(0)
    return each[0] + _ARTWORK_WEIGHT * each[1]


def embed(encoder: Encoder, pixels: torch.Tensor) -> torch.Tensor:
    if pixels.is_cpu and not encoder.is_transformer:  # Depthwise layers are slower in bfloat16.
        return encoder.forward(pixels)
    with mixed_precision(pixels.device):
        return encoder.forward(pixels).float()


def smooth(labels: Labels) -> Labels:
    return labels * (1 - 2 * _SMOOTHING) + _SMOOTHING


def parameter_groups(encoder: Encoder, heads: nn.Module) -> list[dict[str, Any]]:
    rate = encoder.settings.rate or (3e-5 if encoder.is_transformer else 1e-3)
    learning = [weight for weight in encoder.backbone.parameters() if weight.requires_grad]
    return [{"params": learning, "lr": rate}, {"params": [*heads.parameters()], "lr": _HEAD_RATE}]


def run_fingerprint(pools: Sequence[Pool], settings: Settings) -> str:
    distinct = {id(pool.examples): pool.examples for pool in pools}
    data = [*map(fingerprint, distinct.values()), *(pool.share for pool in pools)]
    return repr((data, settings))
