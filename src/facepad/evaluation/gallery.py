"""Thumbnails of a run's worst errors."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from facepad.evaluation.scores import KEY, REASON, SPECIES, Run
from facepad.runtime.arrays import Box, Pixels
from facepad.runtime.errors import InputError

_SIDE = 400
_DECIDING, _OTHER = "#ffd400", "#ffffff"


@dataclass(frozen=True)
class Exhibit:
    """What a system saw. The first box, if there is one, is the face that decided."""

    image_rgb: Pixels
    boxes_xyxy: Sequence[Box] = ()
    moment: str = ""
    """Which frame of a video it is."""


@dataclass(frozen=True)
class Mistake:
    """A presentation that was judged wrongly."""

    key: str
    moment: str
    outcome: str
    jpeg: bytes


def worst_mistakes(run: Run, count: int, exhibit_of: Callable[[int], Exhibit]) -> list[Mistake]:
    """Up to `count` accepted attacks, then as many bona fide rejections, the most wrong first.

    `exhibit_of` takes a row of the run's scores. Non-responses come after scored rejections.
    """
    scores = run.scores
    wrong = scores.accepted(run.threshold) != scores.is_live
    ranked = np.argsort(np.where(scores.is_live, scores.score, -scores.score), kind="stable")
    mistakes = []
    for is_live in (False, True):
        for row in ranked[(wrong & (scores.is_live == is_live))[ranked]][:count].tolist():
            try:
                shown = exhibit_of(row)
            except InputError:  # The notes name the files that cannot be read.
                continue
            what = "Bona fide rejected" if is_live else f"{scores.text(SPECIES)[row]} accepted"
            why = scores.text(REASON)[row] or f"{scores.own_score[row]:.4g}"
            key = scores.text(KEY)[row]
            mistakes.append(Mistake(key, shown.moment, f"{what}: {why}", _thumbnail(shown)))
    return mistakes


def _thumbnail(shown: Exhibit) -> bytes:
    image, jpeg = Image.fromarray(shown.image_rgb), io.BytesIO()
    width = image.width
    image.thumbnail((_SIDE, _SIDE))
    pen, line = ImageDraw.Draw(image), max(max(image.size) // 130, 1)
    for at, box in reversed(list(enumerate(shown.boxes_xyxy))):
        edges = [edge * image.width / width for edge in box]
        pen.rectangle(edges, outline=_OTHER if at else _DECIDING, width=1 if at else line)
    image.save(jpeg, "JPEG", quality=80, subsampling=0)
    return jpeg.getvalue()
