import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.faces.observation import observe
from facepad.faces.pose import yaw_of
from facepad.media.pictures import Picture
from facepad.media.resize import scale_by

BOX = (120, 66, 212, 178)
# Millimetres to the picture's right, down, and toward the camera.
HEAD = np.array([(-32, 0, 0), (32, 0, 0), (0, 35, 32), (-25, 70, 0), (25, 70, 0)], float)


@given(st.floats(-60, 60), st.floats(-40, 40))
def test_yaw_is_positive_toward_the_pictures_right_whatever_the_tilt(yaw, tilt):
    turn = np.radians(yaw)
    seen = HEAD @ [[np.cos(turn), 0], [0, 1], [np.sin(turn), 0]]
    tilted = seen @ cv2.getRotationMatrix2D((0, 0), tilt, 2)[:, :2]
    assert yaw_of(tilted) == pytest.approx(yaw, abs=0.01)


def test_a_flat_picture_cannot_turn_its_head():
    assert yaw_of(HEAD[:, :2] @ [[0.6, 0.2], [0.3, 1]]) == pytest.approx(0, abs=0.01)
    assert yaw_of(np.zeros((5, 2))) is None


@pytest.mark.parametrize(
    ("spoil", "zoom"),
    [
        (lambda a: cv2.GaussianBlur(a, (0, 0), 4), 1),
        (lambda a: a // 4, 1),
        (lambda a: cv2.multiply(a, (3, 3, 3)), 1),
        (lambda a: scale_by(a, 0.4), 0.4),
    ],
    ids=["blurred", "dark", "burnt", "small"],
)
def test_quality_falls_with_each_fault(portrait, spoil, zoom):
    (good,) = observe(Picture(portrait), None, boxes_xyxy=[BOX])
    (poor,) = observe(Picture(spoil(portrait)), None, boxes_xyxy=[np.multiply(BOX, zoom)])
    assert 0 <= poor.quality < 0.8 * good.quality <= 0.8


def test_a_box_is_in_the_files_pixels(portrait):
    (seen,) = observe(Picture(portrait, 2), None, boxes_xyxy=[np.multiply(BOX, 2)])
    assert (seen.face.box_xyxy, seen.box_xyxy) == (BOX, (240, 132, 424, 356))
