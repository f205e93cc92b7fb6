"""How far a head has turned, as opposed to a picture of one."""

import math
from typing import NamedTuple

import numpy as np

from facepad.model.results import FaceResult

# A flat picture must be tilted until it is under 0.7 as wide before its landmarks look turned. A
# head that is turned by 22 degrees is over 0.8 as wide. This is lenient, for the sake of low noses.
_LEAST_WIDTH, _WIDTH_PER_DEGREE = 0.98, 0.009
_SLIGHT = 12  # Degrees.


class Head(NamedTuple):
    yaw: float
    width: float
    """The distance between the eyes, over that from their line to the mouth."""

    @staticmethod
    def of(face: FaceResult) -> "Head | None":
        if face.yaw is None or face.landmarks_xy is None:
            return None
        points = np.array(face.landmarks_xy)
        across, down = points[1] - points[0], points[3:].mean(axis=0) - points[0]
        spanned = abs(across[0] * down[1] - across[1] * down[0])
        return Head(face.yaw, math.hypot(*across) ** 2 / max(float(spanned), 1))

    def turn_from(self, rest: "Head") -> float | None:
        """Degrees, or None if the face has narrowed by more than such a turn explains."""
        turn = self.yaw - rest.yaw
        least = _LEAST_WIDTH - _WIDTH_PER_DEGREE * max(abs(turn), abs(self.yaw))
        return turn if abs(turn) <= _SLIGHT or self.width >= least * rest.width else None
