import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import BOX, frame, picture, scripted_model

from facepad import InputError

MODEL = scripted_model()
LETTERS = {"bona_fide": "L", "attack": "A", "undecided": "?"}


def marked(kind, box=BOX, upper=True):
    """A face with a dark band, which gives it a look that its score hardly changes."""
    colours = {"L": (250, 150, 100), "A": (250, 105, 100), "?": (250, 150, 140)}
    image = frame(colours.get(kind, kind), box)
    band = slice(box[1] + 2, box[1] + 28) if upper else slice(box[3] - 28, box[3] - 2)
    image[band, box[0] + 2 : box[2] - 2] = 0
    return image


def verdicts(script, stream=None):
    stream = stream or MODEL.stream()
    return "".join(LETTERS[stream.update(marked(kind), time=0).verdict] for kind in script)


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
    assert stream.update(marked("L")[..., ::-1], color="bgr")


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
    for end, kind in enumerate(script, 1):
        result = stream.update(marked(kind), time=0)
        assert not result or script[:end].split(".")[-1][-5:].count("L") >= 3
        assert result.score is None or (result.score >= result.threshold) == bool(result)
