import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import BOX, frame, marked, picture, scripted_model, stirred

from facepad import InputError

MODEL = scripted_model()
LETTERS = {"bona_fide": "L", "attack": "A", "undecided": "?"}


def verdicts(script, stream=None):
    stream = stream or MODEL.stream()
    return "".join(
        LETTERS[stream.update(image, time=0).verdict] for image in stirred(map(marked, script))
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("L", "?"),
        ("LLLL", "??LL"),
        ("AAAA", "??AA"),
        ("LLLLALLL?LLLAALL", "??LLLLLLLLLLLLLL"),
        ("LLLLLAAAA", "??LLLLLAA"),
        ("AAALALLLLLL", "??AAAAAAALL"),
        ("LLLLL????", "??LLLLL??"),
        ("LLLL.LLL", "??LL???L"),
        ("LLLL.A", "??LL??"),
    ],
)
def test_the_verdict_is_steady(script, expected):
    assert verdicts(script) == expected


@pytest.mark.parametrize(
    ("image", "time"),
    [
        (marked("L", box=(96, 64, 160, 128)), 0.1),
        (marked("L", box=(20, 4, 140, 124)), 0.1),
        (marked("L", upper=False), 0.1),
        (marked("L"), 3),
    ],
    ids=["jumped", "grew", "changed its look", "after a pause"],
)
def test_another_face_inherits_nothing(image, time):
    stream = MODEL.stream()
    assert verdicts("LLLLL", stream).endswith("L")
    assert stream.update(image, time=time).reasons == ("too_few_frames",)


def test_a_face_that_moves_about_keeps_its_verdict():
    stream = MODEL.stream()
    results = [stream.update(marked("L", box=(x, 32, x + 64, 96))) for x in range(0, 96, 12)]
    assert all(results[2:])
    assert results[-1].faces[0].box_xyxy == (84, 32, 148, 96)


def test_frames_may_be_files_or_bgr_and_may_shrink():
    stream = scripted_model(enough_pixels=80).stream(window=3)
    assert not stream.update(picture(marked("L"), "JPEG"))
    assert stream.update(stirred([marked("L")])[0][..., ::-1], color="bgr")


def test_a_longer_window_waits_longer_and_reset_forgets():
    stream = MODEL.stream(window=9)
    assert verdicts("LLLLL", stream) == "????L"
    stream.reset()
    assert verdicts("L", stream) == "?"
    with pytest.raises(InputError, match="window"):
        MODEL.stream(window=0)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text("LLLA?.", max_size=20))
def test_only_mostly_live_frames_of_one_face_pass(script):
    stream = MODEL.stream()
    for end, image in enumerate(stirred(map(marked, script)), 1):
        result = stream.update(image, time=0)
        assert not result or script[:end].split(".")[-1][-5:].count("L") >= 3
        assert result.score is None or (result.score >= result.threshold) == bool(result)


def test_a_frozen_camera_never_passes_or_stops_passing():
    stream, moving = MODEL.stream(), stirred([marked("L")] * 5)
    assert not any(stream.update(moving[0], time=step / 10) for step in range(20))
    stream = MODEL.stream()
    images = moving + moving[-1:] * 15 + moving
    results = [stream.update(image, time=step / 10) for step, image in enumerate(images)]
    assert all(results[2:14])
    assert [(r.reasons, r.faces[0].steady) for r in results[17:20]] == [
        (("frozen",), "undecided")
    ] * 3
    assert results[-1]


@pytest.mark.parametrize(("held", "verdict"), [(0.1, "bona_fide"), (1.5, "attack")])
def test_a_frame_weighs_as_long_as_it_was_shown(held, verdict):
    stream, times = MODEL.stream(), [0, 0.1, 0.2, 0.3, 0.3 + held]
    images = stirred(map(marked, "LLLAL"))
    results = [stream.update(image, time=time) for image, time in zip(images, times, strict=True)]
    assert results[-1].verdict == verdict


def test_a_slow_camera_passes():
    stream = MODEL.stream()
    images = stirred([marked("L")] * 8)
    assert all([stream.update(image, time=1.5 * at) for at, image in enumerate(images)][2:])


POSTER = (120, 4, 156, 40)


def test_a_poster_does_not_lock_a_person_out():
    stream = MODEL.stream()
    for image in stirred([marked("L") + frame("A", POSTER)] * 3):
        result = stream.update(image, time=0)
    assert result.verdict == "attack"
    assert [(f.track, f.steady, bool(f.steady)) for f in result.faces] == [
        (0, "bona_fide", True),
        (1, "attack", False),
    ]
    assert json.loads(json.dumps(result.to_dict()))["faces"][1]["steady"] == "attack"


def test_boxes_keep_their_order_and_people_their_tracks():
    stream, boxes = MODEL.stream(), np.array([POSTER, (0, 100, 30, 128), BOX])
    for image in stirred([marked("L") + frame("A", POSTER)] * 4):
        result = stream.update(image, time=0, boxes_xyxy=(boxes := boxes[::-1]))
    assert [(f.track, f.steady) for f in result.faces] == [
        (2, "attack"),
        (1, "undecided"),
        (0, "bona_fide"),
    ]
    assert stream.update(image, time=0, boxes_xyxy=[]).reasons == ("no_face",)
