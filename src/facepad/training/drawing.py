"""Simulated drawings, which teach a model that a likeness of a face is not a live one."""

from typing import cast

import cv2
import numpy as np

from facepad.faces.face import clip_box, scale_box
from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Box, Pixels
from facepad.training.painting import paint


def simulate_drawing(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The picture as a watercolour, a cartoon or a pencil sketch: plainly no photo."""
    small = scale_by(image_rgb, rng.uniform(70, 130) / (face_box[2] - face_box[0]))
    chance = rng.random()
    style = _watercolour if chance < 0.3 else _cartoon if chance < 0.8 else _pencil
    return resize(style(small, rng), image_rgb.shape[1], image_rgb.shape[0])


def simulate_artwork(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The picture in finer work, most often a painting, which can come close to a photo."""
    zoom = rng.uniform(60, 140) / (face_box[2] - face_box[0])
    small = scale_by(image_rgb, zoom)
    if rng.random() < 0.82:
        drawn = paint(small, clip_box(scale_box(face_box, zoom), small.shape), rng)
    else:
        drawn = (_watercolour if rng.random() < 0.5 else _colour_pencil)(small, rng)
    return resize(drawn, image_rgb.shape[1], image_rgb.shape[0])


def _watercolour(image: Pixels, rng: np.random.Generator) -> Pixels:
    reach, contrast = rng.uniform(20, 70), rng.uniform(0.25, 0.5)
    return cast(Pixels, cv2.stylization(image, sigma_s=reach, sigma_r=contrast))


def _cartoon(image: Pixels, rng: np.random.Generator) -> Pixels:
    step = int(rng.integers(28, 64))
    flat = cv2.medianBlur(image, int(rng.choice([5, 7, 9]))) // step
    fills = np.minimum(flat.astype(int) * step + step // 2, 255).astype(np.uint8)
    grey = cv2.medianBlur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), 3)
    lines = cv2.adaptiveThreshold(
        grey, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 7, rng.uniform(3, 9)
    )
    return cast(Pixels, np.minimum(fills, lines[..., np.newaxis]))


def _pencil(image: Pixels, rng: np.random.Generator) -> Pixels:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    shade = cv2.GaussianBlur(grey, (0, 0), rng.uniform(2, 12))
    pencil = cv2.divide(grey, shade, scale=rng.uniform(190, 255))
    return cast(Pixels, cv2.cvtColor(pencil, cv2.COLOR_GRAY2RGB))


def _colour_pencil(image: Pixels, rng: np.random.Generator) -> Pixels:
    reach, contrast, shade = rng.uniform((30, 0.04, 0.03), (70, 0.12, 0.08))
    _, drawn = cv2.pencilSketch(image, sigma_s=reach, sigma_r=contrast, shade_factor=shade)
    return cast(Pixels, drawn)
