"""The crops that the shipped models look through."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.faces.face import Face
from facepad.faces.patches import PatchCrop
from facepad.faces.surroundings import FoveatedCrop, SceneCrop, without_bars

FACE = Face((120, 66, 212, 178))
CROPS = [SceneCrop(2.2, 64), FoveatedCrop(6, 64), PatchCrop(32, 320)]
sizes = st.integers(2, 500)


@pytest.mark.parametrize("crop", CROPS)
@given(sizes, sizes, sizes, st.floats(0, 1), st.floats(0, 1))
def test_no_view_is_padded_wherever_the_face_is(crop, width, height, side, x, y):
    left, top = int(x * (width + side - 2)) - side + 1, int(y * (height + side - 2)) - side + 1
    image = np.full((height, width, 3), (255, 120, 60), np.uint8)
    view = crop(image, Face((left, top, left + side, top + side)))
    assert view.shape == (96, 32, 3) if isinstance(crop, PatchCrop) else view.shape == (64, 64, 3)
    assert np.abs(view.astype(int) - image[0, 0]).max() <= 1


@pytest.mark.parametrize("offset", range(150, 290, 9))
def test_the_rim_shows_a_thin_edge_that_the_window_misses(offset):
    image, face = np.full((700, 700, 3), 200, np.uint8), Face((300, 300, 400, 400))
    image[:, 350 + offset :][:, :6] = 0
    assert FoveatedCrop(6, 154)(image, face).min() < 245
    assert SceneCrop(2.2, 154)(image, face).min() == 255


def test_the_middle_of_the_foveated_view_is_the_face_undistorted(portrait):
    wide = np.pad(portrait, ((200, 200), (200, 200), (0, 0)), "edge")
    face, middle = FACE.moved(200, 200), np.s_[45:109, 45:109]
    foveated, plain = FoveatedCrop(6, 154)(wide, face), SceneCrop(1.8, 154)(wide, face)
    assert np.corrcoef(foveated[middle].ravel(), plain[middle].ravel())[0, 1] > 0.95


@pytest.mark.parametrize("shade", [0, 255])
@pytest.mark.parametrize("bars", [((0, 0), (90, 90)), ((40, 40), (0, 0))])
def test_a_pair_of_bars_is_taken_off(portrait, shade, bars):
    barred = np.pad(portrait, (*bars, (0, 0)), constant_values=shade)
    image, face = without_bars(barred, FACE.moved(bars[1][0], bars[0][0]))
    inner = portrait[2:-2] if bars[0][0] else portrait[:, 2:-2]
    assert np.array_equal(image, inner)
    assert np.abs(np.subtract(face.box_xyxy, FACE.box_xyxy)).max() == 2


def test_one_dark_side_stays_since_it_may_be_a_bezel(portrait):
    dark = np.pad(portrait, ((0, 0), (0, 90), (0, 0)))
    assert without_bars(dark, FACE)[0].shape == dark.shape


def test_patches_keep_every_pixel_of_a_fine_grid():
    grid = np.zeros((300, 300, 3), np.uint8)
    grid[::2] = 255
    patches = PatchCrop(96, 320)(grid, Face((80, 70, 220, 230)))
    assert patches.shape == (288, 96, 3)
    assert set(np.unique(patches)) == {0, 255}
