"""Changes that a different camera, room or file format would make to any picture."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Floats, Pixels

LEVELS = np.linspace(0, 1, 256)[:, np.newaxis]
_WARMTH = np.array([1.3, 0, -1.3])


def recolour(image: Pixels, rng: np.random.Generator, strength: float = 1.0) -> Pixels:
    """Vary exposure, contrast, white balance and saturation; sometimes drop the colour."""
    gain = np.exp(strength * (rng.normal(0, 0.15) + rng.normal(0, 0.05, 3)))
    if rng.random() < 0.12:
        gain *= rng.uniform(0.25, 0.7)
    curve = LEVELS ** np.exp(strength * rng.normal(0, 0.18)) * gain
    image = toned(image, curve + strength * rng.normal(0, 0.02))
    return saturated(image, 0.0 if rng.random() < 0.07 else np.exp(strength * rng.normal(0, 0.2)))


def relight(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Sometimes the poor light that is no sign of an attack: too bright, tinted, harsh or hazy."""
    choice = rng.random()
    if choice < 0.07:
        return toned(image, LEVELS * rng.uniform(1.2, 2.0))
    if choice < 0.14:
        return toned(image, LEVELS * np.exp(rng.normal(0, 0.12) * _WARMTH + rng.normal(0, 0.06, 3)))
    if choice < 0.18:
        return toned(image, LEVELS ** rng.uniform(1.3, 2.2) * rng.uniform(1, 1.4))
    if choice < 0.21:
        return toned(image, 1 - (1 - LEVELS) * rng.uniform(0.7, 0.9))
    return image


def toned(image: Pixels, curve: Floats) -> Pixels:
    """Apply a curve from 0 to 1, of the shape (256, 3) or (256, 1)."""
    table = (np.broadcast_to(curve, (1, 256, 3)).clip(0, 1) * 255).round().astype(np.uint8)
    return cast(Pixels, cv2.LUT(image, table))


def saturated(image: Pixels, saturation: float) -> Pixels:
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.299, 0.587, 0.114]] * 3)
    return cast(Pixels, cv2.transform(image, mix))


def degrade(image: Pixels, rng: np.random.Generator) -> Pixels:
    """Sometimes lose resolution, blur, sharpen, add noise or compress."""
    height, width = image.shape[:2]
    choice = rng.random()
    if choice < 0.2:
        image = resize(scale_by(image, rng.uniform(0.3, 0.9)), width, height)
    elif choice < 0.4:
        blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.5, 1.8))
        amount = -1.0 if choice < 0.32 else rng.uniform(0.3, 1.2)
        image = cast(Pixels, cv2.addWeighted(image, 1 + amount, blurred, -amount, 0))
    if rng.random() < 0.15:
        noise = rng.standard_normal(image.shape, dtype=np.float32) * rng.uniform(1, 7)
        image = (image + noise).clip(0, 255).astype(np.uint8)
    return compress(image, int(rng.integers(40, 96))) if rng.random() < 0.25 else image


def compress(image: Pixels, quality: int) -> Pixels:
    """The picture after a round trip through JPEG."""
    _, data = cv2.imencode(".jpg", image[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cast(Pixels, cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
