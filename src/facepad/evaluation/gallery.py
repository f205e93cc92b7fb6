"""Thumbnails of a run's worst errors."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from facepad.evaluation.scores import KEY, REASON, SPECIES, Run
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError

_SIDE = 320


@dataclass(frozen=True)
class Mistake:
    """A presentation that was judged wrongly."""

    key: str
    outcome: str
    jpeg: bytes


def worst_mistakes(run: Run, count: int, picture_of: Callable[[int], Pixels]) -> list[Mistake]:
    """Up to `count` accepted attacks, then as many bona fide rejections, the most wrong first.

    `picture_of` takes a row of the run's scores. Non-responses come after scored rejections.
    """
    scores = run.scores
    wrong = scores.accepted(run.threshold) != scores.is_live
    ranked = np.argsort(np.where(scores.is_live, scores.score, -scores.score), kind="stable")
    mistakes = []
    for is_live in (False, True):
        for row in ranked[(wrong & (scores.is_live == is_live))[ranked]][:count].tolist():
            try:
                jpeg = _thumbnail(picture_of(row))
            except InputError:  # The notes name the files that cannot be read.
                continue
            what = "Bona fide rejected" if is_live else f"{scores.text(SPECIES)[row]} accepted"
            why = scores.text(REASON)[row] or f"{scores.score[row]:.4g}"
            mistakes.append(Mistake(scores.text(KEY)[row], f"{what}: {why}", jpeg))
    return mistakes


def _thumbnail(image_rgb: Pixels) -> bytes:
    image, jpeg = Image.fromarray(image_rgb), io.BytesIO()
    image.thumbnail((_SIDE, _SIDE))
    image.save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()
