"""How a picture looks to a camera on a screen or on paper. `strength` runs from 0 to 1."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.augment import saturated, toned
from facepad.training.simulation.shot import as_point, between, lit, smooth_noise

_LEVELS = np.linspace(0, 1, 256)[:, np.newaxis]


def on_screen(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """A screen is bluish, clips its highlights, dims off its axis, and beats against the sensor."""
    white = 1 + strength * np.array([rng.uniform(-0.2, 0.03), 0, rng.uniform(-0.03, 0.28)])
    gain, black = 1 + strength * rng.uniform(-0.1, 0.5), strength * rng.uniform(-0.1, 0.12)
    curve = (_LEVELS ** (1 + strength * rng.uniform(-0.1, 0.9)) * gain + black) * white
    shown = saturated(toned(_softened(image, rng), curve), 1 + strength * rng.uniform(-0.3, 0.4))
    x, y = _places(image)
    light = 1.1 / (1 + strength * between(rng, 0.2, 4) * _distance(x, y, rng, 0.3))
    if rng.random() < 0.6:
        angle, period = rng.uniform(0, np.pi), between(rng, 2.2, 14) / max(image.shape)
        lines = x * float(np.cos(angle)) + y * float(np.sin(angle))
        lines = lines + rng.uniform(0, 0.04) * smooth_noise(image.shape, 3, rng)
        light = light * (
            1 + strength * rng.uniform(0.01, 0.09) * np.sin(2 * np.pi * lines / period)
        )
    if rng.random() < 0.25:  # The backlight flickers while the sensor is read, row by row.
        light = light * (1 + strength * rng.uniform(0.01, 0.06) * np.sin(y * between(rng, 20, 250)))
    shown = lit(shown, light)
    glow = resize(cast(Pixels, cv2.blur(scale_by(shown, 1 / 8), (3, 3))), *image.shape[1::-1])
    share = strength * rng.uniform(0, 0.2)
    if rng.random() < 0.4:
        shown = _with_lamps(shown, rng)
    return _with_glare(
        cast(Pixels, cv2.addWeighted(shown, 1 - share, glow, share, 0)), strength, rng
    )


def on_paper(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """Ink has a narrow gamut and no true black, and a printer leaves grain and bands."""
    black, white = strength * rng.uniform(0.03, 0.28), 1 - strength * rng.uniform(-0.1, 0.25)
    inked = _LEVELS ** np.exp(strength * rng.normal(0, 0.25, 1) + strength * rng.normal(0, 0.07, 3))
    curve = (black + (white - black) * inked) * (1 + strength * rng.normal(0, 0.04, 3))
    colour = 0 if rng.random() < 0.06 else 1 - strength * rng.uniform(-0.15, 0.6)
    shown = toned(saturated(_softened(image, rng), colour), curve)
    grain = rng.standard_normal(image.shape[:2], np.float32) * rng.uniform(0, 0.04)
    lines = (len(image), 1) if rng.random() < 0.5 else (1, image.shape[1])
    bands = rng.standard_normal(lines, np.float32) * rng.uniform(0, 0.025)
    shade = rng.uniform(0.02, 0.1) * smooth_noise(image.shape, 3, rng)
    return _with_glare(lit(shown, 1 + strength * (grain + bands + shade)), strength, rng)


def _softened(image: Pixels, rng: np.random.Generator) -> Pixels:
    if rng.random() < 0.5:
        return image
    return resize(scale_by(image, rng.uniform(0.5, 1)), *image.shape[1::-1])


def _with_lamps(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Glass mirrors the room's bulbs and tubes, on the face and beside it alike."""
    lamps, extent = np.zeros_like(image), np.array(image.shape[1::-1])
    colour = rng.uniform(50, 200) * np.array([1, rng.uniform(0.7, 1), rng.uniform(0.4, 1)])
    for _ in range(rng.integers(1, 7)):
        start = rng.random(2) * extent * (1, 0.7)
        end = start + rng.normal(0, 0.07, 2) * extent * rng.integers(2)
        width = max(round(extent.min() * between(rng, 0.008, 0.04)), 1)
        cv2.line(lamps, as_point(start), as_point(end), colour.tolist(), width)
    soft = cv2.GaussianBlur(lamps, (0, 0), extent.min() * between(rng, 0.003, 0.015))
    return cast(Pixels, cv2.add(image, soft))


def _with_glare(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """A lamp, or a window with straight edges, mirrored in the surface."""
    if rng.random() < 0.45:
        return image
    x, y = _places(image)
    if rng.random() < 0.6:
        glare = np.exp(-_distance(x, y, rng) / between(rng, 0.005, 0.3))
    else:
        across = (x - rng.uniform(0, x.max())) + rng.normal(0, 0.5) * (y - y.mean())
        glare = ((rng.uniform(0.03, 0.25) - np.abs(across)) * between(rng, 8, 80)).clip(0, 0.6)
    return ~lit(~image, 1 - (0.3 + 0.7 * strength) * rng.uniform(0.1, 0.55) * glare)


def _places(image: Pixels) -> tuple[Floats, Floats]:
    """A row of x and a column of y, in units of the picture's long side."""
    y, x = (np.arange(n, dtype=np.float32) / max(image.shape) for n in image.shape[:2])
    return x, y[:, np.newaxis]


def _distance(x: Floats, y: Floats, rng: np.random.Generator, inset: float = 0) -> Floats:
    """The squared distance from a random point, which keeps a share `inset` from the edges."""
    across, down = (rng.uniform(inset, 1 - inset, 2) * (x.max(), y.max())).tolist()
    return cast(Floats, (x - across) ** 2 + (y - down) ** 2)
