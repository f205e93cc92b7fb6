"""A photo as an illustrator would paint it: even brushwork, bold shading, one palette, ink lines.

The face keeps its shape, so that a model does not learn to reject people with unusual ones.
"""

from typing import cast

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.runtime.arrays import Box, Floats, Pixels

_TONES = (0, 25, 50, 75, 100)  # Lightness, from shadow to highlight.
_RICHNESS = np.array([[0.2], [0.9], [1.2], [0.9], [0.2]])  # Of the skin's colour at each tone.


def paint(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """Widths are in pixels, and suit a face about 100 across."""
    lab = cast(Floats, cv2.cvtColor(image_rgb.astype(np.float32) / 255, cv2.COLOR_RGB2Lab))
    lab = _brush(lab, rng)
    light = _shade(lab[..., 0], face_box, rng)
    ink = _ink(light, face_box, rng)
    if rng.random() < 0.3:
        light = _in_bands(light, rng)
    colour = _palette(lab[..., 1:], light, face_box, rng)
    painted = np.dstack([light.clip(0, 100), colour]).astype(np.float32)
    rgb = cv2.cvtColor(painted, cv2.COLOR_Lab2RGB) * (1 - ink[..., np.newaxis])
    return cast(Pixels, (255 * rgb).round().astype(np.uint8))


def _brush(lab: Floats, rng: np.random.Generator) -> Floats:
    """Smear along the contours, sometimes with uneven dabs of paint, and flatten what is left."""
    flow, length = _flow(lab[..., 0]), rng.uniform(0.5, 3)
    if rng.random() < 0.25:
        dabs = _blur(rng.standard_normal(lab.shape, np.float32), rng.uniform(0.8, 1.8))
        lab, length = lab + dabs * (rng.uniform(2, 5) / float(dabs.std())), rng.uniform(2.5, 5)
    smeared = _smear(lab, flow, length)
    return cast(Floats, cv2.bilateralFilter(smeared, 7, rng.uniform(2, 10), rng.uniform(1.5, 3)))


def _shade(light: Floats, face_box: Box, rng: np.random.Generator) -> Floats:
    """Light the face evenly, and give its forms and details the same strength everywhere."""
    broad, forms = _blur(light, 14), _blur(light, rng.uniform(1.5, 3))
    shaded = (broad - cut(broad, face_box).mean()) * rng.uniform(0.6, 1.2) + rng.uniform(38, 68)
    shaded += _level(forms - broad, rng.uniform(11, 22), 10, rng)
    shaded += _level(light - forms, rng.uniform(5, 15), 5, rng)
    if rng.random() < 0.6:  # A second lamp from any side, as if lightness were height.
        across, down = _slopes(_blur(shaded, rng.uniform(1.5, 4)))
        slope = rng.normal() * down + rng.normal() * across
        shaded += rng.uniform(4, 11) * np.tanh(slope / (cut(slope, face_box).std() + 1e-3))
    return _smear(shaded, _flow(shaded), rng.uniform(0.5, 2.5))


def _level(detail: Floats, strength: float, reach: float, rng: np.random.Generator) -> Floats:
    local = np.sqrt(_blur(detail**2, reach))
    return cast(Floats, detail * strength / (local + strength * rng.uniform(0.3, 1)))


def _ink(light: Floats, face_box: Box, rng: np.random.Generator) -> Floats:
    """From 0 to 1: lines where the face is darkest for its surroundings."""
    width = rng.uniform(0.5, 1.2)
    valleys = _blur(light, 1.8 * width) - _blur(light, width)
    faint, full = np.percentile(cut(valleys, face_box), [rng.uniform(72, 92), 99])
    return cast(
        Floats, ((valleys - faint) / (full - faint + 0.05)).clip(0, 1) * rng.uniform(0.1, 1)
    )


def _in_bands(light: Floats, rng: np.random.Generator) -> Floats:
    step = rng.uniform(9, 24)
    middle = (light // step + 0.5) * step
    return cast(Floats, middle + step / 2 * np.tanh((light - middle) / step * rng.uniform(4, 14)))


def _palette(colour: Floats, light: Floats, face_box: Box, rng: np.random.Generator) -> Floats:
    """Stronger colours, and skin whose colour follows from its lightness alone."""
    colour = _blur(colour, rng.uniform(0.5, 2))
    around = np.zeros_like(light)
    cut(around, face_box)[:] = 1
    likeness = np.exp(-np.square(colour - np.median(cut(colour, face_box), (0, 1))).sum(2) / 250)
    is_skin = likeness * np.minimum(3 * _blur(around, 15), 1) * rng.uniform(0.5, 1)
    paints = rng.normal([13, 18], [8, 9]) * _RICHNESS + rng.normal(0, 3.5, (len(_TONES), 2))
    skin = np.dstack([np.interp(light, _TONES, axis) for axis in paints.T])
    colour = colour * rng.uniform(0.8, 2)
    return cast(Floats, colour + is_skin[..., np.newaxis] * (skin - colour))


def _flow(light: Floats) -> Floats:
    """(H, W, 2) unit steps, x then y, along the contours of `light`."""
    across, down = _slopes(light)
    angle = np.arctan2(_blur(2 * across * down, 2.5), _blur(across**2 - down**2, 2.5)) / 2
    return np.dstack([-np.sin(angle), np.cos(angle)])


def _smear(layers: Floats, flow: Floats, length: float) -> Floats:
    rows, columns = np.indices(flow.shape[:2], np.float32)
    places = np.dstack([columns, rows])
    shifted = [
        cv2.remap(layers, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
        for step in np.linspace(-length, length, 5).tolist()
        for x, y in [cv2.split(places + step * flow)]
    ]
    return cast(Floats, np.mean(shifted, axis=0))


def _slopes(values: Floats) -> tuple[Floats, Floats]:
    return np.gradient(values, axis=1), np.gradient(values, axis=0)


def _blur(values: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(values, (0, 0), sigma))
