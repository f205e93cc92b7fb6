"""Less work for the frames of one camera, which mostly repeat each other.

A *key frame* is judged exactly as a picture is. The frames that follow it within a step borrow
from it, for as long as they look like it. Every face still gets the classifier's first stage on its
own pixels, and any doubt makes a key frame.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from msgspec import Struct, structs

from facepad.classifiers.fusion import Cascade, Classifier
from facepad.classifiers.linear import Features
from facepad.faces.face import Face, clip_box, iou
from facepad.faces.locator import Locator, near_box
from facepad.faces.observation import FindFlaws, Observation, observe, observe_face
from facepad.faces.quality import Gate
from facepad.media.pictures import Picture
from facepad.runtime.arrays import Box, Floats, Pixels
from facepad.temporal.appearance import SCENE_SIDE, look_of, novelty, scene_of, unlikeness
from facepad.temporal.evidence import STEP

_MOST_BORROWERS = 5  # Frames for each key frame, whatever the caller's clock says.
_NEW_IN_SCENE = 16  # Levels in one cell of the scene.
_UNMOVED, _ALIKE = 0.005, 0.05  # Unlikeness of looks.
_SURE, _SAME_PLACE = 0.95, 0.5  # A confidence, and an overlap of boxes.
_AGREED = 3  # Clear scores in a row, after which the later stages may rest.
_CLEAR, _DRIFT = 1.0, 1.0  # Log-odds: from the threshold, and between two first stages.


class Known(Struct):
    """A face of the key frame, in the pixels of `Picture.rgb`."""

    box_xyxy: Box
    landmarks: list[list[float]] | None
    confidence: float
    unclear: bool
    look: bytes
    is_flawless: bool
    first_margin: float = 0.0
    margin: float = 0.0
    """The classifier's last own answer, to which its first stage said `first_margin`."""
    agreed: int = 0
    """How many of its own answers in a row were clearly on that side of the threshold."""

    @property
    def face(self) -> Face:
        landmarks = None if self.landmarks is None else np.array(self.landmarks)
        return Face(self.box_xyxy, landmarks, self.confidence, self.unclear)

    def unlikeness(self, image_rgb: Pixels, box_xyxy: Box) -> float:
        return unlikeness(np.frombuffer(self.look, np.float32), _look(image_rgb, box_xyxy))

    def resembles(self, image_rgb: Pixels, face: Face) -> bool:
        """Both boxes are tried, since a face moves, and so does the box of one that does not."""
        boxes = self.box_xyxy, face.box_xyxy
        is_there = iou(*boxes) >= _SAME_PLACE
        return is_there and any(self.unlikeness(image_rgb, box) <= _ALIKE for box in boxes)


class Memory(Struct):
    """One camera's last key frame, as plain data that msgspec can encode.

    Its only pixels are grids of mean colours: 32 by 32 for the scene, and 8 by 8 for each face.
    """

    time: float = 0.0
    borrowers: int = 0
    shape: tuple[int, ...] = ()
    scene: bytes = b""
    faces: tuple[Known, ...] = ()

    def forget(self) -> None:
        self.shape, self.scene, self.faces = (), b"", ()


@dataclass(frozen=True)
class Followed:
    """A face of this frame. It `is_familiar` if it looks as `known` did in an earlier one."""

    seen: Observation
    known: Known
    is_familiar: bool = False

    def scorer(self, classifier: Classifier, threshold: float) -> Classifier:
        if not (isinstance(classifier, Cascade) and 0 < threshold < 1):
            return classifier
        return _Resting(classifier, self, math.log(threshold / (1 - threshold)))


@dataclass(frozen=True)
class _Resting:
    """A cascade whose later stages rest while its first sees what they have settled."""

    cascade: Cascade
    face: Followed
    least_margin: float

    def margin(self, features: Features) -> Floats:
        known, inner = self.face.known, self.cascade
        while isinstance(inner.first, Cascade):
            inner = inner.first
        first = inner.first.margin(features).item()
        is_settled = known.agreed >= _AGREED and abs(first - known.first_margin) <= _DRIFT
        if self.face.is_familiar and is_settled and inner.low < first < inner.high:
            return np.array([known.margin])
        margin = self.cascade.margin(features)
        now, before = margin.item() - self.least_margin, known.margin - self.least_margin
        if math.isfinite(now + first) and abs(now) >= _CLEAR:
            known.agreed = known.agreed + 1 if now * before > 0 else 1
            known.first_margin, known.margin = first, margin.item()
        else:
            known.agreed = 0
        return margin


def follow(
    memory: Memory,
    picture: Picture,
    time: float,
    locator: Locator,
    gate: FindFlaws | None,
    most: int | None,
) -> list[Followed]:
    """The `most` largest faces of a camera's next frame, largest first."""
    image, scene = picture.rgb, scene_of(picture.rgb)
    age = time - memory.time if memory.shape == image.shape else math.inf
    if 0 < age < STEP - 1e-3 and memory.borrowers < _MOST_BORROWERS:
        found = _found_again(memory, image, scene, locator)
        if found is not None:
            memory.borrowers += 1
            return [_borrowing(picture, gate, *each) for each in found]

    before = memory.faces if 0 <= age <= 2 * STEP else ()
    seen = observe(picture, locator, gate, most=most)
    followed = [Followed(one, _known(one, one.face, before)) for one in seen if one.face]
    memory.time, memory.borrowers, memory.shape = time, 0, image.shape
    memory.scene, memory.faces = scene.tobytes(), tuple(one.known for one in followed)
    return followed


def _found_again(
    memory: Memory, image_rgb: Pixels, scene: Pixels, locator: Locator
) -> list[tuple[Face, Known, bool]] | None:
    """Each known face and whether it is familiar, or None if the frame may hold anything else."""
    before = np.frombuffer(memory.scene, np.uint8).reshape(scene.shape)
    changed = novelty(before, scene) > _NEW_IN_SCENE
    faces = [known.face for known in memory.faces]
    windows = [_cells(near_box(face, image_rgb.shape), image_rgb.shape) for face in faces]
    stirred = [changed[window].any() for window in windows]
    for window in windows:
        changed[window] = False
    if changed.any():
        return None

    found = []
    for face, known, is_stirred in zip(faces, memory.faces, stirred, strict=True):
        if not is_stirred and known.unlikeness(image_rgb, face.box_xyxy) <= _UNMOVED:
            found.append((face, known, True))
        elif moved := _alone_near(locator, image_rgb, face):
            found.append((moved, known, known.resembles(image_rgb, moved)))
        else:
            return None
    return sorted(found, key=lambda each: each[0].size, reverse=True)


def _alone_near(locator: Locator, image_rgb: Pixels, face: Face) -> Face | None:
    near = locator.look_near(image_rgb, face)
    if len(near) != 1 or near[0].confidence < max(_SURE, locator.clear):
        return None
    box = clip_box(near[0].box_xyxy, image_rgb.shape)
    return (
        replace(near[0], unclear=face.unclear) if iou(box, face.box_xyxy) >= _SAME_PLACE else None
    )


def _borrowing(
    picture: Picture, gate: FindFlaws | None, face: Face, known: Known, is_familiar: bool
) -> Followed:
    if is_familiar and known.is_flawless and isinstance(gate, Gate):
        gate = structs.replace(gate, cover=None)  # A hand or a mask would have changed its look.
    if not is_familiar:
        known.agreed = 0
    return Followed(observe_face(picture, face, gate), known, is_familiar)


def _known(seen: Observation, face: Face, before: tuple[Known, ...]) -> Known:
    """A key frame's face. Its scores count on from those of one that looked the same there."""
    look = _look(seen.picture.rgb, face.box_xyxy)
    landmarks = None if face.landmarks is None else face.landmarks.tolist()
    known = Known(
        face.box_xyxy, landmarks, face.confidence, face.unclear, look.tobytes(), not seen.flaws
    )
    for old in before if known.is_flawless else ():
        if old.resembles(seen.picture.rgb, face):
            known.margin, known.agreed = old.margin, old.agreed
    return known


def _look(image_rgb: Pixels, box_xyxy: Box) -> Floats:
    return look_of(image_rgb, clip_box(box_xyxy, image_rgb.shape))


def _cells(box_xyxy: Box, shape: tuple[int, ...]) -> tuple[slice, slice]:
    """The scene's rows and columns whose centres lie in a box."""
    left, right = (round(x * SCENE_SIDE / shape[1]) for x in box_xyxy[::2])
    top, bottom = (round(y * SCENE_SIDE / shape[0]) for y in box_xyxy[1::2])
    return slice(top, bottom), slice(left, right)
