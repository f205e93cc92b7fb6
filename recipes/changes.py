"""Changes to a picture that should neither help an attack nor turn a live face away."""

from collections.abc import Callable
from functools import partial
from typing import cast

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.faces.face import Face, clip_box
from facepad.media.resize import scale_by
from facepad.methods.finetune.retouching import blur_background
from facepad.runtime.arrays import Box, Pixels
from facepad.training.augment import compress
from facepad.training.simulation.shot import Shot

Change = Callable[[Pixels, Box], tuple[Pixels, Box | None]]
"""From a picture and its face's box, to a picture and the box to pass with it, if any."""


def _box(box: Box, scale: float = 1, shift: float = 0) -> Box:
    low, high = np.array(box[:2]), np.array(box[2:])
    centre, half = (low + high) / 2 + shift * (high - low), scale * (high - low) / 2
    left, top, right, bottom = np.r_[centre - half, centre + half].round().astype(int).tolist()
    return left, top, right, bottom


def _tight(image: Pixels, box: Box) -> Pixels:
    return cut(image, clip_box(_box(box, 1.4), image.shape))


def _in_bars(shade: int, image: Pixels, _: Box) -> Pixels:
    return np.pad(image, ((0, 0), (image.shape[1] // 4,) * 2, (0, 0)), constant_values=shade)


def _times(gain: tuple[float, float, float], image: Pixels, _: Box) -> Pixels:
    return cast(Pixels, cv2.transform(image, np.diag(gain)))


def _blurred(image: Pixels, box: Box) -> Pixels:
    return cast(Pixels, cv2.GaussianBlur(image, (0, 0), 0.02 * (box[2] - box[0])))


def _whole(change: Callable[[Pixels, Box], Pixels]) -> Change:
    return lambda image, box: (change(image, box), None)


DISGUISES: dict[str, Change] = {
    "as they are": _whole(lambda image, _: image),
    "cropped to 1.4 times the face": _whole(_tight),
    "shrunk to half": _whole(lambda image, _: scale_by(image, 0.5)),
    "darkened to 35%": _whole(partial(_times, (0.35, 0.35, 0.35))),
    "JPEG quality 40": _whole(lambda image, _: compress(image, 40)),
    "blurred by 2% of the face": _whole(_blurred),
}

ORDINARY: dict[str, Change] = DISGUISES | {
    "black bars": _whole(partial(_in_bars, 0)),
    "white bars": _whole(partial(_in_bars, 255)),
    "turned 10 degrees, with black corners": _whole(
        lambda image, box: Shot(image, Face(box)).turned(10, cv2.BORDER_CONSTANT).image
    ),
    "a blurred background": _whole(
        lambda image, box: blur_background(Shot(image, Face(box)), np.random.default_rng(0)).image
    ),
    "1.8 times too bright": _whole(partial(_times, (1.8, 1.8, 1.8))),
    "a blue cast": _whole(partial(_times, (0.8, 0.95, 1.2))),
    "mirrored": _whole(lambda image, _: image[:, ::-1]),
    "a caller's box, 15% off": lambda image, box: (image, _box(box, shift=0.15)),
}
