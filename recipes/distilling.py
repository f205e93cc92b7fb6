"""Teaching a small encoder what a large one has learnt."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from lessons import Lessons
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import mse_loss

from facepad.media.resize import resize
from facepad.methods.finetune.encoder import Encoder, Settings
from facepad.methods.finetune.fitting import answer_loss, embed, new_encoder, parameter_groups
from facepad.methods.finetune.views import restyle
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.loop import Run, optimise

_EMBEDDING_WEIGHT = 2
_BLENDING = 0.2  # The Beta distribution's shape: most blends are nearly one crop alone.


def distil(lessons: Lessons, settings: Settings, run: Run, start: Path | None = None) -> Encoder:
    """Teach a small encoder the teacher's answers and embeddings; its head gives each answer.

    It sees each view many times: mirrored, trimmed, restyled and blended with another.
    """
    student = new_encoder(settings, run, start)
    projection = nn.Linear(student.width, lessons.embeddings.shape[1])
    nn.init.zeros_(projection.weight)

    def loss(crops: Tensor, yes: Tensor, no: Tensor, wanted: Tensor) -> Tensor:
        embedding = embed(student, crops)
        answers = answer_loss(student.head(embedding), yes, no)
        return answers + _EMBEDDING_WEIGHT * mse_loss(projection(embedding), wanted)

    optimise(
        nn.ModuleList([student, projection]),
        loss,
        partial(_batch, lessons, settings),
        parameter_groups(student, nn.ModuleList([student.head, projection])),
        steps=settings.steps,
        name="student",
        fingerprint=f"{lessons.fingerprint} {settings}",
        run=run,
    )
    return student


def _batch(lessons: Lessons, settings: Settings, rng: np.random.Generator) -> list[NDArray[Any]]:
    rows = rng.integers(len(lessons.chances), size=settings.batch_size)
    order = np.nan_to_num(lessons.chances[rows, 0], nan=-1) + 0.3 * rng.random(len(rows))
    rows = rows[np.argsort(order)]
    crops = np.stack([_vary(lessons.pixels[row], settings.size, rng) for row in rows])
    yes, no = np.nan_to_num(lessons.chances[rows]), np.nan_to_num(1 - lessons.chances[rows])
    share = rng.beta(_BLENDING, _BLENDING, len(rows)).astype(np.float32)
    return [_blend(values, share) for values in (crops, yes, no, lessons.embeddings[rows])]


def _vary(view: Pixels, size: int, rng: np.random.Generator) -> Pixels:
    side = len(view)
    top, left, bottom, right = rng.integers(0, side // 40 + 1, 4)
    trimmed = resize(view[top : side - bottom, left : side - right], size, size)
    return restyle(trimmed, rng)[:, :: rng.choice([-1, 1])]


def _blend(rows: NDArray[Any], share: Floats) -> Floats:
    """Mix each row with the one before it, which the sort has made mostly of its class.

    A small network otherwise knows the few live people by their rooms, and rejects new ones.
    """
    other = np.minimum(share, 1 - share).reshape(-1, *[1] * (rows.ndim - 1))
    blended: Floats = (1 - other) * rows + other * np.roll(rows, 1, axis=0)
    return blended
