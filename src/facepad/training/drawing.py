"""Simulated drawings, which teach a model that a likeness of a face is not a live one."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Box, Pixels


def simulate_drawing(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The picture as a painting, a cartoon or a pencil sketch."""
    small = scale_by(image_rgb, rng.uniform(70, 130) / (face_box[2] - face_box[0]))
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)
    style = rng.random()
    if style < 0.3:
        drawn = cv2.stylization(small, sigma_s=rng.uniform(20, 70), sigma_r=rng.uniform(0.25, 0.5))
    elif style < 0.8:
        step = int(rng.integers(28, 64))
        flat = cv2.medianBlur(small, int(rng.choice([5, 7, 9]))) // step
        fills = np.minimum(flat.astype(int) * step + step // 2, 255).astype(np.uint8)
        smooth = cv2.medianBlur(grey, 3)
        lines = cv2.adaptiveThreshold(
            smooth, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 7, rng.uniform(3, 9)
        )
        drawn = np.minimum(fills, lines[..., np.newaxis])
    else:
        shade = cv2.GaussianBlur(grey, (0, 0), rng.uniform(2, 12))
        pencil = cv2.divide(grey, shade, scale=rng.uniform(190, 255))
        drawn = cv2.cvtColor(pencil, cv2.COLOR_GRAY2RGB)
    return resize(cast(Pixels, drawn), image_rgb.shape[1], image_rgb.shape[0])
