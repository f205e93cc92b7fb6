"""The outline of a person's head, neck and shoulders."""

from typing import cast

import cv2
import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import Shot, blur

_FACE_SIZE = 22  # GrabCut is slow, so it works on a face this small.


def silhouette(shot: Shot) -> Floats:
    """(H, W) from 0 to 1: a usual figure, moved toward the picture's own edges by GrabCut."""
    small = shot.at_most(_FACE_SIZE)
    marks = np.full(small.image.shape[:2], cv2.GC_BGD, np.uint8)
    for mark, spare in ((cv2.GC_PR_BGD, 1.4), (cv2.GC_PR_FGD, 1.0), (cv2.GC_FGD, 0.72)):
        marks[_figure(small, spare) > 0] = mark
    behind = np.count_nonzero(marks & 1 == 0)
    if min(behind, marks.size - behind) > 50:
        cv2.setRNGSeed(0)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(small.image, marks, (0, 0, 1, 1), *models, 1, cv2.GC_INIT_WITH_MASK)
    soft = blur((marks & 1).astype(np.float32), 0.9)
    return cast(Floats, cv2.resize(soft, shot.image.shape[1::-1]))


def _figure(shot: Shot, spare: float) -> Pixels:
    (x, y), width, height = shot.face.centre, shot.face.width, shot.face.height
    figure = np.zeros(shot.image.shape[:2], np.uint8)
    for down, across, tall in ((-0.1, 1.2, 1.3), (0.6, 0.75, 1.0), (2.2, 3.1, 3.1)):
        size = across * width * spare, tall * height * spare**0.6
        cv2.ellipse(figure, ((x, y + down * height), size, 0), (1,), -1)
    return figure
