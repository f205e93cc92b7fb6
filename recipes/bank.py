"""Views made ahead of training, on every core, since a GPU takes them faster than they are made."""

import multiprocessing
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.lib.format import open_memmap

from facepad.cli.common import track
from facepad.methods.finetune.views import Views
from facepad.runtime.parallel import core_count

_job: tuple[Views, np.ndarray, int]


@dataclass(frozen=True)
class Bank:
    """N views on the training device, and what to learn from each."""

    pixels: torch.Tensor
    chances: torch.Tensor
    """(N, 2): that the face is live, and that it is a photo. NaN teaches nothing."""
    embeddings: torch.Tensor | None = None
    """A teacher's, centred and at a variance of 1."""


def write_bank(views: Views, count: int, seed: int, path: Path) -> None:
    global _job  # Forked workers inherit it, and so share the examples and the file.
    batches, unfinished = count // views.batch_size, path.with_suffix(".part")
    row = np.dtype([("pixels", np.uint8, (views.size, views.size, 3)), ("answers", np.float32, 2)])
    _job = views, open_memmap(unfinished, "w+", row, (batches, views.batch_size)), seed
    with multiprocessing.get_context("fork").Pool(core_count()) as workers:
        list(track(workers.imap_unordered(_fill, range(batches)), f"Making {path.stem}", batches))
    unfinished.replace(path)


def _fill(batch: int) -> None:
    views, rows, seed = _job
    rows["pixels"][batch], rows["answers"][batch] = views(np.random.default_rng([seed, batch]))


def read_bank(paths: Sequence[Path], device: torch.device) -> Bank:
    batches = [batch for path in paths for batch in np.load(path, "r")]
    pixels = torch.empty(
        (len(batches), *batches[0]["pixels"].shape), dtype=torch.uint8, device=device
    )
    for place, batch in zip(pixels, batches, strict=True):
        place.copy_(torch.from_numpy(batch["pixels"].copy()))
    answers = np.concatenate([batch["answers"] for batch in batches])
    return Bank(pixels.flatten(0, 1), torch.from_numpy(answers).to(device))
