"""Drawn hands, which hold a phone or a print, or hide a face."""

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.faces.face import clip_box
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import (
    Shot,
    as_box,
    as_point,
    blur,
    lit,
    over,
    plain,
    smooth_noise,
)

_FINGERS = ((-1.5, 0.5), (-0.5, 0.0), (0.5, 0.3), (1.45, 1.1))  # Across, and back from the tip.


def skin_of(shot: Shot, rng: np.random.Generator) -> Floats:
    """A colour near that of the face's middle."""
    middle = shot.around(0.22).image
    colour = middle.mean((0, 1)) if middle.size else np.array([190, 140, 120])
    varied: Floats = colour * rng.uniform(0.75, 1.25) * rng.normal(1, 0.03, 3)
    return varied.clip(0, 255)


def with_hand(
    image: Pixels, tip: Floats, angle: float, width: float, skin: Floats, rng: np.random.Generator
) -> Pixels:
    """A hand with fingers `width` wide. It points at `tip`, from the direction `angle`."""
    back, side = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]) * width
    fan, length = rng.uniform(0, 0.25), rng.uniform(3.2, 4.6)
    limbs = [(tip + (length + 3) * back, tip + 16 * back + rng.normal(0, 3) * side, 3.2)]
    limbs.append((tip + (length + 1.2) * back, tip + (length + 2.6) * back, 4.3))
    for across, short in _FINGERS:
        end = tip + (short + rng.normal(0, 0.2)) * back + across * (1 + fan) * side
        limbs.append((end, tip + (length + 0.5) * back + across * side, 1.0))
    thumb = rng.choice([-1, 1]) * side
    limbs.append((tip + 3.2 * back + rng.uniform(2.4, 4) * thumb, tip + 6.5 * back + thumb, 1.2))

    shape, creases = np.zeros((2, *image.shape[:2]), np.uint8)
    for start, end, thickness in limbs:
        thick = max(round(thickness * width), 1)
        cv2.line(shape, as_point(start), as_point(end), (255,), thick, cv2.LINE_AA)
    for across in (-1, 0, 1):
        start, end = tip + across * (1 + fan) * side, tip + length * back + across * side
        cv2.line(creases, as_point(start), as_point(end), (255,), 1, cv2.LINE_AA)
    left, top, wide, tall = cv2.boundingRect(shape)
    if not wide:
        return image
    box = as_box([left - width, top - width, left + wide + width, top + tall + width])
    box = clip_box(box, image.shape)
    cover, lines = (cut(one, box).astype(np.float32) / 255 for one in (shape, creases))
    body = blur(cover, 0.4 * width)
    light = 1 + rng.uniform(0.3, 0.9) * (body - 0.9) + 0.06 * smooth_noise(cover.shape, 7, rng)
    light -= blur(lines, 0.13 * width) * width * rng.uniform(0.05, 0.2)
    light += 0.02 * smooth_noise(cover.shape, 40, rng)
    hand = lit(plain(cover.shape, skin), light)
    result = image.copy()
    shaded = lit(cut(image, box), 1 - rng.uniform(0.1, 0.6) * body)
    cut(result, box)[:] = over(hand, shaded, blur(cover, rng.uniform(0.4, 1.0)))
    return result
