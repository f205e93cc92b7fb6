"""The shortcuts of a stream, with the shipped locator and gate around scripted scores."""

from collections import Counter

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from scripted import scripted_model

import facepad
from facepad.classifiers.fusion import Cascade
from facepad.classifiers.linear import Linear
from facepad.media.pictures import Picture
from facepad.media.resize import scale_by
from facepad.runtime.network import Network
from facepad.temporal.following import Memory

FPS = 30
FACE = np.s_[66:178, 120:212]


class Rig:
    """A cascade whose two stages say what they are told to, and a count of the work done."""

    def __init__(self, monkeypatch):
        self.first, self.last, self.work = 0.0, 4.0, Counter()
        shipped, run = facepad.load("fast"), Network.run

        def counted(network, batch):
            if network is shipped.gate.cover.network:
                self.work["cover"] += 1
            else:
                self.work["search" if max(batch.shape) > 96 else "near"] += 1
            return run(network, batch)

        monkeypatch.setattr(Network, "run", counted)
        stages = [Linear(name, np.ones(1), 0.0) for name in ("first", "last")]
        self.model = scripted_model(
            locator=shipped.locator,
            gate=shipped.gate,
            features={name: self._feature(name) for name in ("first", "last")},
            classifier=Cascade(*stages, -3, 3),
        )
        self.stream, self.frames = self.model.stream(), 0

    def _feature(self, name):
        def feature(image, face):
            self.work[name] += 1
            return np.array([[getattr(self, name) if face.centre[0] < 320 else -9.0]])

        return feature

    def show(self, *images):
        results = []
        for image in images:
            results.append(self.stream.update(image, time=self.frames / FPS))
            self.frames += 1
        return results

    def settle(self, room):
        """Leave the stream live, with a key frame as its last."""
        assert self.show(*swaying(room, 13))[-1]
        self.work.clear()


@pytest.fixture
def rig(monkeypatch):
    return Rig(monkeypatch)


@pytest.fixture(scope="module")
def room(portrait):
    image = np.full((320, 560, 3), (90, 110, 140), np.uint8)
    image[:, :320] = portrait[:320, :320]
    return image


def swaying(image, count):
    """Frames in which the head moves a little, and nothing else does."""
    frames, head = [image.copy() for _ in range(count)], np.s_[50:194, 104:228]
    for step, frame in enumerate(frames):
        frame[head] = np.roll(image, round(2 * np.sin(step * np.pi / 6)), axis=1)[head]
    return frames


def with_photo(room, portrait, left=400, zoom=0.7):
    image, photo = room.copy(), scale_by(portrait[40:200, 100:230], zoom)
    image[100 : 100 + len(photo), left : left + photo.shape[1]] = photo
    return image


def test_a_steady_face_is_searched_for_five_times_a_second_and_scored_in_each_frame(rig, room):
    rig.settle(room)
    assert all(rig.show(*swaying(room, FPS + 1)[1:]))
    assert rig.work["first"] == FPS
    assert rig.work["search"] == rig.work["cover"] == rig.work["last"] == 5


def test_a_followed_face_is_where_a_search_finds_it(rig, room):
    for step in range(12):
        image = np.roll(room, 2 * step, axis=1)
        (followed,), (found,) = rig.show(image)[0].faces, rig.model.check(image).faces
        assert followed.box_xyxy == pytest.approx(found.box_xyxy, abs=8)


@pytest.mark.parametrize("left", [400, 215], ids=["far from the face", "beside it"])
def test_a_second_face_is_judged_in_the_frame_that_it_enters(rig, room, portrait, left):
    rig.settle(room)
    assert len(rig.show(with_photo(room, portrait, left))[0].faces) == 2


def test_a_photo_that_hides_from_every_key_frame_is_an_attack(rig, room, portrait):
    rig.settle(room)
    results = rig.show(*([with_photo(room, portrait)] * 5 + [room]) * 3)
    assert {result.verdict for result in results[2:]} == {"attack"}


def test_a_face_that_enters_an_empty_room_is_seen_at_once(rig, room):
    assert not any(r.faces for r in rig.show(*[np.full_like(room, 120)] * 3))
    assert rig.work["search"] == 1
    assert rig.show(room)[0].faces


def test_a_face_that_leaves_is_gone_at_once(rig, room):
    rig.settle(room)
    (image := room.copy())[FACE] = room[FACE].mean(axis=(0, 1))
    assert rig.show(image)[0].reasons == ("no_face",)


@pytest.mark.parametrize("first", [-5.0, -1.5], ids=["sure", "unsure"])
def test_an_attack_in_the_same_place_is_one_from_its_first_frame(rig, room, first):
    rig.settle(room)
    rig.first, rig.last = first, -4.0
    assert rig.show(room)[0].faces[0].verdict == "attack"


def test_what_only_the_last_stage_sees_is_seen_within_a_step(rig, room):
    rig.settle(room)
    rig.last = -4.0
    faces = [result.faces[0] for result in rig.show(*swaying(room, 10))]
    assert {face.verdict for face in faces[5:]} == {"attack"}
    assert faces[-1].steady == "attack"


def test_a_cut_to_another_face_borrows_nothing(rig, room):
    rig.settle(room)
    (image := room.copy())[FACE] = room[FACE][:, ::-1, [0, 2, 1]]
    rig.last = -4.0
    (result,) = rig.show(image)
    assert not result and not result.faces[0]
    assert rig.work["cover"] == 1


def test_a_mask_is_seen_in_the_frame_that_it_goes_on(rig, room):
    rig.settle(room)
    (image := room.copy())[122:180, 124:208] = (150, 200, 235)
    assert not rig.model.check(image)
    assert not any(rig.show(image)[0].faces)


def test_a_frozen_camera_stops_passing(rig, room):
    rig.settle(room)
    assert rig.show(*[room] * (FPS + 8))[-1].reasons == ("frozen",)
    rig.stream.reset()
    assert not any(rig.show(*[room] * 12))


@pytest.mark.parametrize("scores", [[4, -4, -4], [4, 4, -4], [0.5] * 6, [4, 4, np.nan]], ids=str)
def test_the_last_stage_rests_only_after_three_clear_scores_in_a_row(rig, room, scores):
    for image, rig.last in zip(swaying(room, 12), scores * 4, strict=False):
        rig.show(image)
    assert rig.work["last"] == 12


@pytest.mark.parametrize("gap", [0, 1e-6, -1], ids=["stopped", "slow", "backward"])
def test_no_clock_puts_off_a_search(rig, room, gap):
    memory = Memory()
    for step in range(18):
        rig.model.judge_frame(Picture(room), step * gap, memory)
    assert rig.work["search"] >= 3


def test_a_callers_detector_sees_every_frame(rig, room):
    seen = []
    stream = replace(rig.model, locator=lambda image: seen.append(image) or []).stream()
    for step in range(4):
        stream.update(room, time=step / FPS)
    assert len(seen) == 4


@settings(derandomize=True, max_examples=8, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-2, 2), st.booleans()), min_size=2, max_size=6),
    st.sampled_from([msgspec.json, msgspec.msgpack]),
)
def test_memory_is_plain_data(room, portrait, script, codec):
    model, kept, stored = facepad.load("fast"), Memory(), codec.encode(Memory())
    for step, (shift, is_crowded) in enumerate(script):
        picture = Picture(np.roll(with_photo(room, portrait) if is_crowded else room, shift, 1))
        memory = codec.decode(stored, type=Memory)
        faces = model.judge_frame(picture, step / FPS, memory)
        assert faces == model.judge_frame(picture, step / FPS, kept)
        stored = codec.encode(memory)
