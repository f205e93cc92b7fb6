"""Teaching an encoder from a bank of views: their labels, or a larger encoder's answers."""

from functools import partial

import numpy as np
import torch
from bank import Bank
from torch import Tensor, nn
from torch.nn.functional import affine_grid, grid_sample, mse_loss

from facepad.methods.finetune.encoder import Encoder, Settings
from facepad.methods.finetune.fitting import (
    answer_loss,
    embed,
    new_encoder,
    parameter_groups,
    smooth,
)
from facepad.training.loop import Plan, Run, optimise

_EMBEDDING_WEIGHT = 2
_BLENDING = 0.2  # The Beta distribution's shape: most blends are nearly one view alone.
_TEACHER_SHARE = 0.7


@torch.no_grad()
def taught_by(teacher: Encoder, bank: Bank) -> Bank:
    """The bank with the teacher's embeddings, and its answers mixed into the labels."""
    teacher.to(bank.pixels.device).eval()
    seen = torch.cat([embed(teacher, pixels) for pixels in bank.pixels.split(256)])
    chances = bank.chances.lerp(teacher.head(seen).sigmoid(), _TEACHER_SHARE)
    centred = seen - seen.mean(0)
    return Bank(bank.pixels, chances, centred / centred.std())


def teach(bank: Bank, settings: Settings, run: Run, name: str, rescale: bool = True) -> Encoder:
    """Each view is seen many times, a little changed. Texture must not be rescaled."""
    encoder = new_encoder(settings, run)
    taught = bank.embeddings
    projection = nn.Linear(encoder.width, 1 if taught is None else taught.shape[1])
    nn.init.zeros_(projection.weight)
    liveness = bank.chances[:, 0].nan_to_num(-1).cpu().numpy()

    def choose(step: int) -> list[np.ndarray]:
        rng = np.random.default_rng([run.seed, step])
        rows = rng.integers(len(liveness), size=settings.batch_size)
        rows = rows[np.argsort(liveness[rows] + 0.3 * rng.random(len(rows)))]
        share = rng.beta(_BLENDING, _BLENDING, len(rows)).astype(np.float32)
        return [rows, np.minimum(share, 1 - share) * (taught is not None)]

    def loss(rows: Tensor, share: Tensor) -> Tensor:
        pixels = _varied(bank.pixels[rows], settings.size if rescale else None)
        embedding, chances = embed(encoder, _blended(pixels, share)), smooth(bank.chances[rows])
        yes, no = (_blended(one.nan_to_num(), share) for one in (chances, 1 - chances))
        error = answer_loss(encoder.head(embedding), yes, no)
        if taught is None:
            return error
        wanted = _blended(taught[rows], share)
        return error + _EMBEDDING_WEIGHT * mse_loss(projection(embedding), wanted)

    optimise(
        nn.ModuleList([encoder, projection]),
        loss,
        Plan(partial(map, choose)),
        parameter_groups(encoder, nn.ModuleList([encoder.head, projection])),
        steps=settings.steps,
        name=name,
        fingerprint=f"{len(liveness)} {liveness.sum():.0f} {settings}",
        run=run,
    )
    return encoder


def _varied(pixels: Tensor, size: int | None) -> Tensor:
    """(N, H, W, 3) mirrored, tinted and brightened; with a `size`, also trimmed and scaled."""

    def noise(spread: float, *shape: int) -> Tensor:
        return spread * torch.randn(len(pixels), *shape, device=pixels.device)

    views = torch.where(noise(1, 1, 1, 1) > 0, pixels, pixels.flip(2)) / 255
    if size:
        trim = noise(0.04, 2, 1).abs().clamp(max=0.12)
        scale = (1 - trim) * torch.eye(2, device=pixels.device)
        matrix = torch.cat([scale, trim * noise(1, 2, 1).tanh()], 2)
        grid = affine_grid(matrix, [len(pixels), 3, size, size], align_corners=False)
        planes = grid_sample(views.movedim(3, 1), grid, padding_mode="border", align_corners=False)
        views = planes.movedim(1, 3)
    views = views ** noise(0.08, 1, 1, 1).exp() * noise(0.025, 1, 1, 3).exp()
    views = views.lerp(views.mean(3, keepdim=True), noise(0.08, 1, 1, 1)).clamp(min=0)
    return (views * (255 / views.amax((1, 2, 3), keepdim=True).clamp(min=0.01))).contiguous()


def _blended(rows: Tensor, share: Tensor) -> Tensor:
    """Mix each row with the one before it, which the sort has made mostly of its class.

    A small network otherwise knows the few live people by their rooms, and rejects new ones.
    """
    return rows.lerp(rows.roll(1, 0), share.view(-1, *[1] * (rows.ndim - 1)))
