"""The small face locator that ships in every model."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from facepad.faces.crops import cut, window_box
from facepad.faces.face import Face, best_match, iou
from facepad.media.resize import halve_toward, resize, scaled_size
from facepad.runtime.arrays import Box, Floats, Pixels
from facepad.runtime.network import Network
from facepad.runtime.part import Part

STRIDE = 8
"""Pixels per cell of the network's output."""
SIZE_UNIT = 48
"""The face width or height, in network pixels, that a predicted log-size of 0 stands for."""
CHANNELS = 15
"""Per cell: a logit, log width and height, then six points as x, y offsets in face sizes:
the box's centre and the five landmarks."""
_PAD_TO = 32
_CANDIDATE = math.log(0.3 / 0.7)  # As log-odds.
_FAR_REDUCTION = 4
_TINY = 32  # Pixels of the picture.
_SURE, _SURE_WIDTH = 0.99, 28  # A confidence, and a width in network pixels.
_CLOSE_SCALE, _CLOSE_SIDE = 1.8, 96
_SAME_FACE = 0.45  # Boxes that share this much of the smaller one are the same face.


class Locator(Part, frozen=True, tag="locator"):
    """Finds upright faces that are at least a fifteenth or so of the picture's long side wide.

    With `far_side`, a large picture is searched again for distant faces: at a quarter of its size,
    or at that long side if it is smaller.
    """

    network: Network
    long_side: Annotated[int, Meta(ge=32, le=2048)]
    threshold: Annotated[float, Meta(gt=0, lt=1)]
    far_side: Annotated[int, Meta(ge=0, le=2048)] = 0
    clear: Annotated[float, Meta(ge=0, lt=1)] = 0.95
    """The confidence under which a face is `unclear`."""
    tiny_threshold: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    """What a face of a few pixels must reach, since a closer look shows no more of it."""

    def __call__(self, image_rgb: Pixels) -> list[Face]:
        faces: list[Face] = []
        for face, sure in self._candidates(image_rgb):
            if self.far_side and best_match(faces, face.box_xyxy):
                continue  # Both searches saw it.
            found = face if sure else self._look_closer(image_rgb, face)
            if found and all(iou(found.box_xyxy, other.box_xyxy) < _SAME_FACE for other in faces):
                faces.append(replace(found, unclear=found.confidence < self.clear))
        return faces

    def look_near(self, image_rgb: Pixels, face: Face) -> list[Face]:
        """All that may be a face in the `near_box` of one, which costs less than a search."""
        window = near_box(face, image_rgb.shape)
        seen = self._scan(cut(image_rgb, window), _CLOSE_SIDE)
        return [one.moved(*window[:2]) for one in seen]

    def _candidates(self, image_rgb: Pixels) -> Iterator[tuple[Face, bool]]:
        """What may be faces, and whether each is beyond doubt."""
        length = max(image_rgb.shape[:2])
        sure_width = _SURE_WIDTH * length / self.long_side
        side = min(length // _FAR_REDUCTION, self.far_side)
        is_large = side > 1.2 * self.long_side
        halved = halve_toward(
            image_rgb, *scaled_size(image_rgb, max(side, self.long_side) / length)
        )
        for face in self._scan(image_rgb, self.long_side, halved):
            yield face, face.confidence > _SURE and face.width > sure_width
        if is_large:
            distant = self._scan(image_rgb, side, halved)
            yield from ((face, False) for face in distant if face.width < sure_width)

    def _look_closer(self, image_rgb: Pixels, candidate: Face) -> Face | None:
        """Folds and patterns that pass for a small face rarely do so at a larger size."""
        if (candidate.confidence + 1) / 2 <= self.threshold:
            return None  # No second look could make up for the first.
        face = best_match(self.look_near(image_rgb, candidate), candidate.box_xyxy)
        confidence = (face.confidence + candidate.confidence) / 2 if face else 0.0
        if face is None or (face.width < _TINY and confidence <= self.tiny_threshold):
            return None
        return replace(face, confidence=confidence) if confidence > self.threshold else None

    def _scan(self, image_rgb: Pixels, long_side: int, halved: Pixels | None = None) -> list[Face]:
        """`halved` is the picture on its way to that size, if the caller has it."""
        width, height = scaled_size(image_rgb, long_side / max(image_rgb.shape[:2]))
        small = resize(image_rgb if halved is None else halved, width, height)
        padded = cv2.copyMakeBorder(
            small, 0, -height % _PAD_TO, 0, -width % _PAD_TO, cv2.BORDER_REPLICATE
        )
        cells = self.network.run(padded[np.newaxis])[0][0]
        rows, columns = (cells[0] > _CANDIDATE).nonzero()
        if not len(rows):
            return []
        found = cells[:, rows, columns]
        size = np.exp(found[1:3]) * SIZE_UNIT
        points = (np.array([columns, rows]) + 0.5) * STRIDE + found[3:].reshape(6, 2, -1) * size
        zoom = np.array([image_rgb.shape[1] / width, image_rgb.shape[0] / height])
        return list(_merge(points, size, 1 / (1 + np.exp(-found[0])), zoom))


def near_box(face: Face, shape: tuple[int, ...]) -> Box:
    """What `Locator.look_near` looks at."""
    return window_box(face, _CLOSE_SCALE, shape)


def _merge(points: Floats, size: Floats, confidence: Floats, zoom: Floats) -> Iterator[Face]:
    """Average the cells that saw one face. `points` is (6, 2, N), and `size` is (2, N)."""
    low, high, least = points[0] - size / 2, points[0] + size / 2, _SAME_FACE * size[0] * size[1]
    while confidence[best := int(confidence.argmax())]:
        at = slice(best, best + 1)
        shared = np.maximum(np.minimum(high, high[:, at]) - np.maximum(low, low[:, at]), 0)
        same = shared[0] * shared[1] >= np.minimum(least, least[best])
        same[best] = True
        weights = (confidence * same).astype(np.float64) ** 4
        weights /= weights.sum()
        mean = points @ weights * zoom
        (x, y), (width, height) = mean[0].tolist(), (size @ weights * zoom).tolist()
        box = (
            round(x - width / 2),
            round(y - height / 2),
            round(x + width / 2),
            round(y + height / 2),
        )
        yield Face(box, mean[1:], float(confidence[best]))
        confidence = confidence * ~same
