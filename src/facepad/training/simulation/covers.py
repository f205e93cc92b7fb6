"""Masks and hands before a face."""

import cv2
import numpy as np

from facepad.runtime.arrays import Floats
from facepad.training.simulation.hands import skin_of, with_hand
from facepad.training.simulation.shot import Shot, blur, lit, over, plain, smooth_noise

_CLOTHS = ((140, 190, 220), (120, 200, 205), (225, 228, 232), (28, 28, 32))


def with_mask(shot: Shot, rng: np.random.Generator, over_nose: bool) -> Shot:
    """A medical or cloth mask that hides the nose and mouth, or is pulled down below the nose."""
    points, (left, _, right, bottom), size = shot.landmarks, shot.face.box_xyxy, shot.face.size
    eyes, nose, mouth = points[:2].mean(0), points[2], points[3:].mean(0)
    if over_nose:
        top = nose + (eyes - nose) * rng.uniform(0.35, 0.85)
    else:
        top = nose + (mouth - nose) * rng.uniform(0.4, 2.0)
    chin = max(bottom + rng.uniform(0, 0.12) * size, top[1] + 0.3 * size)
    edge, sag = top[1] + rng.uniform(0, 0.12) * size, rng.uniform(0.1, 0.25) * size
    left, right = np.add((left, right), rng.uniform(-0.02, 0.08, 2) * (size, -size))
    inset, middle = 0.12 * (right - left), (mouth[0] + (left + right) / 2) / 2
    outline = [top, (right, edge), (right - inset, chin - sag), (middle + inset, chin)]
    outline += [(middle - inset, chin), (left + inset, chin - sag), (left, edge)]
    shape = np.zeros(shot.image.shape[:2], np.float32)
    cv2.fillPoly(shape, [np.array(outline).astype(np.int32)], (1,))
    cover = ((blur(shape, 0.03 * size) - 0.5) * 8 + 0.5).clip(0, 1)

    usual = rng.random() < 0.75
    colour = rng.normal(_CLOTHS[rng.integers(len(_CLOTHS))], 8) if usual else rng.uniform(0, 255, 3)
    colour *= np.clip(skin_of(shot, rng).max() / 170, 0.3, 1.1)
    rows, columns = np.indices(shape.shape, np.float32) / size
    bowed = rows + rng.normal(0, 0.7) * (columns - float(nose[0]) / size) ** 2
    light = 1 + rng.uniform(0, 0.25) * (bowed * rng.uniform(5, 11) % 1 - 0.5)
    light += rng.uniform(0.2, 0.8) * (blur(shape, 0.1 * size) - 0.8)
    light += rng.uniform(0.02, 0.12) * smooth_noise(shape.shape, int(rng.integers(6, 16)), rng)
    if not usual:
        light += rng.uniform(0, 0.4) * np.sign(smooth_noise(shape.shape, 40, rng))
    cloth = lit(plain(shape.shape, colour), light)
    return shot.showing(over(cloth, shot.image, cover))


def with_hand_over(shot: Shot, rng: np.random.Generator) -> Shot:
    """A hand over the nose and mouth, over the eyes, or over one side of the face."""
    points, size = shot.landmarks, shot.face.size
    kind, level = rng.random(), rng.choice([0, np.pi]) + rng.normal(0, 0.3)
    if kind < 0.55:
        place, angle = (points[2] + points[3:].mean(0)) / 2, rng.uniform(-0.2, np.pi + 0.2)
    elif kind < 0.75:
        place, angle = points[:2].mean(0), level
    else:
        side = int(rng.integers(2))
        place, angle = points[[side, side, 3 + side]].mean(0), rng.normal(np.pi / 2, 0.25)
    return _hand_on(shot, place, angle, rng.uniform(0.3, 0.5) * size, rng)


def with_thing_over(shot: Shot, rng: np.random.Generator) -> Shot:
    """Something with the look of another part of the picture, over the nose and mouth."""
    points, size = shot.landmarks, shot.face.size
    shape = np.zeros(shot.image.shape[:2], np.float32)
    oval = (size * rng.uniform((0.7, 0.6), (1.2, 0.75))).tolist()
    cv2.ellipse(shape, (points[2:].mean(0).tolist(), oval, rng.normal(0, 15)), (1,), -1)
    shift = (size * rng.uniform((-1, -1.3), (1, -0.6))).astype(int)
    thing = np.roll(shot.image, shift, (1, 0))
    return shot.showing(over(thing, shot.image, blur(shape, size * rng.uniform(0.005, 0.03))))


def with_hand_beside(shot: Shot, rng: np.random.Generator) -> Shot:
    """A hand under the chin or at a cheek, which hides no feature."""
    angle = rng.uniform(0, np.pi)
    place = shot.face.centre + np.array([np.cos(angle), np.sin(angle)]) * shot.face.size * 0.58
    return _hand_on(shot, place, (angle + np.pi / 2) / 2, 0, rng)


def _hand_on(
    shot: Shot, place: Floats, angle: float, past: float, rng: np.random.Generator
) -> Shot:
    tip = place - past * np.array([np.cos(angle), np.sin(angle)])
    width = rng.uniform(0.1, 0.14) * shot.face.size
    return shot.showing(with_hand(shot.image, tip, angle, width, skin_of(shot, rng), rng))
