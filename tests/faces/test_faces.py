import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facepad
from facepad.faces.crops import window_box
from facepad.faces.face import Face, iou
from facepad.faces.finding import find_faces, parse_box
from facepad.faces.quality import Gate
from facepad.media.resize import scale_by

BOX = (120, 66, 212, 178)
sizes = st.integers(1, 900)


@given(st.integers(-50, 900), st.integers(-50, 900), sizes, sizes, sizes, st.floats(0.5, 4))
def test_a_window_is_a_square_inside_the_picture(x, y, side, width, height, scale):
    face = Face((x, y, x + side, y + side))
    left, top, right, bottom = window_box(face, scale, (height, width, 3))
    assert 0 <= left < right <= width
    assert 0 <= top < bottom <= height
    assert right - left == bottom - top


@pytest.mark.parametrize("zoom", [0.4, 1, 5])
def test_the_locator_finds_the_face_and_its_eyes_at_any_size(portrait, zoom):
    (face,) = find_faces(facepad.load().locator, scale_by(portrait, zoom))
    assert iou(face.box_xyxy, tuple(round(edge * zoom) for edge in BOX)) > 0.7
    assert np.abs(face.landmarks[:2] / zoom - [(144, 101), (187, 103)]).max() < 10


@pytest.mark.parametrize(
    ("change", "box", "flaws"),
    [
        (lambda a: a, BOX, ()),
        (lambda a: a // 4, BOX, ()),
        (lambda a: a // 16, BOX, ("too_dark",)),
        (lambda a: cv2.multiply(a, (4, 4, 4)), BOX, ("overexposed",)),
        (lambda a: cv2.GaussianBlur(a, (0, 0), 8), BOX, ("blurred",)),
        (lambda a: a[::4, ::4].copy(), (30, 16, 53, 44), ("face_too_small",)),
        (lambda a: a[:, :170], BOX, ("face_cut_off",)),
        (lambda a: a[66:178, 120:212], (0, 0, 92, 112), ("face_cut_off",)),
    ],
)
def test_the_gate_names_each_flaw(portrait, change, box, flaws):
    assert Gate()(change(portrait), Face(box)) == flaws


def test_a_coloured_clock_does_not_make_a_grey_picture_a_colour_one(portrait):
    grey = cv2.cvtColor(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    stamped = cv2.putText(grey.copy(), "2027-01-04", (5, 25), 0, 0.7, (255, 255, 0), 2)
    print_in_a_room = portrait.copy()
    print_in_a_room[40:220, 90:240] = grey[40:220, 90:240]
    flaws = [
        Gate(needs_colour=True)(image, Face(BOX)) for image in (grey, stamped, print_in_a_room)
    ]
    assert flaws == [("no_colour",), ("no_colour",), ()]


@pytest.mark.parametrize("width", [60, 80])
def test_the_locator_finds_a_distant_face_in_1080p(portrait, width):
    small = scale_by(portrait, width / (BOX[2] - BOX[0]))
    frame = np.full((1080, 1920, 3), 110, np.uint8)
    frame[500 : 500 + len(small), 1300 : 1300 + len(small)] = small
    (face,) = find_faces(facepad.load().locator, frame)
    assert face.width == pytest.approx(width, rel=0.2)


@pytest.mark.parametrize("text", ["1,2,3,4", "[1, 2, 3, 4]", "(1 2 3.0 4)"])
def test_boxes_as_people_type_them(text):
    assert parse_box(text) == [1, 2, 3, 4]


@pytest.mark.parametrize("content", [None, b"not a network"])
def test_a_bad_yunet_file_is_a_clear_error(portrait, tmp_path, content):
    if content:
        (tmp_path / "yunet.onnx").write_bytes(content)
    with pytest.raises(facepad.ModelFileError):
        facepad.load(locator=tmp_path / "yunet.onnx").check(portrait)
