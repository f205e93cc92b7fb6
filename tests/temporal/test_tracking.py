import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad import FaceResult
from facepad.media.pictures import Picture
from facepad.temporal import tracking

WALL = np.zeros((160, 520, 3), np.uint8)


class Tracker(tracking.Tracker):
    def update(self, boxes, time, image=WALL):
        faces = [FaceResult(box, "bona_fide", 0.9) for box in boxes]
        return [sighting.track for sighting in super().update(Picture(image), faces, time)]


def at(x, side=100):
    return (x, 0, x + side, side)


def test_numbers_follow_faces_whatever_their_order():
    tracker = Tracker()
    assert tracker.update([], 0) == []
    assert tracker.update([at(0), at(120)], 0.2) == [0, 1]
    assert tracker.update([at(150), at(50), at(400)], 0.4) == [1, 0, 2]


def test_a_face_may_go_missing_for_a_second():
    tracker = Tracker()
    seen = [([at(0)], 0), ([], 0.5), ([at(0)], 1), ([], 1.5), ([at(0)], 2.1)]
    assert [tracker.update(*frame) for frame in seen] == [[0], [], [0], [], [1]]


def test_a_time_lapse_keeps_its_tracks():
    tracker = Tracker()
    assert [tracker.update([at(0)], time) for time in (0, 5, 10)] == [[0]] * 3


def test_a_much_smaller_face_in_the_same_place_is_another():
    tracker = Tracker()
    assert tracker.update([at(0)], 0) + tracker.update([at(20, side=50)], 0.2) == [0, 1]


@settings(derandomize=True)
@given(st.lists(st.lists(st.builds(at, st.integers(0, 300), st.integers(0, 150)), max_size=4)))
def test_two_faces_in_a_frame_never_share_a_number(frames):
    tracker = Tracker()
    for index, boxes in enumerate(frames):
        assert len(set(tracker.update(boxes, index / 5))) == len(boxes)


@pytest.mark.parametrize(("restless", "last"), [(0.02, 1), (0.25, 0)])
def test_a_sudden_change_of_look_is_a_cut_unless_the_face_was_restless(restless, last):
    chance, tracker = np.random.default_rng(0), Tracker()
    face = chance.normal(size=(8, 8, 3))
    looks = [face + change * chance.normal(size=face.shape) for change in [restless] * 4 + [0.6]]
    images = [(128 + 30 * look).astype(np.uint8).repeat(8, 0).repeat(8, 1) for look in looks]
    tracks = [tracker.update([at(0, 64)], step / 5, image) for step, image in enumerate(images)]
    assert tracks == [[0]] * 4 + [[last]]
