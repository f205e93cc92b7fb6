"""Simulated attacks and covers, and the views that are made of them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.faces.crops import cut
from facepad.faces.face import Face, area, clip_box
from facepad.methods.finetune.examples import keep_examples
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated
from facepad.methods.finetune.views import Views, scene_view, texture_view
from facepad.training.simulation.attacks import HoldUp
from facepad.training.simulation.covers import with_hand_beside, with_mask
from facepad.training.simulation.shot import Shot
from facepad.training.simulation.silhouette import silhouette

FACE = Face((120, 66, 212, 178))
SEEDS = st.integers(0, 2**32 - 1)


def painted(colour):
    return Shot(np.full((600, 600, 3), colour, np.uint8), FACE.moved(130, 160))


@given(SEEDS, st.sampled_from([2.2, 6.0]))
def test_the_box_is_on_the_prop_and_a_seed_fixes_the_scene(seed, view):
    stage = HoldUp(lambda _: painted((0, 160, 0)))
    shot, again = (stage(painted((200, 0, 0)), view, np.random.default_rng(seed)) for _ in range(2))
    assert np.array_equal(shot.image, again.image)
    inside = clip_box(shot.face.box_xyxy, shot.image.shape)
    assert area(inside) > 0.75 * area(shot.face.box_xyxy)
    red, green, _ = np.median(cut(shot.image, inside), (0, 1))
    assert red > 0.8 * green  # Some prints are grey.


@pytest.mark.parametrize("view", [2.2, 6.0])
def test_nearly_every_staged_attack_shows_the_room_beyond_its_edge(view):
    stage, rng = HoldUp(lambda _: painted((0, 160, 0))), np.random.default_rng(0)
    seen = [stage(painted((200, 0, 0)), view, rng).around(view / 2).image for _ in range(60)]
    rooms = [np.mean(image[..., 1] > image[..., 0] + 30.0) for image in seen]
    assert np.mean(np.array(rooms) > 0.02) >= 0.9


def test_the_silhouette_follows_a_head_against_a_wall():
    image = np.full((300, 300, 3), (40, 60, 200), np.uint8)
    image[60:230, 95:205] = (200, 150, 120)
    inside = silhouette(Shot(image, Face((105, 90, 195, 200)))) > 0.5
    assert inside[75:215, 105:195].all()
    assert not inside[:200, :80].any()


@given(SEEDS)
def test_a_mask_hides_the_nose_only_when_asked_and_a_hand_beside_hides_no_eye(portrait, seed):
    shot = Shot(portrait, FACE)

    def changed(other):
        x, y = shot.landmarks.round().astype(int).T
        return (other.image[y, x] != portrait[y, x]).any(axis=1).tolist()

    rng = np.random.default_rng(seed)
    assert changed(with_mask(shot, rng, over_nose=True)) == [False, False, True, True, True]
    assert changed(with_mask(shot, rng, over_nose=False))[:3] == [False] * 3
    assert changed(with_hand_beside(shot, rng))[:2] == [False] * 2


@pytest.mark.filterwarnings("error")
@settings(max_examples=20)
@given(SEEDS, st.integers(24, 300), st.integers(24, 300), st.integers(12, 200), st.floats(0, 1))
def test_views_can_be_made_of_any_picture(portrait, seed, width, height, side, place):
    left, top = int(place * width) - side // 2, int(place * height) - side // 2
    shot = Shot(portrait[:height, :width], Face((left, top, left + side, top + side)))
    live = [Pool(keep_examples([(shot, True, "")]), 1)]
    for pools, view in (
        (with_simulated(live, [], 9), scene_view),
        (with_recaptured(live, []), texture_view),
    ):
        pixels, answers = Views(pools, view, 32, 6)(np.random.default_rng(seed))
        assert (pixels.shape, pixels.dtype, answers.shape) == ((6, 32, 32, 3), np.uint8, (6, 2))


def test_the_classes_are_even():
    live, attacks = [Pool(["live"], 1)], [Pool(["attack"], 0.55)]
    made = [
        pool for pool in with_simulated(live, attacks) if pool.simulate and pool.answers[0] == 0
    ]
    assert sum(pool.share for pool in attacks + made) == pytest.approx(1)
