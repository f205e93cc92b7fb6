"""Resizing that is quick and does not alias."""

from typing import cast

import cv2

from facepad.runtime.arrays import Pixels


def resize(image: Pixels, width: int, height: int) -> Pixels:
    """Resize by halving while that is possible, then bilinearly.

    OpenCV halves far faster than it averages areas at any other ratio.
    """
    halved = halve_toward(image, width, height)
    return cast(Pixels, cv2.resize(halved, (width, height), interpolation=cv2.INTER_LINEAR))


def halve_toward(image: Pixels, width: int, height: int) -> Pixels:
    """The first steps of `resize`, which all smaller sizes share."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        half = (image.shape[1] // 2, image.shape[0] // 2)
        image = cast(Pixels, cv2.resize(image, half, interpolation=cv2.INTER_LINEAR))
    return image


def scaled_size(image: Pixels, factor: float) -> tuple[int, int]:
    height, width = image.shape[:2]
    return max(round(width * factor), 1), max(round(height * factor), 1)


def scale_by(image: Pixels, factor: float) -> Pixels:
    return resize(image, *scaled_size(image, factor))


def shrink_to(image: Pixels, long_side: int) -> Pixels:
    """Shrink a picture whose long side is longer than `long_side`."""
    factor = long_side / max(image.shape[:2])
    return scale_by(image, factor) if factor < 1 else image
