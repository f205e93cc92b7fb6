"""The rasters, the camera and the rooms of simulated scenes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.faces.crops import cut
from facepad.faces.face import Face
from facepad.training.simulation import rasters
from facepad.training.simulation.camera import filmed
from facepad.training.simulation.rooms import in_a_room
from facepad.training.simulation.shot import Shot

SEEDS = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(("pitch", "period"), [(2.5, 2.5), (1.1, 11), (0.8, 4)])
def test_subpixels_finer_than_the_sensor_fold_back_to_coarse_fringes(monkeypatch, pitch, period):
    y, x = np.indices((8, 220), np.float32)
    monkeypatch.setattr(rasters, "between", lambda *_: pitch)
    monkeypatch.setattr(rasters, "_plane", lambda *_: (x, y))
    row = rasters.subpixel_grid(x.shape, np.random.default_rng(0))[0]
    spectrum = np.fft.rfft(row - row.mean(0), axis=0)
    peak = np.abs(spectrum[:, 1]).argmax()
    assert 220 / peak == pytest.approx(period)
    assert abs(spectrum[peak].sum()) < 0.01 * abs(spectrum[peak, 1])  # Colour varies, not light.


@given(SEEDS)
def test_bare_paper_and_solid_ink_show_no_dots(seed):
    image = np.repeat(np.uint8([0, 128, 255]), 32)[:, None, None] * np.ones((1, 32, 3), np.uint8)
    solid, middle, bare = np.split(rasters.halftone(image, np.random.default_rng(seed)), 3)
    assert np.ptp(solid) == np.ptp(bare) == 0 < np.ptp(middle)


@pytest.mark.parametrize("whole", [False, True])
def test_the_camera_keeps_hues_and_pales_them(whole):
    rng, skin = np.random.default_rng(0), np.full((48, 48, 3), (190, 120, 80), np.uint8)
    red, green, blue = np.median([filmed(skin, rng, whole) for _ in range(30)], (0, 1, 2))
    assert red > green > blue > red * 80 / 190


@settings(max_examples=15)
@given(SEEDS)
def test_a_room_is_wider_than_the_portrait_and_leaves_the_face_alone(portrait, seed):
    shot = Shot(portrait, Face((120, 66, 212, 178))).at_most(80).around(1.3)
    placed = in_a_room(shot, np.random.default_rng(seed))
    assert placed.extent[0] > 3.3 * placed.face.size
    before, after = (cut(one.image, one.face.box_xyxy)[25:-25, 20:-20] for one in (shot, placed))
    assert np.abs(before.astype(int) - after).mean() < 1
