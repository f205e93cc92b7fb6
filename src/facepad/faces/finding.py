"""The faces to judge: all that a locator finds, or the one in a caller's box."""

import math
from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from facepad.faces.crops import cut, window_box
from facepad.faces.face import Face, area, best_match, clip_box
from facepad.runtime.arrays import Box, Pixels
from facepad.runtime.errors import InputError

BoxLike = Sequence[float] | np.ndarray
_SEARCH_SCALE = 2.5


@runtime_checkable
class Locate(Protocol):
    def __call__(self, image_rgb: Pixels, /) -> list[Face]:
        """Every face in an (H, W, 3) picture."""


def find_faces(locate: Locate, image_rgb: Pixels) -> list[Face]:
    """Every face, largest first."""
    faces = [face for face in locate(image_rgb) if area(clip_box(face.box_xyxy, image_rgb.shape))]
    return sorted(faces, key=lambda face: face.size, reverse=True)


def find_face_in(locate: Locate, image_rgb: Pixels, box: Box) -> Face | None:
    """The face that `box` holds, outlined as `locate` outlines faces, or None.

    So a verdict does not depend on the caller's detector, and an empty box is never judged.
    """
    window = window_box(Face(box), _SEARCH_SCALE, image_rgb.shape)
    seen = find_faces(locate, cut(image_rgb, window))
    return best_match((face.moved(*window[:2]) for face in seen), box)


def whole_box(box_xyxy: BoxLike) -> Box:
    """A caller's box as whole pixels."""
    try:
        left, top, right, bottom = (math.floor(value + 0.5) for value in box_xyxy)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError("a box is four numbers: left, top, right and bottom") from error
    box = (left, top, right, bottom)
    if min(right - left, bottom - top) < 2:
        raise InputError(
            f"the box {box} is empty; give left, top, right and bottom in pixels, "
            "not a width and height or fractions"
        )
    return box


def checked_box(box_xyxy: BoxLike, shape: tuple[int, ...]) -> Box:
    """A caller's box as whole pixels inside the picture."""
    box = whole_box(box_xyxy)
    if not area(inside := clip_box(box, shape)):
        raise InputError(f"the box {box} lies outside the {shape[1]}x{shape[0]} picture")
    return inside


def parse_box(text: str) -> list[float]:
    """Read "left,top,right,bottom", with commas or spaces, in brackets or not."""
    try:
        left, top, right, bottom = map(float, text.strip("[]() ").replace(",", " ").split())
    except ValueError as error:
        raise InputError(f"the box {text!r} is not four numbers: left,top,right,bottom") from error
    return [left, top, right, bottom]
