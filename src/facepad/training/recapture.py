"""Simulated recaptures: a picture as a camera might see it on a screen or on paper.

They serve training and the demo, and never count toward an accuracy figure.
"""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Pixels
from facepad.training.simulation.surfaces import on_paper, on_screen


def simulate_recapture(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The face stays where it was. The medium's edge is in view about half the time."""
    is_screen = rng.random() < 0.55
    shown = (on_screen if is_screen else on_paper)(image_rgb, rng.uniform(1.3, 1.8), rng)
    return _framed(shown, face_box, is_screen, rng) if rng.random() < 0.55 else shown


def _framed(shown: Pixels, face_box: Box, is_screen: bool, rng: np.random.Generator) -> Pixels:
    """Draw a bezel or a paper margin around the face, with a blurred room behind it."""
    height, width = shown.shape[:2]
    left, top, right, bottom = face_box
    size = (right - left) * rng.uniform(1.25, 2.0), (bottom - top) * rng.uniform(1.3, 2.2)
    centre, degrees = ((left + right) / 2, (top + bottom) / 2), rng.normal(0, 5)
    border = (right - left) * rng.uniform(0.06, 0.3)
    inner, outer = (
        cv2.boxPoints((centre, (size[0] + extra, size[1] + extra), degrees)).astype(np.int32)
        for extra in (0, border)
    )
    room = resize(resize(shown[::-1], 4, 4), width, height)
    shade = int(rng.integers(5, 45) if is_screen else rng.integers(170, 245))
    cv2.fillConvexPoly(room, outer, (shade, shade, shade), cv2.LINE_AA)
    mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), inner, (255,))
    return cast(Pixels, cv2.copyTo(shown, mask, room))
