"""What a student learns from: fixed views, with the teacher's answers and embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from facepad.methods.finetune.encoder import Encoder
from facepad.methods.finetune.fitting import embed, run_fingerprint, smooth
from facepad.methods.finetune.pools import Pool
from facepad.methods.finetune.views import Views, plain_scene_view
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.loop import Run


@dataclass(frozen=True)
class Lessons:
    """N views, and what to learn from each."""

    pixels: Pixels
    embeddings: Floats
    """The teacher's, centred and at a variance of 1."""
    chances: Floats
    """(N, 2): the teacher's answers, averaged with the labels. NaN teaches nothing."""
    fingerprint: str


@torch.no_grad()
def prepare_lessons(teacher: Encoder, pools: Sequence[Pool], batches: int, run: Run) -> Lessons:
    """Show the teacher each view once, since it costs more than the student."""
    settings = teacher.settings
    views = Views(pools, plain_scene_view, settings.size, settings.batch_size)
    rng, rows = np.random.default_rng(run.seed), []
    teacher.to(run.device)
    for _ in run.track(range(batches), "Asking the teacher"):
        pixels, labels = views(rng)
        seen = embed(teacher, torch.from_numpy(pixels).to(run.device))
        said = teacher.head(seen).sigmoid().cpu().numpy()
        rows.append((pixels, seen.cpu().numpy(), (said + smooth(labels)) / 2))
    pixels, embeddings, chances = map(np.concatenate, zip(*rows, strict=True))
    centred = embeddings - embeddings.mean(0)
    fingerprint = f"{run_fingerprint(pools, settings)} {batches} {teacher.head.bias.tolist()}"
    return Lessons(pixels, centred / centred.std(), chances, fingerprint)
