"""What phones and video calls do to a live picture, which must not make it an attack."""

from typing import cast

import cv2
import numpy as np

from facepad.media.resize import resize, scale_by
from facepad.runtime.arrays import Pixels
from facepad.training.simulation.shot import Shot, over
from facepad.training.simulation.silhouette import silhouette


def retouch(shot: Shot, rng: np.random.Generator) -> Shot:
    """As a selfie mode gives it: smooth skin, local contrast and sharp edges."""
    image = shot.image
    smooth = cv2.bilateralFilter(image, 7, rng.uniform(15, 50), 4)
    lab = cv2.cvtColor(_toward(image, smooth, rng.uniform(0.3, 1)), cv2.COLOR_RGB2Lab)
    even = cv2.createCLAHE(rng.uniform(1, 3), (4, 4)).apply(lab[..., 0])
    lab[..., 0] = _toward(lab[..., 0], even, rng.random())
    toned = cv2.cvtColor(lab, cv2.COLOR_Lab2RGB)
    soft = cv2.GaussianBlur(toned, (0, 0), rng.uniform(1, 3))
    return shot.showing(_toward(toned, soft, -rng.uniform(0, 1.2)))


def blur_background(shot: Shot, rng: np.random.Generator) -> Shot:
    sigma = shot.face.size * rng.uniform(0.03, 0.15) / 4
    small = cast(Pixels, cv2.GaussianBlur(scale_by(shot.image, 1 / 4), (0, 0), sigma))
    blurred = resize(small, *shot.image.shape[1::-1])
    return shot.showing(over(shot.image, blurred, (2 * silhouette(shot)).clip(0, 1)))


def _toward(start: cv2.typing.MatLike, end: cv2.typing.MatLike, share: float) -> Pixels:
    return cast(Pixels, cv2.addWeighted(start, 1 - share, end, share, 0))
