"""Photos of people that a model could take for artwork, to show it where the line runs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from facepad.faces.face import Face, scale_box
from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Pixels
from facepad.training.finetune.examples import Example

_FACE_WIDTH = 120
_SIDE = 400


def retouch(example: Example, rng: np.random.Generator) -> Example:
    """As a phone's selfie mode gives it: smooth skin, local contrast and sharp edges."""
    image, face = _at_working_size(example)
    smooth = cv2.bilateralFilter(image, 9, rng.uniform(15, 50), 4)
    lab = cv2.cvtColor(_toward(image, smooth, rng.uniform(0.3, 1)), cv2.COLOR_RGB2Lab)
    even = cv2.createCLAHE(rng.uniform(1, 3), (4, 4)).apply(lab[..., 0])
    lab[..., 0] = _toward(lab[..., 0], even, rng.random())
    toned = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
    soft = cv2.GaussianBlur(toned, (0, 0), rng.uniform(1, 3))
    return replace(example, image_rgb=_toward(toned, soft, -rng.uniform(0, 1.2)), face=face)


def move(example: Example, rng: np.random.Generator, places: Sequence[Pixels]) -> Example:
    """The head and shoulders before one of `places`. Whether that looks live is unknown."""
    image, face = _at_working_size(example)
    middle, height = _SIDE // 2, face.box_xyxy[3] - face.box_xyxy[1]
    x, y = (round(middle - value) for value in face.centre)
    shift, size = np.array([[1.0, 0, x], [0, 1, y]]), (_SIDE, _SIDE)
    outline = np.zeros(size, np.float32)
    head = rng.uniform(1.2, 1.45) * np.array([_FACE_WIDTH, height])
    cv2.ellipse(outline, ((middle, middle - 0.08 * height), head.tolist(), 0), (1,), -1)
    shoulders = (3.1 * _FACE_WIDTH, 2.1 * height)
    cv2.ellipse(outline, ((middle, middle + 1.5 * height), shoulders, 0), (1,), -1)
    shown = cv2.warpAffine(np.ones(image.shape[:2], np.float32), shift, size)
    cover = cv2.GaussianBlur(outline * shown, (0, 0), 2)
    person = cv2.warpAffine(image, shift, size, borderMode=cv2.BORDER_REPLICATE)
    place = resize(places[int(rng.integers(len(places)))], *size)
    moved = cast(Pixels, cv2.blendLinear(person, place, cover, 1 - cover))
    return Example(moved, face.moved(x, y), None, example.group)


def _at_working_size(example: Example) -> tuple[Pixels, Face]:
    box = example.face.box_xyxy
    zoom = _FACE_WIDTH / (box[2] - box[0])
    return scale_by(example.image_rgb, zoom), Face(scale_box(box, zoom))


def _toward(start: cv2.typing.MatLike, end: cv2.typing.MatLike, share: float) -> Pixels:
    return cast(Pixels, cv2.addWeighted(start, 1 - share, end, share, 0))
