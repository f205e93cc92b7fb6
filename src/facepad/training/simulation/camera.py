"""A cheap camera, from its lens to its JPEG. It films live faces and attacks alike."""

from typing import cast

import cv2
import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.training.augment import compress, saturated, toned
from facepad.training.simulation.shot import between, blur, distance_from_a_point, places

_LEVELS = np.linspace(0, 1, 256)[:, np.newaxis]
_WARMTH, _GREENNESS = np.array([1, 0, -1]), np.array([-0.4, 0.6, -0.4])


def filmed(image: Pixels, rng: np.random.Generator, whole: bool) -> Pixels:
    """The picture as a webcam would have seen its scene: flatter, paler and noisier than a photo.

    A `whole` view is darker toward its corners, and too small to show the sensor's mosaic.
    """
    light = blur(np.square(image, dtype=np.float32) / 255**2, rng.uniform(0.3, 0.6 if whole else 1))
    balance = np.exp(rng.normal(0.02, 0.12) * _WARMTH + rng.normal(0.04, 0.09) * _GREENNESS)
    gains = (balance * np.exp(rng.normal(-0.1, 0.35))).astype(np.float32)
    flare = float(light.mean()) * between(rng, 0.01, 0.3)
    light = (light + flare) * gains
    if whole:  # The corners lose red first.
        loss = between(rng, 0.1, 2.5) * np.array([rng.uniform(1, 1.5), 1, 1], np.float32)
        light /= 1 + distance_from_a_point(*places(image), rng, 0.3)[..., np.newaxis] * loss
    noise = between(rng, 0.5, 3 if whole else 7)
    sensed = _sensed(light, noise, rng) if whole else _demosaiced(light, noise, rng)
    return compress(_developed(sensed, rng), int(rng.integers(75 if whole else 55, 97)))


def _sensed(light: Floats, noise: float, rng: np.random.Generator) -> Pixels:
    """Shot noise grows with the light's root, so it is even after the root is taken."""
    levels = 255 * np.sqrt(light) + noise * rng.standard_normal(light.shape, np.float32)
    return cast(Pixels, levels.clip(0, 255).astype(np.uint8))


def _demosaiced(light: Floats, noise: float, rng: np.random.Generator) -> Pixels:
    """Each pixel senses one colour, so fine patterns come out in false ones."""
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    return cast(Pixels, cv2.cvtColor(_sensed(mosaic, noise, rng), cv2.COLOR_BayerRGGB2RGB_EA))


def _developed(image: Pixels, rng: np.random.Generator) -> Pixels:
    if rng.random() < 0.5:
        image = cast(Pixels, cv2.bilateralFilter(image, 5, rng.uniform(10, 45), 2))
    bend = rng.uniform(-0.09, 0.04) * np.sin(2 * np.pi * _LEVELS)
    curve = (_LEVELS - bend) ** np.exp(rng.normal(0, 0.12))
    image = saturated(toned(image, curve), rng.uniform(0.55, 1.1))
    amount = rng.uniform(-0.3, 1.3)
    soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 1.5))
    return cast(Pixels, cv2.addWeighted(image, 1 + amount, soft, -amount, 0))
