"""Changes to a picture that should not change its verdict, or should not help an attack."""

from collections.abc import Callable

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.faces.face import clip_box
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Box, Pixels
from facepad.training.augment import compress

Change = Callable[[Pixels, Box], tuple[Pixels, Box | None]]
"""From a picture and its face's box, to a picture and the box to pass with it, if any."""


def _box(box: Box, scale: float = 1, shift: float = 0) -> Box:
    low, high = np.array(box[:2]), np.array(box[2:])
    centre, half = (low + high) / 2 + shift * (high - low), scale * (high - low) / 2
    left, top, right, bottom = np.r_[centre - half, centre + half].round().astype(int).tolist()
    return left, top, right, bottom


def _other_aspect(image: Pixels, box: Box) -> Pixels:
    """Landscape is cut to 3:4 portrait around the face, and portrait to a square."""
    height, width = image.shape[:2]
    size = np.array([height * 3 // 4, height] if width >= height else [width, width])
    corner = np.clip((np.add(box[:2], box[2:]) - size) // 2, 0, [width, height] - size)
    return cut(image, (*corner, *(corner + size)))


def tight(image: Pixels, box: Box) -> tuple[Pixels, None]:
    return cut(image, clip_box(_box(box, 1.4), image.shape)), None


HARMLESS: dict[str, Change] = {
    "box moved by 15%": lambda image, box: (image, _box(box, shift=0.15)),
    "box 15% larger": lambda image, box: (image, _box(box, 1.15)),
    "box 15% smaller": lambda image, box: (image, _box(box, 0.85)),
    "mirrored": lambda image, _: (image[:, ::-1], None),
    "JPEG quality 75": lambda image, _: (compress(image, 75), None),
    "another aspect ratio": lambda image, box: (_other_aspect(image, box), None),
    "twice the resolution": lambda image, _: (scale_by(image, 2), None),
}

DISGUISES: dict[str, Change] = {
    "darkened to 35%": lambda image, _: (cv2.convertScaleAbs(image, alpha=0.35), None),
    "blurred by 2% of the face": lambda image, box: (
        cv2.GaussianBlur(image, (0, 0), 0.02 * (box[2] - box[0])),
        None,
    ),
    "grey": lambda image, _: (cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), None),
    "shrunk to half": lambda image, _: (scale_by(image, 0.5), None),
}
