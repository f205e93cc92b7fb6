import cv2
import numpy as np
import pytest

from facepad import InputError
from facepad.faces.aligned import AlignedCrop, View
from facepad.faces.face import Face
from facepad.faces.landmarks import read_landmarker

BOX = (120, 66, 212, 178)


@pytest.fixture(scope="module")
def points(landmarker, portrait):
    return landmarker(portrait, Face(BOX))


def test_the_eyes_are_where_the_portrait_has_them(points):
    eyes = points[36:48].reshape(2, 6, 2).mean(axis=1)
    np.testing.assert_allclose(eyes, [(144, 101), (187, 104)], atol=4)


def test_a_face_seen_again_in_another_picture_gets_new_landmarks(landmarker, portrait):
    face = Face(BOX)
    first = landmarker(portrait, face)
    moved = landmarker(np.roll(portrait, 6, axis=1), face)
    np.testing.assert_allclose((moved - first).mean(axis=0), (6, 0), atol=1.5)


def test_a_marked_face_carries_its_landmarks(landmarker, portrait, points):
    face = landmarker.mark(portrait, Face(BOX))
    assert landmarker(portrait, face) is face.points
    np.testing.assert_array_equal(face.moved(3, 0).points - points, [(3, 0)] * 68)


@pytest.mark.parametrize("frame", ["landmarks", "eyes"])
@pytest.mark.parametrize(("degrees", "zoom"), [(25, 1), (-40, 1), (0, 6)])
def test_turning_or_enlarging_the_picture_leaves_the_crop(
    landmarker, portrait, points, frame, degrees, zoom
):
    crop, move = AlignedCrop(landmarker, frame, 96), cv2.getRotationMatrix2D((160, 120), degrees, 1)
    move *= zoom
    moved = cv2.warpAffine(portrait, move, (320 * zoom, 320 * zoom))
    after = crop.cut(moved, points @ move[:, :2].T + move[:, 2])
    assert np.abs(after.astype(int) - crop.cut(portrait, points)).mean() < 3


def test_the_crop_is_the_box_around_the_landmarks(landmarker, points):
    level = points.copy()
    level[42:48, 1] = level[36:42, 1]
    ramp = np.dstack([*np.indices((256, 256))[::-1], np.zeros((256, 256))]).astype(np.uint8)
    crop = AlignedCrop(landmarker, "landmarks", 64)
    corners = crop.cut(ramp, level)[[0, -1], [0, -1], :2]
    np.testing.assert_allclose(corners, [level.min(axis=0), level.max(axis=0)], atol=1.5)
    shifted = crop.cut(ramp, level, View((0.1, 0, 0.1, 0), flip=True))
    assert shifted[0, -1, 0] == pytest.approx(corners[0, 0] + 0.1 * np.ptp(level[:, 0]), abs=1)


def test_a_crop_past_the_edge_has_no_flat_border(landmarker, points):
    picture = np.random.default_rng(0).integers(100, 256, (200, 220, 3), dtype=np.uint8)
    crop = AlignedCrop(landmarker, "eyes", 224, scale=4).cut(picture, points)
    assert crop.min() >= 100
    assert crop[:10].std(axis=0).min() > 0


@pytest.mark.parametrize("content", [None, b"", b"BZh91AY&SY still packed"])
def test_a_wrong_landmark_file_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "marks.dat").write_bytes(content)
    with pytest.raises(InputError, match=r"marks\.dat.*libdlib-data"):
        read_landmarker(tmp_path / "marks.dat")
