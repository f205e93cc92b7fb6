"""Crops that turn a face upright by its landmarks."""

from dataclasses import dataclass
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from facepad.faces.face import Face
from facepad.faces.landmarks import Landmarker
from facepad.media.resize import resize
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.part import Part

_EYES = slice(36, 42), slice(42, 48)
# Left, top, right and bottom, from midway between the eyes, in distances between them.
_AROUND_EYES = np.array([[-1.15, -0.7], [1.15, 1.6]])


@dataclass(frozen=True)
class View:
    """A variant of a crop: its left, top, right and bottom edges moved by shares of its size."""

    edges: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    flip: bool = False


PLAIN = View()


class AlignedCrop(Part, frozen=True, tag="aligned"):
    """The face with its eyes level, `size` pixels square.

    The `landmarks` frame is the box around all 68 points, stretched to a square. The `eyes` frame
    is a square that puts the eyes at fixed places. `scale` widens or narrows either one.
    """

    landmarker: Landmarker
    frame: Literal["landmarks", "eyes"]
    size: Annotated[int, Meta(gt=1, le=1024)]
    scale: Annotated[float, Meta(gt=0, le=16)] = 1.0

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        return self.cut(image_rgb, self.landmarker(image_rgb, face))

    def cut(self, image_rgb: Pixels, points: Floats, view: View = PLAIN) -> Pixels:
        """Rotate, crop and resize in one interpolation, since each further one blurs texture."""
        left_eye, right_eye = (points[eye].mean(axis=0) for eye in _EYES)
        across, down = right_eye - left_eye
        angle = np.arctan2(down, across)  # Equation 1 of the 2018 paper.
        level = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        if self.frame == "landmarks":
            turned = points @ level.T
            corners = np.stack([turned.min(axis=0), turned.max(axis=0)])
        else:
            corners = level @ (left_eye + right_eye) / 2 + _AROUND_EYES * np.hypot(across, down)
        extent = np.maximum(corners[1] - corners[0], 1) * self.scale
        low, high = corners.mean(axis=0) + extent * (
            np.reshape(view.edges, (2, 2)) + np.array([[-0.5], [0.5]])
        )
        # A large face is sampled finely and then halved, so that it does not alias.
        side = self.size * 2 ** int(np.log2(max((high - low).min() / self.size, 1)))
        step = (high - low) / side
        to_picture = level.T @ np.column_stack([np.diag(step), low + step / 2])
        crop = cv2.warpAffine(
            image_rgb,
            to_picture,
            (side, side),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,  # A flat border would look like a screen's bezel.
        )
        crop = resize(np.asarray(crop, np.uint8), self.size, self.size)
        return crop[:, ::-1].copy() if view.flip else crop
