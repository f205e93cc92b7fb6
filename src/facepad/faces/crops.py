"""A square window around a face."""

from typing import Annotated, TypeVar, cast

import cv2
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Pixels
from facepad.runtime.part import Part

Value = TypeVar("Value", bound=np.generic)


def window_box(face: Face, scale: float, shape: tuple[int, ...]) -> Box:
    """A square of `scale` times the face's size, capped to the picture and shifted inside it.

    It is never padded: a flat border looks like a screen's bezel.
    """
    height, width = shape[:2]
    side = max(min(round(face.size * scale), height, width), 1)
    x, y = face.centre
    left = min(max(round(x - side / 2), 0), width - side)
    top = min(max(round(y - side / 2), 0), height - side)
    return left, top, left + side, top + side


def cut(image: NDArray[Value], box: Box) -> NDArray[Value]:
    return image[box[1] : box[3], box[0] : box[2]]


def brightened(image: Pixels) -> Pixels:
    """The picture scaled so that its brightest value is 255, which undoes any darkening."""
    return cast(Pixels, cv2.convertScaleAbs(image, alpha=255 / max(int(image.max()), 1)))


class WindowCrop(Part, frozen=True, tag="window"):
    """The window of `scale` times the face, resized to `size` pixels square."""

    scale: Annotated[float, Meta(gt=0, le=16)]
    size: Annotated[int, Meta(gt=0, le=1024)]
    brighten: bool = False

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        window = cut(image_rgb, window_box(face, self.scale, image_rgb.shape))
        crop = resize(window, self.size, self.size)
        return brightened(crop) if self.brighten else crop
