"""How a picture looks to a camera on a screen or on paper. `strength` runs from 0 to 1."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.augment import LEVELS, compress, saturated, toned
from facepad.training.simulation.rasters import halftone, subpixel_grid
from facepad.training.simulation.rooms import room
from facepad.training.simulation.shot import (
    as_point,
    between,
    distance_from_a_point,
    lit,
    places,
    smooth_noise,
)

_COOL, _PINK = np.array([-0.7, 0, 1]), np.array([0.5, -0.6, 0.3])


def on_screen(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """A photo's contrast and colour are raised once by its camera, and again by the one that films.

    A screen is also bluer and pinker than a room's light, clips its highlights, dims off its axis,
    mirrors the room, and beats against the sensor.
    """
    coolness = rng.uniform(-0.02, 0.2) if rng.random() < 0.88 else -rng.uniform(0, 0.15)
    white = np.exp(strength * (coolness * _COOL + rng.uniform(-0.03, 0.15) * _PINK))
    gain = np.exp(strength * rng.uniform(-0.2, 0.55))
    black = strength * rng.uniform(-0.08, 0.1) * np.array([0.8, 0.8, rng.uniform(0.8, 1.8)])
    curve = (LEVELS ** (1 + strength * rng.uniform(-0.1, 0.7)) * gain + black) * white
    shown = toned(saturated(_stored(image, rng), 1 + strength * rng.uniform(-0.15, 0.6)), curve)
    x, y = places(image)
    light = 1.1 / (1 + strength * between(rng, 0.15, 6) * distance_from_a_point(x, y, rng, 0.3))
    if rng.random() < 0.2:  # The backlight flickers while the sensor is read, row by row.
        light = light * (1 + strength * rng.uniform(0.01, 0.06) * np.sin(y * between(rng, 20, 250)))
    shown = lit(shown, light)
    glow = resize(cast(Pixels, cv2.blur(scale_by(shown, 1 / 8), (3, 3))), *image.shape[1::-1])
    share = strength * rng.uniform(0, 0.2)
    shown = cast(Pixels, cv2.addWeighted(shown, 1 - share, glow, share, 0))
    if rng.random() < 0.4:
        shown = _with_reflection(shown, rng)
    if rng.random() < 0.4:
        shown = _with_lamps(shown, rng)
    shown = _with_glare(shown, strength, rng)
    if rng.random() < 0.55:  # A phone's pixels are too fine to show, or it is out of focus.
        return held_near(shown, rng)
    return _times(shown, subpixel_grid(image.shape, rng))


def on_paper(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """Ink has a narrow gamut and no true black, and a printer leaves dots and bands."""
    black, white = strength * rng.uniform(0.03, 0.28), 1 - strength * rng.uniform(-0.1, 0.25)
    inked = LEVELS ** np.exp(strength * rng.normal(0, 0.25, 1) + strength * rng.normal(0, 0.07, 3))
    curve = (black + (white - black) * inked) * (1 + strength * rng.normal(0, 0.04, 3))
    colour = 0 if rng.random() < 0.06 else 1 - strength * rng.uniform(-0.3, 0.6)
    shown = toned(saturated(_stored(image, rng), colour), curve)
    if rng.random() < 0.45:  # Photographic paper shows none.
        shown = _times(shown, halftone(shown, rng))
    lines = (len(image), 1) if rng.random() < 0.5 else (1, image.shape[1])
    bands = rng.standard_normal(lines, np.float32) * rng.uniform(0, 0.02)
    shade = rng.uniform(0.02, 0.1) * smooth_noise(image.shape, 3, rng)
    shown = _with_glare(lit(shown, 1 + strength * (bands + shade)), strength, rng)
    return held_near(shown, rng) if rng.random() < 0.4 else shown


def held_near(image: Pixels, rng: np.random.Generator) -> Pixels:
    """A fixed lens blurs what is held close to it, and the hand shakes."""
    kernel = np.zeros((11, 11), np.float32)
    shake = rng.normal(0, 1.5, 2).clip(-4, 4) * (rng.random() < 0.35)
    cv2.line(kernel, as_point(5 - shake), as_point(5 + shake), (1,))
    shaken = cv2.filter2D(image, -1, kernel / kernel.sum()) if shake.any() else image
    return cast(Pixels, cv2.GaussianBlur(shaken, (0, 0), between(rng, 0.3, 1.8)))


def _stored(image: Pixels, rng: np.random.Generator) -> Pixels:
    """The attacker's file was shrunk and compressed, on a grid of its own."""
    if rng.random() < 0.5:
        return image
    small = compress(scale_by(image, rng.uniform(0.5, 1)), int(rng.integers(45, 95)))
    return resize(small, *image.shape[1::-1])


def _times(image: Pixels, factor: Floats) -> Pixels:
    return cast(Pixels, cv2.multiply(image, factor, dtype=cv2.CV_8U))


def _with_reflection(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Light adds, so a mirrored room shows most where the screen is dark."""
    mirrored = resize(room((48, 48), rng), *image.shape[1::-1]).astype(np.float32)
    mirrored *= mirrored * (between(rng, 0.15, 0.65) / 255)
    return cast(Pixels, cv2.convertScaleAbs(cv2.magnitude(image.astype(np.float32), mirrored)))


def _with_lamps(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Glass mirrors the room's bulbs and tubes, on the face and beside it alike."""
    lamps, extent = np.zeros_like(image), np.array(image.shape[1::-1])
    colour = between(rng, 35, 200) * np.array([1, rng.uniform(0.7, 1), rng.uniform(0.4, 1)])
    for _ in range(rng.integers(1, 7)):
        start = rng.random(2) * extent * (1, 0.7)
        end = start + rng.normal(0, 0.07, 2) * extent * rng.integers(2)
        width = max(round(extent.min() * between(rng, 0.006, 0.035)), 1)
        cv2.line(lamps, as_point(start), as_point(end), colour.tolist(), width)
    soft = cv2.GaussianBlur(lamps, (0, 0), extent.min() * between(rng, 0.003, 0.015))
    return cast(Pixels, cv2.add(image, soft))


def _with_glare(image: Pixels, strength: float, rng: np.random.Generator) -> Pixels:
    """A lamp, or a window with straight edges, mirrored in the surface."""
    if rng.random() < 0.6:
        return image
    x, y = places(image)
    if rng.random() < 0.6:
        glare = np.exp(-distance_from_a_point(x, y, rng) / between(rng, 0.005, 0.3))
    else:
        across = (x - rng.uniform(0, x.max())) + rng.normal(0, 0.5) * (y - y.mean())
        glare = ((rng.uniform(0.03, 0.25) - np.abs(across)) * between(rng, 8, 80)).clip(0, 0.6)
    return ~lit(~image, 1 - (0.3 + 0.7 * strength) * rng.uniform(0.1, 0.55) * glare)
