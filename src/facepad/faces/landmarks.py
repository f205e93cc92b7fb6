"""68 facial landmarks from dlib's ensemble of regression trees (Kazemi and Sullivan, 2014)."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from facepad.faces.face import Face
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import InputError, ModelFileError
from facepad.runtime.extras import require
from facepad.runtime.part import Part

DEBIAN_FILE = Path("/usr/share/dlib/shape_predictor_68_face_landmarks.dat")
POINTS = 68
# The trees start from the square of dlib's own detector. On NUAA that square has about the area
# of a box like the locator's, and lies lower by this share of its side.
_LOWER = 0.08


class Landmarker(Part, frozen=True, tag="ert_landmarks"):
    """`trees` holds the bytes of dlib's `shape_predictor_68_face_landmarks.dat`."""

    trees: np.ndarray

    def __call__(self, image_rgb: Pixels, face: Face) -> Floats:
        """The (68, 2) landmarks, as x and y in the picture's pixels."""
        if face.points is not None:
            return face.points
        predictor = self._predictor
        import dlib

        (x, y), half = face.centre, face.size / 2
        y += _LOWER * face.size
        square = dlib.rectangle(*(round(v) for v in (x - half, y - half, x + half, y + half)))
        shape = predictor(np.ascontiguousarray(image_rgb), square)
        points = np.array([(point.x, point.y) for point in shape.parts()], np.float64)
        if len(points) != POINTS:
            raise ModelFileError(f"the landmark data gives {len(points)} points, not {POINTS}")
        return points

    def mark(self, image_rgb: Pixels, face: Face) -> Face:
        """The face with its landmarks, so that several crops of it find them once."""
        return replace(face, points=self(image_rgb, face))

    @cached_property
    def _predictor(self) -> Any:
        require("landmarks")
        import dlib

        # This is dlib's one way to read its format from memory. No pickle is involved.
        predictor = dlib.shape_predictor.__new__(dlib.shape_predictor)
        try:
            predictor.__setstate__((self.trees.tobytes(),))
        except (RuntimeError, ValueError, MemoryError) as error:
            raise ModelFileError("the landmark data is not a dlib shape predictor") from error
        return predictor


def read_landmarker(path: Path) -> Landmarker:
    """Read dlib's data file, and try it once so that a wrong file is refused before long work."""
    try:
        landmarker = Landmarker(np.frombuffer(path.read_bytes(), np.uint8))
        landmarker(np.zeros((8, 8, 3), np.uint8), Face((0, 0, 8, 8)))
    except (OSError, ModelFileError) as error:
        raise InputError(
            f"cannot use {path}: {getattr(error, 'strerror', None) or error}. Pass --landmarks "
            f"with dlib's unpacked {DEBIAN_FILE.name} (on Debian: apt install libdlib-data)"
        ) from error
    return landmarker
