"""Teaching a small encoder what a large one has learnt."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss

from facepad.media.resize import resize
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.finetune.encoder import Encoder, Settings
from facepad.training.finetune.fitting import embed, parameter_groups, run_fingerprint, smooth
from facepad.training.finetune.views import Pool, Views, restyle
from facepad.training.loop import Run, optimise

_EMBEDDING_WEIGHT = 3
_BLENDING = 0.4  # The Beta distribution's shape: most blends are nearly one crop alone.


def distil(
    teacher: Encoder, pools: Sequence[Pool], settings: Settings, view_count: int, run: Run
) -> Encoder:
    """Teach a small encoder the teacher's margin and embedding on `view_count` fixed views.

    The teacher costs more per view than the student, so it sees each view once, as it is. The
    student sees it many times: mirrored, trimmed, restyled and blended with another.
    """
    views = Views(pools, teacher.settings.size, settings.scales, settings.batch_size, False)
    pixels, live, embeddings = _ask(teacher, views, view_count, run)
    said = teacher.head(embeddings).detach()[:, 0].cpu().sigmoid()
    chances = torch.where(live.isnan(), said, (said + smooth(live)) / 2).numpy()
    centred = (embeddings - embeddings.mean(0)).cpu()
    wanted = (centred / centred.std()).numpy()
    torch.manual_seed(run.seed)
    student = Encoder(settings)
    projection = nn.Linear(student.width, teacher.width)

    def make_batch(rng: np.random.Generator) -> list[NDArray[Any]]:
        rows = rng.integers(len(pixels), size=settings.batch_size)
        rows = rows[np.argsort(chances[rows] + 0.3 * rng.random(len(rows)))]
        crops = np.stack([_vary(pixels[row], settings.size, rng) for row in rows])
        share = rng.beta(_BLENDING, _BLENDING, len(rows)).astype(np.float32)
        return [_blend(values, share) for values in (crops, chances[rows], wanted[rows])]

    def loss(crops: torch.Tensor, chance: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        embedding = embed(student, crops)
        verdict = binary_cross_entropy_with_logits(student.head(embedding)[:, 0], chance)
        return verdict + _EMBEDDING_WEIGHT * mse_loss(projection(embedding), wanted)

    optimise(
        nn.ModuleList([student, projection]),
        loss,
        make_batch,
        parameter_groups(student, nn.ModuleList([student.head, projection])),
        steps=settings.steps,
        name="student",
        fingerprint=f"{run_fingerprint(pools, settings)} {view_count} {teacher.head.bias.item()}",
        run=run,
    )
    return student


def _vary(view: Pixels, size: int, rng: np.random.Generator) -> Pixels:
    side = len(view)
    top, left, bottom, right = rng.integers(0, side // 12 + 1, 4)
    trimmed = resize(view[top : side - bottom, left : side - right], size, size)
    return restyle(trimmed, rng)[:, :: rng.choice([-1, 1])]


def _blend(rows: NDArray[Any], share: Floats) -> Floats:
    """Mix each row with the one before it, which the sort has made mostly of its class.

    A small network otherwise knows the few live people by their rooms, and rejects new ones.
    """
    other = np.minimum(share, 1 - share).reshape(-1, *[1] * (rows.ndim - 1))
    blended: Floats = (1 - other) * rows + other * np.roll(rows, 1, axis=0)
    return blended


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
        embeddings.append(embed(teacher, torch.from_numpy(batches[-1][0]).to(run.device)))
    pixels, live = (np.concatenate(column) for column in zip(*batches, strict=True))
    return pixels, torch.from_numpy(live), torch.cat(embeddings)
