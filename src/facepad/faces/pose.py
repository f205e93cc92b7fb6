"""Which way a head is turned, from its five landmarks."""

import math

from facepad.runtime.arrays import Floats

_NOSE_DEPTH = 0.5  # How far its tip stands before the eyes and mouth, in distances between eyes.


def yaw_of(landmarks_xy: Floats) -> float | None:
    """Degrees, positive when people turn to their own left in an unmirrored picture.

    It is read from the nose's place in the affine frame of the eyes and mouth, which tilting or
    turning a flat picture hardly changes. None if those lie on one line.
    """
    left, right, nose, *mouth = (complex(x, y) for x, y in landmarks_xy.tolist())
    origin = (left + right) / 2
    down = (sum(mouth) / 2 - origin).conjugate()
    spanned = ((right - left) * down).imag  # A cross product.
    if not abs(spanned) > 1:
        return None
    sideways = ((nose - origin) * down).imag / spanned
    return math.degrees(math.atan(sideways / _NOSE_DEPTH))
