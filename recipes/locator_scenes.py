"""Training scenes for the locator: pictures warped and pasted together, with their targets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.faces.locator import CHANNELS, SIZE_UNIT, STRIDE
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.augment import degrade, recolour
from facepad.training.simulation.shot import between

T = TypeVar("T")
SIDE = 160
_SMALLEST_FACE = 10  # Narrower faces are neither rewarded nor punished.
_MIRRORED = [0, 2, 1, 3, 5, 4]
_CELLS = (np.stack(np.meshgrid(*[np.arange(SIDE // STRIDE)] * 2)) + 0.5) * STRIDE


@dataclass(frozen=True)
class Labelled:
    """A picture and its (N, 7, 2) faces: width and height, centre, then five landmarks."""

    image_rgb: Pixels
    faces: Floats


@dataclass(frozen=True)
class Scenes:
    """Makes batches from groups of camera frames, pictures to paste and face-free pictures."""

    frames: Sequence[Sequence[Labelled]]
    crops: Sequence[Labelled]
    empty: Sequence[Labelled]
    batch_size: int

    def __call__(self, rng: np.random.Generator) -> list[NDArray[Any]]:
        scenes = (self._scene(rng) for _ in range(self.batch_size))
        rows = [(image, *targets(faces)) for image, faces in scenes]
        return [np.stack(column) for column in zip(*rows, strict=True)]

    def _scene(self, rng: np.random.Generator) -> tuple[Pixels, Floats]:
        canvas = np.empty((SIDE, SIDE, 3), np.uint8)
        ground = _pick(self.empty, rng)
        cover = SIDE / min(ground.image_rgb.shape[:2]) * between(rng, 0.9, 3)
        faces = _paste(canvas, ground, cover, rng.uniform(-180, 180), rng, fill=True)
        kind = rng.random()
        frame = _pick(_pick(self.frames, rng), rng)
        if kind < 0.15:
            # Any part of a room, close up: chairs, hands and folds are what passes for a face.
            zoom = SIDE / min(frame.image_rgb.shape[:2]) * between(rng, 1, 3)
            faces = _paste(canvas, frame, zoom, _tilt(rng), rng, anywhere=True)
        elif kind < 0.6:
            zoom = 1.2 * SIDE / max(frame.image_rgb.shape[:2]) * between(rng, 0.7, 1.5)
            if rng.random() < 0.4:
                zoom = between(rng, 14, 170) / frame.faces[0, 0, 0]
            faces = _paste(canvas, frame, zoom, _tilt(rng), rng)
        for _ in range(rng.integers(3, 9) if 0.55 < kind < 0.88 else int(rng.random() < 0.2)):
            if rng.random() < 0.85:
                patch = _pick(self.crops, rng)
                zoom = between(rng, 10, 42) / patch.faces[0, 0, 0]
            else:
                patch = _pick(self.empty, rng)
                zoom = between(rng, 20, 90) / max(patch.image_rgb.shape[:2])
            faces = _paste(canvas, patch, zoom, _tilt(rng), rng, beneath=faces)
        for face in faces:
            if rng.random() < 0.05:
                _cover_mouth(canvas, face, rng)
        if rng.random() < 0.3:  # The padding that the locator adds to a picture.
            edge = SIDE - int(rng.integers(1, 32))
            canvas[edge:] = canvas[edge - 1]
            faces = faces[faces[:, 1, 1] < edge]
        canvas = recolour(canvas, rng, 1.5)
        # Blurring would leave nothing of a small face.
        return canvas if (faces[:, 0, 0] < 20).any() else degrade(canvas, rng), faces


def _pick(items: Sequence[T], rng: np.random.Generator) -> T:
    return items[int(rng.integers(len(items)))]


def _tilt(rng: np.random.Generator) -> float:
    return rng.uniform(-40, 40) if rng.random() < 0.25 else rng.normal(0, 8)


def _cover_mouth(canvas: Pixels, face: Floats, rng: np.random.Generator) -> None:
    """Draw a medical or cloth mask."""
    (x, y), mouth = face[3] - face[2], face[5:].mean(axis=0)
    size = face[0] * rng.uniform((0.75, 0.4), (1, 0.6))
    colour = rng.uniform(15, 235) + rng.normal(0, 20, 3)
    cv2.ellipse(
        canvas, (mouth.tolist(), size.tolist(), math.degrees(math.atan2(y, x))), colour.tolist(), -1
    )


def _paste(
    canvas: Pixels,
    picture: Labelled,
    zoom: float,
    degrees: float,
    rng: np.random.Generator,
    *,
    fill: bool = False,
    anywhere: bool = False,
    beneath: Floats | None = None,
) -> Floats:
    """Draw `picture` on `canvas` and return all its faces; draw nothing over one `beneath`."""
    image, faces = picture.image_rgb, picture.faces
    while zoom < 0.5:
        image, faces, zoom = scale_by(image, 0.5), faces / 2, zoom * 2
    extent = np.array(image.shape[1::-1])
    if anywhere:
        anchor, margin = extent * rng.uniform(0.15, 0.85, 2), 0.4
    elif len(faces):
        anchor, margin = faces[0, 1], 0.06 + 0.3 * faces[0, 0, 0] * zoom / SIDE
    else:
        anchor, margin = extent * rng.uniform(0.35, 0.65, 2), 0.4 if fill else 0.06
    centre = SIDE * rng.uniform(min(margin, 0.45), 1 - min(margin, 0.45), 2)
    if beneath is not None:
        reach = (extent * zoom + 0.9 * beneath[:, 0]) / 2
        if (np.abs(beneath[:, 1] - centre) < reach).all(axis=1).any():
            return beneath
    mirror = rng.random() < 0.5
    stretch = np.exp(rng.normal(0, 0.05)) ** np.array([1, -1])
    linear = cv2.getRotationMatrix2D((0, 0), degrees, zoom)[:, :2] * stretch
    linear[:, 0] *= -1 if mirror else 1
    shift = centre - linear @ anchor
    border = cv2.BORDER_REFLECT if fill else cv2.BORDER_TRANSPARENT
    cv2.warpAffine(image, np.c_[linear, shift], (SIDE, SIDE), canvas, borderMode=border)
    points = faces[:, 1:][:, _MIRRORED if mirror else slice(None)] @ linear.T + shift
    moved = np.concatenate([faces[:, :1] * zoom * stretch, points], axis=1)
    return cast(Floats, moved if beneath is None else np.concatenate([beneath, moved]))


def targets(faces: Floats) -> tuple[Floats, Floats]:
    """What each cell should predict, as (CHANNELS, rows, columns), and each cell's weight.

    Cells near a face's centre share a weight of about 1 and the ring around them has none.
    """
    wanted = np.zeros((CHANNELS, *_CELLS.shape[1:]), np.float32)
    weight = np.ones(_CELLS.shape[1:], np.float32)
    for face in faces:
        size, centre = face[0, :, None, None], face[1, :, None, None]
        distance = np.hypot(*((_CELLS - centre) / np.maximum(size, 4 * STRIDE)))
        weight[(distance < 0.33) & (wanted[0] == 0)] = 0
        near = distance < 0.18
        if face[0, 0] >= _SMALLEST_FACE and near.any() and 0 < centre.min() <= centre.max() < SIDE:
            offsets = (face[1:, :, None] - _CELLS[:, near]) / size[:, 0]
            wanted[0, near] = 1
            wanted[1:3, near] = np.log(size[:, 0] / SIZE_UNIT)
            wanted[3:, near] = offsets.reshape(12, -1)
            weight[near] = 1 / near.sum()
    return wanted, weight
