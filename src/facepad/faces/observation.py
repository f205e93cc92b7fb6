"""All that is known of one face in one picture. Checking and training both start here."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import cast

import cv2
import numpy as np

from facepad.faces.crops import cut
from facepad.faces.detector import Detector
from facepad.faces.face import Face, clip_box
from facepad.faces.finding import BoxLike, Locate, checked_box, find_face_in, find_faces
from facepad.faces.pose import yaw_of
from facepad.faces.quality import Flaw, Gate, Quality, measure
from facepad.media.pictures import Picture
from facepad.runtime.arrays import Box, Floats, Pixels
from facepad.runtime.errors import InputError

FindFlaws = Callable[[Pixels, Face, int], tuple[Flaw, ...]]
_DARK = 64  # A picture with no highlight over this may hide a face from the locator.
# Past these, a face gets no fitter for recognition. Recognisers take 112 pixels.
_FULL_SIZE, _FULL_SHARPNESS, _FULL_HIGHLIGHT = 112, 0.8, 128


@dataclass(frozen=True, eq=False)
class Observation:
    """`face` is in the pixels of `picture.rgb`. The rest is in the file's, which may be finer."""

    picture: Picture
    box_xyxy: Box
    face: Face | None
    """None for a caller's box that holds no face."""
    flaws: tuple[Flaw, ...] = ()
    yaw: float | None = None
    quality: float = 0.0
    """From 0 to 1: the product of how large, sharp, well lit and frontal the face is."""

    @property
    def landmarks_xy(self) -> Floats | None:
        if self.face is None or self.face.landmarks is None:
            return None
        return self.face.landmarks * self.picture.reduction


def observe(
    picture: Picture,
    locate: Locate | None,
    gate: FindFlaws | None = None,
    *,
    boxes_xyxy: Iterable[BoxLike] | None = None,
    most: int | None = None,
) -> list[Observation]:
    """The `most` largest faces, largest first, or one observation for each of `boxes_xyxy`.

    Without `locate`, a box is taken on trust. Without `gate`, quality is no flaw.
    """
    if boxes_xyxy is not None:
        shape = tuple(side * picture.reduction for side in picture.rgb.shape[:2])
        boxes = [checked_box(box, shape) for box in boxes_xyxy]
        found = ((box, _face_in(picture, locate, box)) for box in boxes)
        return [
            observe_face(picture, face, gate, box) if face else Observation(picture, box, None)
            for box, face in found
        ]
    if locate is None:
        raise InputError("this model has no face locator; pass the face's box, or use YuNet")
    faces = find_faces(locate, picture.rgb)
    if gate and not faces:
        faces = _faces_in_the_dark(locate, picture.rgb)
    return [observe_face(picture, face, gate) for face in faces[:most]]


def observe_face(
    picture: Picture, face: Face, gate: FindFlaws | None, box_xyxy: Box | None = None
) -> Observation:
    """Measure a face that has been found. `box_xyxy` is the caller's box for it."""
    image, zoom = picture.rgb, picture.reduction
    measured = measure(cut(image, clip_box(face.box_xyxy, image.shape)))
    if isinstance(gate, Gate):
        flaws = gate(image, face, zoom, measured)
    else:
        flaws = gate(image, face, zoom) if gate else ()
    flaws = flaws or (() if face.confidence else ("face_unclear",))
    yaw = None if face.landmarks is None else yaw_of(face.landmarks * zoom)
    quality = _fitness(face.size * zoom, measured, yaw or 0)
    return Observation(picture, box_xyxy or _file_box(picture, face), face, flaws, yaw, quality)


def _fitness(size: float, measured: Quality, yaw: float) -> float:
    shares = (
        size / _FULL_SIZE,
        measured.sharpness / _FULL_SHARPNESS,
        measured.highlight / _FULL_HIGHLIGHT,
        1 - measured.burnt,
        math.cos(math.radians(yaw)) ** 2,
    )
    return math.prod(min(float(share), 1.0) for share in shares)


def reduced_box(picture: Picture, box_xyxy: Box) -> Box:
    """A box in the file's pixels as one in the picture's. It is never empty."""
    left, top, right, bottom = (edge // picture.reduction for edge in box_xyxy)
    return left, top, max(right, left + 1), max(bottom, top + 1)


def _file_box(picture: Picture, face: Face) -> Box:
    left, top, right, bottom = clip_box(face.box_xyxy, picture.rgb.shape)
    zoom = picture.reduction
    spare = zoom - 1  # A reduced size is rounded up; this keeps the box inside the file's.
    return left * zoom, top * zoom, right * zoom - spare, bottom * zoom - spare


def _face_in(picture: Picture, locate: Locate | None, box_xyxy: Box) -> Face | None:
    outline = locate.outline if isinstance(locate, Detector) else locate
    box = reduced_box(picture, box_xyxy)
    return find_face_in(outline, picture.rgb, box) if outline else Face(box)


def _faces_in_the_dark(locate: Locate, image_rgb: Pixels) -> list[Face]:
    """Look again, brightened, so that darkness does not pass for an empty room."""
    stride = max(min(image_rgb.shape[:2]) // 32, 1)
    highlight = float(np.percentile(image_rgb[::stride, ::stride], 98))
    if not 0 < highlight < _DARK:
        return []
    return find_faces(locate, cast(Pixels, cv2.convertScaleAbs(image_rgb, alpha=255 / highlight)))
