"""Simulated artwork, and the retouched photos that it must be told from."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.faces.crops import cut
from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.methods.finetune.retouching import blur_background, retouch
from facepad.training.drawing import simulate_artwork, simulate_drawing
from facepad.training.simulation.shot import Shot

BOX = (120, 66, 212, 178)
SEEDS = st.integers(0, 2**32 - 1)


def face_of(shot):
    return resize(cut(shot.image, shot.face.box_xyxy), 16, 16).mean(2).ravel()


@pytest.mark.parametrize("simulate", [simulate_drawing, simulate_artwork])
@settings(max_examples=15)
@given(seed=SEEDS)
def test_a_seed_fixes_a_drawing_that_differs_from_the_photo(portrait, simulate, seed):
    drawn, again = (simulate(portrait, BOX, np.random.default_rng(seed)) for _ in range(2))
    assert (drawn.shape, drawn.dtype) == (portrait.shape, np.uint8)
    assert np.array_equal(drawn, again)
    assert np.abs(cut(drawn, BOX).astype(int) - cut(portrait, BOX)).mean() > 5


@pytest.mark.filterwarnings("error")
@settings(max_examples=15)
@given(seed=SEEDS, level=st.sampled_from([0, 128, 255]), left=st.integers(-30, 50))
def test_a_blank_or_cut_off_face_can_be_painted(seed, level, left):
    blank = np.full((60, 80, 3), level, np.uint8)
    drawn = simulate_artwork(blank, (left, -10, left + 50, 50), np.random.default_rng(seed))
    assert drawn.shape == blank.shape


@pytest.mark.parametrize("change", [retouch, blur_background])
@settings(max_examples=15)
@given(seed=SEEDS)
def test_retouching_changes_the_picture_and_keeps_the_face(portrait, change, seed):
    shot = Shot(portrait, Face(BOX))
    changed = change(shot, np.random.default_rng(seed))
    assert np.abs(changed.image.astype(int) - portrait).mean() > 1
    assert np.corrcoef(face_of(changed), face_of(shot))[0, 1] > 0.9
