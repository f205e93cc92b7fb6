"""Simulated artwork, and the retouched photos that it must be told from."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.faces.crops import cut
from facepad.faces.face import Face
from facepad.media.resize import resize
from facepad.training.drawing import simulate_artwork, simulate_drawing
from facepad.training.finetune.examples import Example
from facepad.training.finetune.retouching import move, retouch

BOX = (120, 66, 212, 178)
SEEDS = st.integers(0, 2**32 - 1)


def face_of(example):
    return resize(cut(example.image_rgb, example.face.box_xyxy), 16, 16).mean(2).ravel()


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


@settings(max_examples=15)
@given(seed=SEEDS)
def test_the_box_follows_a_retouched_or_moved_face(portrait, seed):
    example, rng = Example(portrait, Face(BOX), True, "camera"), np.random.default_rng(seed)
    green = np.full((9, 9, 3), (0, 255, 0), np.uint8)
    retouched, moved = retouch(example, rng), move(example, rng, [green])
    for changed in (retouched, moved):
        assert np.corrcoef(face_of(changed), face_of(example))[0, 1] > 0.9
    assert (retouched.live, moved.live) == (True, None)
    assert moved.image_rgb[0, 0].tolist() == [0, 255, 0]
