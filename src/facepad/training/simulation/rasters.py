"""A screen's subpixels and a print's dots, as a sensor samples them.

Each raster is a sum of waves. A wave is weakened as the lens would blur it, and then read at the
centres of the sensor's pixels. One that is finer than those folds back to a coarser one, the moire.
Each function gives an (H, W, 3) factor for the picture.
"""

from typing import cast

import cv2
import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import between, smooth_noise

_SCREEN_ANGLES = np.radians([15, 75, 0])  # Of cyan, magenta and yellow, which hold back R, G and B.


def subpixel_grid(shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    """Stripes of red, green and blue, with a dark line between rows."""
    pitch, lens = between(rng, 0.75, 2.6), rng.uniform(0.22, 0.45)
    across, down = _plane(shape, rng.normal(0, 0.08) + rng.choice([0, np.pi / 2]), rng)
    depth = min(_passed(pitch, lens), 0.25) * rng.uniform(0.3, 1)
    rows = 1 + 0.5 * depth * _wave(down / pitch)
    return cast(
        Floats,
        cv2.merge([rows + depth * _wave(across / pitch - colour / 3) for colour in range(3)]),
    )


def halftone(image: Pixels, rng: np.random.Generator) -> Floats:
    """A laser's or a press's grids of dots, which show most in mid-tones.

    An inkjet's scattered dots are left out: they look like a sensor's noise.
    """
    inked = 4 * (shade := image.astype(np.float32) / 255) * (1 - shade)
    pitch, turn = between(rng, 1.2, 4), rng.normal(0, 0.1)
    depth = min(_passed(pitch, rng.uniform(0.4, 0.8)), 0.1) * rng.uniform(0.3, 1)
    grids = (_plane(image.shape, turn + angle, rng) for angle in _SCREEN_ANGLES)
    return 1 + inked * depth * cv2.merge([_wave(u / pitch) + _wave(v / pitch) for u, v in grids])


def _passed(pitch: float, lens: float) -> float:
    """The share of a wave's depth that a blur of `lens` pixels leaves."""
    return float(np.exp(-2 * (np.pi * lens / pitch) ** 2))


def _wave(turns: Floats) -> Floats:
    return cast(Floats, np.cos(2 * np.pi * turns))


def _plane(shape: tuple[int, ...], angle: float, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each pixel's place on the surface. Tilt and the lens bend it, which curves the fringes."""
    y, x = np.indices(shape[:2], np.float32)
    bend = smooth_noise(shape, 3, rng) * max(shape) * between(rng, 0.001, 0.01)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return x * cos + y * sin + bend, y * cos - x * sin + bend
