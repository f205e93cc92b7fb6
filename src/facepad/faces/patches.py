"""Patches of a face at the camera's own resolution, which keep a screen's or a print's texture."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from facepad.faces.crops import WindowCrop
from facepad.faces.face import Face
from facepad.faces.surroundings import without_bars
from facepad.runtime.arrays import Pixels
from facepad.runtime.part import Part

_PLACES = ((0.0, -0.22), (-0.2, 0.16), (0.2, 0.16))  # The brow and the cheeks, in face sizes.


class PatchCrop(Part, frozen=True, tag="patches"):
    """Three brightened squares of `size` pixels, one above another.

    They are not scaled, unless the face is over `largest_face` pixels or the picture too small.
    """

    size: Annotated[int, Meta(gt=0, le=1024)]
    largest_face: Annotated[int, Meta(gt=0)]

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        image, face = without_bars(image_rgb, face)
        return np.concatenate([self.patch(image, face, *place) for place in _PLACES])

    def patch(self, image_rgb: Pixels, face: Face, x: float, y: float) -> Pixels:
        """The square that lies `x` and `y` face sizes from the face's centre."""
        window = WindowCrop(self.size / min(face.size, self.largest_face), self.size, True)
        return window(image_rgb, face.moved(round(x * face.size), round(y * face.size)))
