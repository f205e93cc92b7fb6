"""The window around a face as other people's networks were trained on it."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from PIL import Image

from facepad.faces.face import Face
from facepad.runtime.arrays import Pixels
from facepad.runtime.part import Part

_Side = Annotated[int, Meta(gt=0, le=1024)]


class BoxCrop(Part, frozen=True, tag="box"):
    """The face's box, or a `square` of its area, enlarged `scale` times and resized.

    The window shrinks and shifts to stay inside the picture.
    """

    scale: Annotated[float, Meta(gt=0, le=16)]
    width: _Side
    height: _Side
    square: bool = False
    antialias: bool = False
    """Resize as Pillow does, and not as OpenCV does. A network can tell the two apart."""

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        extent = np.array(image_rgb.shape[1::-1])
        box = np.maximum([face.size] * 2 if self.square else [face.width, face.height], 1)
        size = np.clip(np.round(box * min(self.scale, *(extent / box))), 1, extent)
        left, top = np.clip(np.round(face.centre - size / 2), 0, extent - size).astype(int)
        window = image_rgb[top : top + int(size[1]), left : left + int(size[0])]
        if self.antialias:
            wanted = self.width, self.height
            return np.asarray(Image.fromarray(window).resize(wanted, Image.Resampling.BILINEAR))
        return _bilinear(window, self.width, self.height)


def _bilinear(image: Pixels, width: int, height: int) -> Pixels:
    """Each new pixel comes from its four nearest, however far the picture shrinks."""
    values: np.ndarray = image
    for axis, count in enumerate((height, width)):
        last = image.shape[axis] - 1
        places = np.clip((np.arange(count) + 0.5) * (last + 1) / count - 0.5, 0, last)
        before = places.astype(int)
        share = (places - before).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        one, other = values.take(before, axis), values.take(np.minimum(before + 1, last), axis)
        values = one * (1 - share) + other * share
    return np.asarray(values + 0.5, np.uint8)
