"""Simulated recaptures: a picture as a camera might see it on a screen or on paper.

They serve training and the demo, and never count toward an accuracy figure.
"""

from collections.abc import Sequence
from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Box, Floats, Pixels


def simulate_recapture(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The face stays where it was. The medium's edge is in view about half the time."""
    height, width = image_rgb.shape[:2]
    face_width = face_box[2] - face_box[0]
    detail = min(rng.uniform(60, 220) / face_width, 1.0)
    shown: Floats = resize(scale_by(image_rgb, detail), width, height).astype(np.float32) / 255
    x, y = (np.arange(n, dtype=np.float32) / face_width for n in (width, height))
    y = y[:, np.newaxis]
    on_screen = rng.random() < 0.55
    shown = _screen(shown, x, y, face_width, rng) if on_screen else _paper(shown, rng)
    spread = (x - rng.uniform(0, x.max())) ** 2 + (y - rng.uniform(0, y.max())) ** 2
    glare = rng.uniform(0, 0.4) * np.exp(-spread / rng.uniform(0.1, 1.2))
    shown = shown + glare[..., np.newaxis] * (1 - shown)
    result = (shown.clip(0, 1) * 255).astype(np.uint8)
    return _framed(result, face_box, on_screen, rng) if rng.random() < 0.55 else result


def simulate_held_photo(
    image_rgb: Pixels, face_box: Box, rng: np.random.Generator, rooms: Sequence[Pixels]
) -> Pixels:
    """A good, borderless print of the head before one of `rooms`. Its edge gives it away."""
    height, width = image_rgb.shape[:2]
    room = resize(rooms[int(rng.integers(len(rooms)))], width, height)
    photo = image_rgb.astype(np.float32) / 255
    photo += rng.uniform(0, 0.5) * (_paper(photo, rng) - photo)
    photo = (photo * rng.uniform(180, 280)).clip(0, 255).astype(np.uint8)
    left, top, right, bottom = face_box
    spare = rng.uniform((0.05, 0.12, 0.05, 0.08), (0.35, 0.45, 0.35, 0.45))
    x, y = (right - left) * spare[::2], (bottom - top) * spare[1::2]
    centre = (left + right + x[1] - x[0]) / 2, (top + bottom + y[1] - y[0]) / 2
    size = right - left + x.sum(), bottom - top + y.sum()
    corners = cv2.boxPoints((centre, size, rng.normal(0, 4))) + rng.normal(0, size[0] / 50, (4, 2))
    mask = cv2.fillConvexPoly(np.zeros((height, width), np.float32), corners.astype(np.int32), (1,))
    cover = cv2.GaussianBlur(mask, (0, 0), size[0] * rng.uniform(0.003, 0.012))
    return cast(Pixels, cv2.blendLinear(photo, room, cover, 1 - cover))


def _screen(shown: Floats, x: Floats, y: Floats, pixels: int, rng: np.random.Generator) -> Floats:
    """A screen is bluish, clips its highlights, and beats against the sensor's grid."""
    angle, bend = rng.uniform(0, np.pi), rng.normal(0, 0.1)
    cycles = rng.uniform(10, max(min(pixels / 3, 45), 11))
    phase = 2 * np.pi * cycles * (x * np.cos(angle) + y * np.sin(angle) + bend * x * y)
    colours = np.arange(3) * rng.choice([0, 2.1])
    moire = np.sin(np.add(phase[..., np.newaxis], colours, dtype=np.float32))
    tint = np.array([rng.uniform(0.85, 1.0), 1.0, rng.uniform(1.0, 1.25)]) * rng.uniform(1.0, 1.35)
    lit = shown ** rng.uniform(1.0, 1.5) * tint.astype(np.float32) + rng.uniform(0, 0.1)
    return cast(Floats, lit * (1 + rng.uniform(0.01, 0.09) * moire))


def _paper(shown: Floats, rng: np.random.Generator) -> Floats:
    """Ink has a narrow gamut and no true black, and a printer leaves grain and bands."""
    grey = shown.mean(axis=2, keepdims=True)
    inked = (grey + (shown - grey) * rng.uniform(0.3, 1.0)).clip(0) ** rng.uniform(0.7, 1.3)
    black, white = rng.uniform(0.1, 0.3), rng.uniform(0.7, 0.95)
    grain = rng.standard_normal(grey.shape, dtype=np.float32) * rng.uniform(0.005, 0.035)
    bands = rng.standard_normal((len(grey), 1, 1), dtype=np.float32) * rng.uniform(0, 0.015)
    tint = rng.normal(1, 0.04, 3).astype(np.float32)
    return cast(Floats, (black + (white - black) * inked + grain + bands) * tint)


def _framed(shown: Pixels, face_box: Box, on_screen: bool, rng: np.random.Generator) -> Pixels:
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
    shade = int(rng.integers(5, 45) if on_screen else rng.integers(170, 245))
    cv2.fillConvexPoly(room, outer, (shade, shade, shade), cv2.LINE_AA)
    mask = cv2.fillConvexPoly(np.zeros((height, width), np.uint8), inner, (255,))
    return cast(Pixels, cv2.copyTo(shown, mask, room))
