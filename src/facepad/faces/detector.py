"""A caller's own face detector, in the place of a locator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from facepad.faces.face import Face, area, clip_box
from facepad.faces.finding import BoxLike, Locate, find_face_in, whole_box
from facepad.runtime.arrays import Box, Pixels
from facepad.runtime.errors import InputError

Detect = Callable[[Pixels], Iterable[BoxLike] | None]
"""From an (H, W, 3) RGB picture to the left, top, right and bottom of each face, in pixels."""


@dataclass(frozen=True)
class Detector:
    """`detect` says where faces are, and `outline` draws each one as the model learnt it."""

    detect: Detect
    outline: Locate | None

    def __call__(self, image_rgb: Pixels) -> list[Face]:
        found = self.detect(image_rgb)
        try:
            boxes = [] if found is None else [whole_box(box) for box in found]
        except (InputError, TypeError) as error:
            raise InputError(f"the locator must return a list of boxes, and {error}") from error
        inside = (clip_box(box, image_rgb.shape) for box in boxes)
        return [self._face(image_rgb, box) for box in inside if area(box)]

    def _face(self, image_rgb: Pixels, box: Box) -> Face:
        if self.outline is None:
            return Face(box)
        return find_face_in(self.outline, image_rgb, box) or Face(box, confidence=0, unclear=True)
