"""Drawn rooms. Their doors, frames and chairs have straight edges that are no sign of an attack."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import Shot, between, lit, over, plain, smooth_noise
from facepad.training.simulation.silhouette import silhouette

_FACE_SIZE = 90


def room(shape: tuple[int, ...], rng: np.random.Generator) -> Pixels:
    """Walls and furniture, seen a little askew."""
    extent = np.array(shape[1::-1], float)
    wall = rng.uniform(110, 235) * np.exp(rng.normal(0, 0.04 if rng.random() < 0.75 else 0.2, 3))
    image = plain(shape, wall)
    for _ in range(rng.integers(3)):  # The ceiling, and other walls.
        corners = rng.uniform((0, -0.1), (1, 0.45)) + rng.normal(0, 2, (3, 2)) * [[0], [1], [1]]
        _fill(image, corners * extent, wall * rng.uniform(0.65, 1.15))
    for _ in range(int(between(rng, 1, 25)) - 1):
        size = extent.min() * np.array([between(rng, 0.04, 0.6), between(rng, 0.04, 1.2)])
        _furnish(image, rng.random(2) * extent - size / 2, size, rng)
    light = 1 + rng.uniform(0.03, 0.2) * smooth_noise(shape, 3, rng)
    light += rng.uniform(0, 0.04) * smooth_noise(shape, 30, rng)
    return cast(Pixels, cv2.GaussianBlur(lit(image, light), (0, 0), between(rng, 0.5, 2)))


def in_a_room(shot: Shot, rng: np.random.Generator) -> Shot:
    """A portrait as a desk's camera would frame it. The body runs on to the picture's foot."""
    shot = _lengthened(shot.at_most(_FACE_SIZE).around((1.5, 1.4, 1.5, 2)), rng)
    size, (x, y), (height, width) = shot.face.size, shot.face.centre, shot.image.shape[:2]
    if rng.random() < 0.5:
        cover = (3 * silhouette(shot) - 1.4).clip(0, 1)
    else:  # The portrait's own background fades into the room.
        across = (np.arange(width, dtype=np.float32) - x) / size
        down = (np.arange(height, dtype=np.float32)[:, np.newaxis] - y) / size
        distance = np.hypot(across / (1 + 0.6 * down.clip(0, 1)), 0.8 * down.clip(max=0))
        cover = ((1.15 - distance) / 0.45).clip(0, 1)
    cover *= _fading(width, 0.2 * size)
    reach = rng.uniform((1.7, 1.1, 1.7), (3.3, 2.5, 3.3)) * size - (x, y, width - x)
    left, top, right = reach.clip(0).astype(int).tolist()
    image = room((top + height, left + width + right), rng)
    face = shot.face.moved(left, top)
    if rng.random() < 0.25:
        _chair(image, np.array(face.centre), size, rng)
    place = image[top:, left : left + width]
    place[:] = over(shot.image, np.ascontiguousarray(place), cover)
    return Shot(image, face)


def _lengthened(shot: Shot, rng: np.random.Generator) -> Shot:
    """With more of the chest, which portraits crop."""
    collar = max(int(shot.face.centre[1] + 0.9 * shot.face.size), 1)
    chest = shot.image[collar:]
    if len(chest) < 4:
        return shot
    longer = resize(chest, chest.shape[1], round(len(chest) * between(rng, 1, 3)))
    return shot.showing(np.concatenate([shot.image[:collar], longer]))


def _fading(length: int, margin: float) -> Floats:
    steps = np.arange(length, dtype=np.float32)
    return cast(Floats, (np.minimum(steps, steps[::-1]) / margin).clip(0, 1))


def _furnish(image: Pixels, corner: Floats, size: Floats, rng: np.random.Generator) -> None:
    """A door, a window, a framed picture, a curtain or a shelf."""
    sides = size[:, np.newaxis] * (np.eye(2) + rng.normal(0, 0.07, (2, 2)))

    def panel(left: float, top: float, right: float, bottom: float, colour: Floats) -> None:
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
        _fill(image, corner + corners @ sides, colour)

    colour, kind = _colour(rng), rng.random()
    panel(0, 0, 1, 1, colour)
    if kind < 0.35:
        inset, panes = between(rng, 0.02, 0.15), int(rng.integers(1, 4))
        pane = np.full(3, 255.0) if kind < 0.17 else _colour(rng)
        for n in range(panes):
            panel((n + inset) / panes, inset, (n + 1 - inset) / panes, 1 - inset, pane)
    elif kind < 0.7:
        for left in rng.random(rng.integers(4, 20)):
            top, shade = (
                (0, colour * rng.uniform(0.6, 1.3)) if kind < 0.5 else (rng.random(), _colour(rng))
            )
            bottom = 1 if kind < 0.5 else top + between(rng, 0.03, 0.3)
            panel(left, top, left + between(rng, 0.02, 0.2), bottom, shade)


def _chair(image: Pixels, head: Floats, size: float, rng: np.random.Generator) -> None:
    x, y = head + size * np.array([rng.normal(0, 0.25), rng.uniform(0.6, 1.8)])
    colour = _colour(rng) * rng.uniform(0.1, 0.6)
    ends = (int(x), int(y)), (int(x + rng.normal(0, 0.1) * size), len(image))
    cv2.line(image, *ends, colour.tolist(), int(size * rng.uniform(1.6, 3)) + 1, cv2.LINE_AA)


def _colour(rng: np.random.Generator) -> Floats:
    tint = rng.normal(0, 0.15) * np.array([1, 0, -1]) + rng.normal(0, between(rng, 0.02, 0.4), 3)
    return cast(Floats, rng.uniform(15, 240) * np.exp(tint))


def _fill(image: Pixels, corners: Floats, colour: Floats) -> None:
    cv2.fillConvexPoly(image, corners.astype(np.int32), colour.clip(0, 255).tolist(), cv2.LINE_AA)
