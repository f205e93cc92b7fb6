"""Simulated recaptures: a picture as a camera might see it on a screen or on paper.

They serve training and the demo, and never count toward an accuracy figure.
"""

from typing import cast

import cv2
import numpy as np

from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.runtime.arrays import Box, Pixels
from facepad.training.simulation.props import device, sheet
from facepad.training.simulation.shot import Shot, over
from facepad.training.simulation.surfaces import on_paper, on_screen

_WIDEST = 2.0  # In faces, so that an edge shows in the models' nearer view.


def simulate_recapture(image_rgb: Pixels, face_box: Box, rng: np.random.Generator) -> Pixels:
    """The face stays where it was. The medium's edge is in view about half the time."""
    is_screen = rng.random() < 0.55
    shown = (on_screen if is_screen else on_paper)(image_rgb, rng.uniform(1.3, 1.8), rng)
    if rng.random() >= 0.55:
        return shown
    face, size = Face(face_box), shown.shape[1::-1]
    prop = (device if is_screen else sheet)(Shot(shown, face), _WIDEST, rng)
    to_place = np.c_[np.eye(2), np.subtract(face.centre, prop.face.centre).round()]
    layer = cast(Pixels, cv2.warpAffine(prop.image, to_place, size))
    room = resize(resize(shown[::-1], 4, 4), *size)
    return over(layer[..., :3], room, layer[..., 3] / np.float32(255))
