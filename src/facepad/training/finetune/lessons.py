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
from facepad.training.loop import Run

_IS_PHOTO_AND_FACE: dict[Subject, tuple[float, float]] = {
    "person": (1, 1),
    "drawing": (0, np.nan),
    "thing": (np.nan, 0),
}
_PROBE_COST = 0.01


@dataclass(frozen=True)
class Lessons:
    """N views, and what to learn from each."""

    pixels: Pixels
    embeddings: Floats
    """The teacher's, centred and at a variance of 1."""
    chances: Floats
    """(N, 3): the teacher's answers, averaged with the labels where known. NaN teaches nothing."""
    heads: nn.Linear
    """From the teacher's own embedding to its three margins."""
    fingerprint: str


@torch.no_grad()
def prepare_lessons(teacher: Encoder, pools: Sequence[Pool], count: int, run: Run) -> Lessons:
    """Show the teacher about `count` views, once each, since it costs more than the student."""
    settings, total = teacher.settings, sum(pool.share for pool in pools)
    size = settings.batch_size
    plan = [pool for pool in pools for _ in range(round(count * pool.share / total / size))]
    rng, rows = np.random.default_rng(run.seed), []
    teacher.to(run.device)
    for pool in run.track(plan, "Asking the teacher"):
        pixels, live = Views([pool], settings.size, settings.scales, size, restyled=False)(rng)
        labels = np.c_[live, np.tile(_IS_PHOTO_AND_FACE[pool.subject], (size, 1))]
        seen = embed(teacher, torch.from_numpy(pixels).to(run.device))
        rows.append((pixels, labels, seen.cpu().numpy()))
    pixels, labels, embeddings = map(np.concatenate, zip(*rows, strict=True))

    heads = _fit_heads(teacher.head, embeddings, labels)
    said = sigmoid(heads(torch.from_numpy(embeddings)).numpy())
    chances = np.where(np.isnan(labels), said, (said + smooth(labels)) / 2).astype(np.float32)
    chances[~np.repeat([pool.teaches_liveness for pool in plan], size), 0] = np.nan
    centred = embeddings - embeddings.mean(0)
    fingerprint = f"{run_fingerprint(pools, settings)} {count} {teacher.head.bias.item()}"
    return Lessons(pixels, centred / centred.std(), chances, heads, fingerprint)


def _fit_heads(liveness: nn.Linear, embeddings: Floats, labels: Floats) -> nn.Linear:
    """The liveness head as it is, and a logistic regression for each other question."""
    heads = nn.Linear(liveness.in_features, labels.shape[1])
    heads.weight[0], heads.bias[0] = liveness.weight[0], liveness.bias[0]
    mean, spread = embeddings.mean(0), embeddings.std()
    for row in range(1, labels.shape[1]):
        known = ~np.isnan(labels[:, row])
        probe = LogisticRegression(C=_PROBE_COST, max_iter=1000)
        probe.fit((embeddings[known] - mean) / spread, labels[known, row])
        weights = probe.coef_[0] / spread
        heads.weight[row] = torch.from_numpy(weights)
        heads.bias[row] = float(probe.intercept_[0] - weights @ mean)
    return heads
