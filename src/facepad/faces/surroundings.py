"""Views of a face with what surrounds it, where a phone's or a sheet's edge would be."""

from functools import cache
from typing import Annotated, cast

import cv2
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from facepad.faces.crops import WindowCrop, brightened, cut
from facepad.faces.face import Face, clip_box
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.part import Part

_FLAT = 8  # Levels that compression can leave in a bar of pure black or white.
_PROBES = 48
_MIDDLE = 0.9  # Face sizes from the centre to the view's edge, at the scale of its middle.
_COARSE = 4


def without_bars(image_rgb: Pixels, face: Face) -> tuple[Pixels, Face]:
    """The picture without pairs of black or white bars, which would look like a screen's bezel."""
    corner = image_rgb[0, 0].tolist()
    if max(corner) > _FLAT and min(corner) < 255 - _FLAT:
        return image_rgb, face  # Either pair would cover it.
    height, width = image_rgb.shape[:2]
    left, top, right, bottom = face.box_xyxy
    x = max(min(_bar(image_rgb.swapaxes(0, 1)), left, width - right), 0)
    y = max(min(_bar(image_rgb), top, height - bottom), 0)
    return image_rgb[y : height - y, x : width - x], face.moved(-x, -y)


def _bar(rows: Pixels) -> int:
    """How many rows at both the top and the bottom are all black, or all white."""
    probes = rows[:, :: max(rows.shape[1] // _PROBES, 1)]
    shade = np.uint8(255 if probes[0, 0, 0] > 127 else 0)
    if (probes[[0, -1]] ^ shade).max() > _FLAT:
        return 0
    flat = (probes ^ shade).max(axis=(1, 2)) <= _FLAT
    return int((flat & flat[::-1]).argmin()) + 2  # Compression smears a bar's inner edge.


class SceneCrop(Part, frozen=True, tag="scene"):
    """A brightened window of `scale` times the face, from the picture without its bars."""

    scale: Annotated[float, Meta(gt=0, le=16)]
    size: Annotated[int, Meta(gt=0, le=1024)]

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        return WindowCrop(self.scale, self.size, True)(*without_bars(image_rgb, face))


class FoveatedCrop(Part, frozen=True, tag="foveated"):
    """The face nearly undistorted, and all out to `scale` faces across squeezed into the rim.

    The rim ends at the picture's edge where that is nearer, so nothing is padded.
    """

    scale: Annotated[float, Meta(ge=2, le=16)]
    size: Annotated[int, Meta(gt=1, le=1024)]

    def __call__(self, image_rgb: Pixels, face: Face) -> Pixels:
        image, face = without_bars(image_rgb, face)
        (x, y), reach = face.centre, self.scale * face.size / 2
        x, y = min(max(x, 1), image.shape[1] - 1), min(max(y, 1), image.shape[0] - 1)
        around = int(x - reach), int(y - reach), int(x + reach) + 1, int(y + reach) + 1
        box = clip_box(around, image.shape)
        region = cut(image, box)
        zoom = min(self.size / (2 * _MIDDLE * face.size), 1.0)
        fine = scale_by(region, zoom) if zoom < 1 else region
        across = self._places(x - box[0], region.shape[1], face.size)
        down = self._places(y - box[1], region.shape[0], face.size)
        # Where the rim skips pixels it is read from a smaller copy, or thin edges would be lost.
        rim = np.maximum.outer(_rim(down, len(fine)), _rim(across, fine.shape[1]))
        sharp, soft = (_sample(one, across, down) for one in (fine, scale_by(fine, 1 / _COARSE)))
        return brightened(cast(Pixels, cv2.blendLinear(sharp, soft, 1 - rim, rim)))

    def _places(self, centre: float, length: int, face_size: float) -> Floats:
        """Where each pixel along one axis is read, from 0 to 1 of `length`."""
        is_before, steps, fifth_powers = _steps(self.size)
        room = np.where(is_before, centre, length - centre)
        even = np.minimum(room, _MIDDLE * face_size)
        places: Floats = (centre + even * steps + (room - even) * fifth_powers) / length
        return places.astype(np.float32)


@cache
def _steps(size: int) -> tuple[NDArray[np.bool], Floats, Floats]:
    steps = (2 * np.arange(size) + 1) / size - 1
    return steps < 0, steps, steps**5


def _rim(places: Floats, length: int) -> Floats:
    """From 0 to 1: how far each pixel along one axis is taken from the smaller copy."""
    step = np.empty_like(places)  # As np.gradient, which takes ten times as long.
    step[1:-1] = (places[2:] - places[:-2]) / 2
    step[0], step[-1] = places[1] - places[0], places[-1] - places[-2]
    return np.minimum(np.maximum((step * length - 1.5) / (_COARSE - 1.5), 0), 1)


def _sample(image: Pixels, across: Floats, down: Floats) -> Pixels:
    x, y = np.empty((2, len(down), len(across)), np.float32)
    x[:], y[:] = across * image.shape[1] - 0.5, down[:, np.newaxis] * image.shape[0] - 0.5
    return cast(Pixels, cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE))
