"""Fine-tuning an encoder on labels, and distilling it into a smaller one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from facepad.media.resize import resize
from facepad.training.devices import mixed_precision
from facepad.training.finetune.encoder import Encoder, Settings
from facepad.training.finetune.examples import fingerprint
from facepad.training.finetune.views import Pool, Views
from facepad.training.loop import Run, optimise

_SMOOTHING = 0.01
_HEAD_RATE = 1e-3


def views_for(pools: Sequence[Pool], settings: Settings) -> Views:
    return Views(pools, settings.size, settings.scales, settings.batch_size)


def finetune(pools: Sequence[Pool], settings: Settings, run: Run) -> Encoder:
    torch.manual_seed(run.seed)
    encoder = Encoder(settings)

    def loss(pixels: torch.Tensor, live: torch.Tensor) -> torch.Tensor:
        margin = encoder.head(_embed(encoder, pixels))[:, 0]
        return binary_cross_entropy_with_logits(margin, _smooth(live))

    optimise(
        encoder,
        loss,
        views_for(pools, settings),
        _groups(encoder, encoder.head),
        steps=settings.steps,
        name="encoder",
        fingerprint=_fingerprint(pools, settings),
        run=run,
    )
    return encoder


def distil(
    teacher: Encoder, pools: Sequence[Pool], settings: Settings, view_count: int, run: Run
) -> Encoder:
    """Teach a small encoder the teacher's margin and embedding on `view_count` fixed views.

    The teacher costs more per view than the student, so it sees each view once, and the student
    sees it many times, mirrored and trimmed at random.
    """
    views = views_for(pools, replace(teacher.settings, scales=settings.scales))
    pixels, live, embeddings = _ask(teacher, views, view_count, run)
    margins = teacher.head(embeddings).detach()[:, 0].cpu()
    chance = torch.where(live.isnan(), margins.sigmoid(), (margins.sigmoid() + _smooth(live)) / 2)
    centred = (embeddings - embeddings.mean(0)).cpu()
    wanted = (centred / centred.std()).numpy()
    torch.manual_seed(run.seed)
    student = Encoder(settings)
    projection = nn.Linear(student.width, teacher.width)

    def make_batch(rng: np.random.Generator) -> list[NDArray[Any]]:
        rows = rng.integers(len(pixels), size=settings.batch_size)
        crops = []
        for row in rows:
            top, left, bottom, right = rng.integers(0, views.size // 12 + 1, 4)
            trimmed = pixels[row, top : views.size - bottom, left : views.size - right]
            crops.append(resize(trimmed, settings.size, settings.size)[:, :: rng.choice([-1, 1])])
        return [np.stack(crops), chance.numpy()[rows], wanted[rows]]

    def loss(crops: torch.Tensor, chance: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        embedding = _embed(student, crops)
        verdict = binary_cross_entropy_with_logits(student.head(embedding)[:, 0], chance)
        return verdict + 3 * mse_loss(projection(embedding), wanted)

    optimise(
        nn.ModuleList([student, projection]),
        loss,
        make_batch,
        _groups(student, nn.ModuleList([student.head, projection])),
        steps=settings.steps,
        name="student",
        fingerprint=f"{_fingerprint(pools, settings)} {view_count} {teacher.head.bias.item()}",
        run=run,
    )
    return student


@torch.no_grad()
def _ask(
    teacher: Encoder, views: Views, count: int, run: Run
) -> tuple[NDArray[np.uint8], torch.Tensor, torch.Tensor]:
    """About `count` views, their labels and the teacher's embeddings of them."""
    teacher.to(run.device)
    rng = np.random.default_rng(run.seed)
    batches, embeddings = [], []
    for _ in run.track(range(-(-count // views.batch_size)), "Asking the teacher"):
        batches.append(views(rng))
        embeddings.append(_embed(teacher, torch.from_numpy(batches[-1][0]).to(run.device)))
    pixels, live = (np.concatenate(column) for column in zip(*batches, strict=True))
    return pixels, torch.from_numpy(live), torch.cat(embeddings)


def _embed(encoder: Encoder, pixels: torch.Tensor) -> torch.Tensor:
    if pixels.is_cpu and not encoder.is_transformer:  # Depthwise layers are slower in bfloat16.
        return encoder.forward(pixels)
    with mixed_precision(pixels.device):
        return encoder.forward(pixels).float()


def _smooth(live: torch.Tensor) -> torch.Tensor:
    return live * (1 - 2 * _SMOOTHING) + _SMOOTHING


def _groups(encoder: Encoder, heads: nn.Module) -> list[dict[str, Any]]:
    rate = encoder.settings.rate or (2e-5 if encoder.is_transformer else 1e-3)
    learning = [weight for weight in encoder.backbone.parameters() if weight.requires_grad]
    return [{"params": learning, "lr": rate}, {"params": [*heads.parameters()], "lr": _HEAD_RATE}]


def _fingerprint(pools: Sequence[Pool], settings: Settings) -> str:
    data = [(fingerprint(p.examples), p.share, p.boosts, bool(p.simulate)) for p in pools]
    return repr((data, replace(settings, scale=0)))  # `scale` plays no part in training.
