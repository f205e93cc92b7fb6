"""The small face locator that ships in every model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from facepad.faces.crops import cut, window_box
from facepad.faces.face import Face, best_match, iou
from facepad.media.resize import scale_by
from facepad.runtime.arrays import Floats, Pixels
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
_CANDIDATE = 0.3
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

    def _candidates(self, image_rgb: Pixels) -> Iterator[tuple[Face, bool]]:
        """What may be faces, and whether each is beyond doubt."""
        length = max(image_rgb.shape[:2])
        sure_width = _SURE_WIDTH * length / self.long_side
        for face in self._scan(image_rgb, self.long_side, _CANDIDATE):
            yield face, face.confidence > _SURE and face.width > sure_width
        if (side := min(length // _FAR_REDUCTION, self.far_side)) > 1.2 * self.long_side:
            distant = self._scan(image_rgb, side, _CANDIDATE)
            yield from ((face, False) for face in distant if face.width < sure_width)

    def _look_closer(self, image_rgb: Pixels, candidate: Face) -> Face | None:
        """Folds and patterns that pass for a small face rarely do so at a larger size."""
        window = window_box(candidate, _CLOSE_SCALE, image_rgb.shape)
        seen = self._scan(cut(image_rgb, window), _CLOSE_SIDE, _CANDIDATE)
        face = best_match((face.moved(*window[:2]) for face in seen), candidate.box_xyxy)
        confidence = (face.confidence + candidate.confidence) / 2 if face else 0.0
        if face is None or (face.width < _TINY and confidence <= self.tiny_threshold):
            return None
        return replace(face, confidence=confidence) if confidence > self.threshold else None

    def _scan(self, image_rgb: Pixels, long_side: int, threshold: float) -> list[Face]:
        small = scale_by(image_rgb, long_side / max(image_rgb.shape[:2]))
        height, width = small.shape[:2]
        padded = cv2.copyMakeBorder(
            small, 0, -height % _PAD_TO, 0, -width % _PAD_TO, cv2.BORDER_REPLICATE
        )
        cells = self.network.run(padded[np.newaxis])[0][0]
        rows, columns = np.nonzero(cells[0] > np.log(threshold / (1 - threshold)))
        found = cells[:, rows, columns].T
        size = np.exp(found[:, 1:3]) * SIZE_UNIT
        origin = (np.stack([columns, rows], axis=1) + 0.5) * STRIDE
        points = origin[:, None] + found[:, 3:].reshape(-1, 6, 2) * size[:, None]
        corners = np.stack([points[:, 0] - size / 2, points[:, 0] + size / 2], axis=1)
        zoom = np.array([image_rgb.shape[1] / width, image_rgb.shape[0] / height])
        shapes = np.concatenate([corners, points[:, 1:]], axis=1) * zoom
        return _merge(shapes, 1 / (1 + np.exp(-found[:, 0])))


def _merge(shapes: Floats, confidence: Floats) -> list[Face]:
    """Average the cells that saw one face. `shapes` is (N, 7, 2): two corners, five landmarks."""
    faces = []
    while len(shapes):
        best = confidence.argmax()
        low, high = shapes[:, 0], shapes[:, 1]
        shared = (np.minimum(high, high[best]) - np.maximum(low, low[best])).clip(0).prod(axis=1)
        areas = (high - low).prod(axis=1)
        same = shared >= _SAME_FACE * np.minimum(areas, areas[best])
        same[best] = True
        weights = confidence[same] ** 4
        mean = np.tensordot(weights / weights.sum(), shapes[same], axes=1)
        left, top, right, bottom = (round(value) for value in mean[:2].ravel().tolist())
        faces.append(Face((left, top, right, bottom), mean[2:], float(confidence[best])))
        shapes, confidence = shapes[~same], confidence[~same]
    return faces
