"""What a student learns from: fixed views, and the teacher's answers to three questions.

Is it live? Is it a photo and not a drawing? Is it a face and not a thing? A liveness head alone
passes paintings and things, since they show no sign of a screen or a print.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch import nn

from facepad.runtime.arrays import Floats, Pixels, sigmoid
from facepad.training.finetune.encoder import Encoder
from facepad.training.finetune.fitting import embed, run_fingerprint, smooth
from facepad.training.finetune.views import Pool, Subject, Views
from facepad.training.loop import Run, batches

_IS_PHOTO_AND_FACE: dict[Subject, tuple[float, float]] = {
    "person": (1, 1),
    "drawing": (0, np.nan),
    "lifelike": (np.nan, np.nan),  # Some look just like retouched selfies, so the teacher decides.
    "thing": (np.nan, 0),
}
_PROBE_COSTS = (3, 150)
"""A photo head fitted any closer learns the marks of the simulation, which real artwork lacks."""


@dataclass(frozen=True)
class Lessons:
    """N views, and what to learn from each."""

    pixels: Pixels
    embeddings: Floats
    """The teacher's, centred and at a variance of 1."""
    chances: Floats
    """(N, 3): the teacher's answers, averaged with the labels where known. NaN teaches nothing."""
    photo_margins: Floats
    """The teacher's own. These grade how like a photo a view is, where a chance levels off."""
    heads: nn.Linear
    """From the teacher's own embedding to its three margins."""
    fingerprint: str


@torch.no_grad()
def prepare_lessons(teacher: Encoder, pools: Sequence[Pool], count: int, run: Run) -> Lessons:
    """Show the teacher about `count` views, once each, since it costs more than the student."""
    settings, total = teacher.settings, sum(pool.share for pool in pools)
    size = settings.batch_size
    plan = [pool for pool in pools for _ in range(round(count * pool.share / total / size))]
    views = [Views([pool], settings.size, settings.scales, size, restyled=False) for pool in plan]
    teacher.to(run.device)
    rows = [
        (crops.numpy().copy(), live.numpy(), embed(teacher, crops.to(run.device)).cpu().numpy())
        for crops, live in run.track(batches(views, run), "Asking the teacher", len(plan))
    ]
    pixels, live, embeddings = map(np.concatenate, zip(*rows, strict=True))
    labels = np.c_[live, np.repeat([_IS_PHOTO_AND_FACE[pool.subject] for pool in plan], size, 0)]

    heads = _fit_heads(teacher.head, embeddings, labels)
    margins = heads(torch.from_numpy(embeddings)).numpy()
    said = sigmoid(margins)
    chances = np.where(np.isnan(labels), said, (said + smooth(labels)) / 2).astype(np.float32)
    chances[~np.repeat([pool.teaches_liveness for pool in plan], size), 0] = np.nan
    centred = embeddings - embeddings.mean(0)
    fingerprint = f"{run_fingerprint(pools, settings)} {count} {teacher.head.bias.item()}"
    return Lessons(pixels, centred / centred.std(), chances, margins[:, 1], heads, fingerprint)


def _fit_heads(liveness: nn.Linear, embeddings: Floats, labels: Floats) -> nn.Linear:
    """The liveness head as it is, and a logistic regression for each other question."""
    heads = nn.Linear(liveness.in_features, labels.shape[1])
    heads.weight[0], heads.bias[0] = liveness.weight[0], liveness.bias[0]
    mean, spread = embeddings.mean(0), embeddings.std()
    for row, cost in enumerate(_PROBE_COSTS, 1):
        known = ~np.isnan(labels[:, row])
        probe = LogisticRegression(C=cost / known.sum(), max_iter=1000)
        probe.fit((embeddings[known] - mean) / spread, labels[known, row])
        weights = probe.coef_[0] / spread
        heads.weight[row] = torch.from_numpy(weights)
        heads.bias[row] = float(probe.intercept_[0] - weights @ mean)
    return heads
