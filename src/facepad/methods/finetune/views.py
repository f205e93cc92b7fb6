"""Random views of the examples: what a network sees at each step.

Whatever a camera, a room or a file could do to a picture is done to both classes alike.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.faces.crops import brightened
from facepad.faces.face import Face
from facepad.faces.patches import PatchCrop
from facepad.faces.surroundings import FoveatedCrop, SceneCrop
from facepad.media.resize import resize
from facepad.methods.finetune.examples import LARGEST_FACE
from facepad.methods.finetune.pools import Answers, Pool, pick
from facepad.methods.finetune.retouching import blur_background, retouch
from facepad.runtime.arrays import Pixels
from facepad.training.augment import compress, degrade, recolour, relight
from facepad.training.simulation.camera import filmed
from facepad.training.simulation.covers import with_hand_beside, with_mask
from facepad.training.simulation.shot import Shot, between

WINDOW, FOVEATED = 2.2, 6.0
"""The widths of the two views of a scene, in faces."""
_FOVEATED_SHARE = 0.58

View = Callable[[Pool, int, np.random.Generator], tuple[Pixels, Answers]]


@dataclass(frozen=True)
class Views:
    """Makes batches of pixels, (N, size, size, 3), and their (N, 2) answers."""

    pools: Sequence[Pool]
    view: View
    size: int
    batch_size: int

    def __call__(self, rng: np.random.Generator) -> list[NDArray[Any]]:
        rows = [self.view(pick(self.pools, rng), self.size, rng) for _ in range(self.batch_size)]
        pixels, answers = zip(*rows, strict=True)
        return [np.stack(pixels), np.array(answers, np.float32)]


def scene_view(pool: Pool, size: int, rng: np.random.Generator) -> tuple[Pixels, Answers]:
    """A window or a foveated view."""
    view, answers = plain_scene_view(pool, size, rng)
    if _is_filmed(pool, rng):
        return brightened(filmed(view, rng, whole=True)), answers
    return restyle(view, rng), answers


def plain_scene_view(pool: Pool, size: int, rng: np.random.Generator) -> tuple[Pixels, Answers]:
    """The same before any camera's look is given to it."""
    foveated = rng.random() < _FOVEATED_SHARE
    width = FOVEATED if foveated else WINDOW * between(rng, 0.75, 1.15)
    shot, answers = pool.draw_scene(rng)
    shot = shot.around(max(width / 2, 1.6) * 1.1).at_most(max(0.65 * size, 64))
    if (choice := rng.random()) < 0.05:
        shot = blur_background(shot, rng)
    elif choice < 0.1:
        shot = retouch(shot, rng)
    elif choice < 0.12:
        shot = with_mask(shot, rng, over_nose=rng.random() < 0.3)
    elif choice < 0.19:  # Or a drawn hand would give simulated attacks away.
        shot = with_hand_beside(shot, rng)
    if pool.simulate:
        shot = pool.simulate(shot, width, rng)
    elif rng.random() < 0.36:  # A closer camera.
        shot = shot.around(between(rng, 0.75, 1.8) * rng.uniform((0.8, 1, 0.8, 1), 1.4))
    if (choice := rng.random()) < 0.4:
        border = cv2.BORDER_CONSTANT if choice < 0.08 else cv2.BORDER_REFLECT
        shot = shot.turned(rng.normal(0, 11), border)
    crop = FoveatedCrop(width, size) if foveated else SceneCrop(width, size)
    return _perhaps_mirrored(crop(shot.image, jittered(shot, rng)), rng), answers


def texture_view(pool: Pool, size: int, rng: np.random.Generator) -> tuple[Pixels, Answers]:
    """One patch, from a picture that may have been shrunk, blurred or compressed again."""
    shot, answers = pool.draw(rng)
    choice = rng.random()
    zoom = between(rng, 0.4, 1) if choice < 0.25 else between(rng, 1, 2) if choice < 0.35 else 1
    side = max(round(min(size / zoom, shot.extent.min())), 8)
    patch = PatchCrop(side, LARGEST_FACE).patch(shot.image, shot.face, *rng.uniform(-0.3, 0.3, 2))
    if pool.simulate:
        patch = pool.simulate(Shot(patch, Face((0, 0, side, side))), WINDOW, rng).image
    if is_filmed := _is_filmed(pool, rng):
        patch = filmed(patch, rng, whole=False)
    elif pool.simulate:  # A camera's own compression comes after the recapture.
        patch = compress(patch, int(rng.integers(70, 97)))
    patch = _perhaps_mirrored(resize(patch, size, size), rng)
    if rng.random() < 0.06:
        patch = cast(Pixels, cv2.GaussianBlur(patch, (0, 0), rng.uniform(1.5, 4)))
    return brightened(patch) if is_filmed else restyle(patch, rng), answers


def jittered(shot: Shot, rng: np.random.Generator) -> Face:
    """The face as another locator might have outlined it."""
    zoom, shift = np.exp(rng.normal(0, 0.07)), rng.normal(0, 0.05, 2) * shot.face.size
    return shot.face_after(np.c_[zoom * np.eye(2), (1 - zoom) * np.array(shot.face.centre) + shift])


def restyle(view: Pixels, rng: np.random.Generator) -> Pixels:
    """The view that another camera, in another light, might have given."""
    return brightened(degrade(recolour(relight(view, rng), rng, 0.8), rng))


def _is_filmed(pool: Pool, rng: np.random.Generator) -> bool:
    return rng.random() < (0.8 if pool.photos else 0.15)


def _perhaps_mirrored(view: Pixels, rng: np.random.Generator) -> Pixels:
    return cast(Pixels, cv2.flip(view, 1)) if rng.random() < 0.5 else view
