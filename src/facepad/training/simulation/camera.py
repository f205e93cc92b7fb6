"""A cheap camera, from its lens to its JPEG. It films live faces and attacks alike."""

from typing import cast

import cv2
import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.training.augment import LEVELS, compress, saturated, toned
from facepad.training.simulation.shot import between, blur, distance_from_a_point, places

_WARMTH, _GREENNESS = np.array([1, 0, -1]), np.array([-0.4, 0.6, -0.4])


def filmed(image: Pixels, rng: np.random.Generator, whole: bool) -> Pixels:
    """The picture as a webcam would have seen its scene: flatter, paler and noisier than a photo.

    A `whole` view is darker toward its corners, and too small to show the sensor's mosaic.
    """
    light = blur(np.square(image, dtype=np.float32) / 255**2, rng.uniform(0.3, 0.6 if whole else 1))
    balance = np.exp(rng.normal(0.02, 0.12) * _WARMTH + rng.normal(0.04, 0.09) * _GREENNESS)
    gains = (balance * np.exp(rng.normal(-0.1, 0.35))).astype(np.float32)
    flare = float(light.mean()) * between(rng, 0.02, 0.6)
    light = (light + flare) * gains
    if whole:  # The corners lose red first.
        loss = between(rng, 0.1, 2.5) * np.array([rng.uniform(1, 1.5), 1, 1], np.float32)
        light /= 1 + distance_from_a_point(*places(image), rng, 0.3)[..., np.newaxis] * loss
    noise = between(rng, 1, 5 if whole else 12)
    sensed = _sensed(light, noise, rng) if whole else _demosaiced(light, noise, rng)
    return compress(_developed(sensed, noise, rng), int(rng.integers(65, 99)))


def _sensed(light: Floats, noise: float, rng: np.random.Generator) -> Pixels:
    """Shot noise grows with the light's root, so it is even after the root is taken."""
    levels = 255 * np.sqrt(light) + noise * rng.standard_normal(light.shape, np.float32)
    return cast(Pixels, levels.clip(0, 255).astype(np.uint8))


def _demosaiced(light: Floats, noise: float, rng: np.random.Generator) -> Pixels:
    """Each pixel senses one colour, so fine patterns come out in false ones."""
    mosaic = light[..., 1].copy()
    mosaic[::2, ::2], mosaic[1::2, 1::2] = light[::2, ::2, 0], light[1::2, 1::2, 2]
    return cast(Pixels, cv2.cvtColor(_sensed(mosaic, noise, rng), cv2.COLOR_BayerRGGB2RGB_EA))


def _developed(image: Pixels, noise: float, rng: np.random.Generator) -> Pixels:
    if rng.random() < 0.5:
        image = cast(Pixels, cv2.bilateralFilter(image, 5, rng.uniform(10, 45), 2))
    if rng.random() < 0.5:  # Denoising leaves blotches of colour.
        height, width = (np.array(image.shape[:2]) / between(rng, 1.3, 5) + 1).astype(int)
        blotches = (
            rng.standard_normal((height, width, 3), np.float32) * noise * rng.uniform(0.2, 0.8)
        )
        spread = cv2.resize(blotches, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        image = cast(Pixels, cv2.add(image, spread, dtype=cv2.CV_8U))
    bend = rng.uniform(-0.09, 0.04) * np.sin(2 * np.pi * LEVELS)
    curve = (LEVELS - bend) ** np.exp(rng.normal(0, 0.12))
    image = saturated(toned(image, curve), rng.uniform(0.45, 1.05))
    amount = rng.uniform(-0.3, 1.8)
    soft = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 1.5))
    return cast(Pixels, cv2.addWeighted(image, 1 + amount, soft, -amount, 0))
