"""Which way a head is turned, from its five landmarks."""

import math

import numpy as np

from facepad.runtime.arrays import Floats

_NOSE_DEPTH = 0.5  # How far its tip stands before the eyes and mouth, in distances between eyes.


def yaw_of(landmarks_xy: Floats) -> float | None:
    """Degrees, positive when people turn to their own left in an unmirrored picture.

    It is read from the nose's place in the affine frame of the eyes and mouth, which tilting or
    turning a flat picture hardly changes. None if those lie on one line.
    """
    eyes, nose, mouth = landmarks_xy[:2], landmarks_xy[2], landmarks_xy[3:]
    origin = eyes.mean(axis=0)
    axes = np.column_stack([eyes[1] - eyes[0], mouth.mean(axis=0) - origin])
    if not abs(np.linalg.det(axes)) > 1:
        return None
    sideways, _ = np.linalg.solve(axes, nose - origin)
    return math.degrees(math.atan(sideways / _NOSE_DEPTH))
