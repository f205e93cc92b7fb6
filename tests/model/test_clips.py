import io
import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scripted import BOX, animation, frame, picture, scripted_model, video

from facepad import ClipResult, FaceResult, InputError
from facepad.model.clips import JudgedFrame, summarise_clip

MODEL = scripted_model()
ELSEWHERE = (300, 32, 350, 82)
FACES = {
    ".": [],
    "L": [FaceResult(BOX, "bona_fide", 0.9)],
    "A": [FaceResult(BOX, "attack", 0.1)],
    "?": [FaceResult(BOX, "undecided", None, ("blurred",))],
    "a": [FaceResult(ELSEWHERE, "attack", 0.2)],
    "s": [FaceResult(ELSEWHERE, "undecided", None, ("too_dark",))],
}
FACES["+"] = FACES["L"] + FACES["a"]


def judge(script):
    frames = (JudgedFrame(index / 5, 0.04, FACES[kind]) for index, kind in enumerate(script))
    return summarise_clip(None, frames, 0.5)


@pytest.mark.parametrize(
    ("script", "verdict", "reasons"),
    [
        ("", "undecided", ("no_face",)),
        (".....", "undecided", ("no_face",)),
        ("L", "undecided", ("too_few_frames",)),
        ("LL........", "undecided", ("too_few_frames",)),
        ("LLA", "undecided", ("too_few_frames",)),
        ("?????", "undecided", ("blurred", "too_few_frames")),
        ("LLL???????", "undecided", ("blurred", "too_few_frames")),
        ("LLLLLLLLLLsssss", "undecided", ("too_dark", "too_few_frames")),
        ("LLL", "bona_fide", ()),
        (".....LLLLL.....", "bona_fide", ()),
        ("LL??LL.LLALLLL?LAALLLL", "bona_fide", ()),
        ("LLLLL+LLLLL", "bona_fide", ()),
        ("AAA", "attack", ()),
        ("LLLLLLLLLLAAAAA", "attack", ()),
        ("LLLLLLLLLLALALALLLLLLLLLL", "attack", ()),
        ("LLLLLLLLLLA?A?ALLLLLLLLLL", "attack", ()),
        ("LLLLLLLLLLAaALLLLLLLLLL", "attack", ()),
        ("LLLLLLLLLL+++++LLLLLLLLLL", "attack", ()),
        ("LL+LLL+LLL+LL", "attack", ()),
        ("LLLAA" * 6, "attack", ()),
    ],
)
def test_the_rule(script, verdict, reasons):
    result = judge(script)
    assert (result.verdict, result.reasons) == (verdict, reasons)
    assert bool(result) == (verdict == "bona_fide")


SCRIPTS = st.text("".join(FACES) + "LLLL", max_size=40)


@settings(derandomize=True)
@given(SCRIPTS, SCRIPTS)
def test_a_second_of_attack_anywhere_is_caught(before, after):
    assert judge(before + "AAAA" + after).verdict == "attack"


@settings(derandomize=True)
@given(SCRIPTS)
def test_the_score_and_the_faces_agree_with_the_verdict(script):
    result = judge(script)
    assert (result.score is None) == (result.verdict == "undecided") == bool(result.reasons)
    assert result.score is None or (result.score >= result.threshold) == bool(result)
    assert result.verdict == "attack" or all(face.verdict != "attack" for face in result.faces)


def test_each_face_is_listed_once_with_its_own_verdict():
    result = judge("LL+++++LL")
    assert [(f.track, f.box_xyxy, f.verdict) for f in result.faces] == [
        (0, BOX, "bona_fide"),
        (1, ELSEWHERE, "attack"),
    ]


@pytest.mark.parametrize("start", range(30, 36))
def test_a_second_of_attack_is_caught_wherever_the_samples_fall(start):
    assert MODEL.check(video("L" * start + "A" * 30 + "L" * 120, 30)).verdict == "attack"


@pytest.mark.parametrize("make", [video, animation, lambda script: animation(script, "WEBP")])
@pytest.mark.parametrize(
    ("script", "verdict"), [("L" * 20, "bona_fide"), ("L" * 20 + "A" * 10, "attack")]
)
def test_check_knows_a_clip_by_its_content(make, script, verdict, tmp_path):
    path = tmp_path / "selfie.jpg"
    path.write_bytes(make(script))
    result = MODEL.check(path)
    assert isinstance(result, ClipResult)
    assert (result.verdict, result.source) == (verdict, str(path))
    assert MODEL.check_many([path]) == [result] == [MODEL.check_video(path)]
    assert MODEL.check(path.read_bytes()).timeline == result.timeline


def test_a_picture_named_like_a_video_is_a_picture(tmp_path):
    (path := tmp_path / "selfie.mp4").write_bytes(picture(frame("L"), "GIF"))
    assert type(MODEL.check(path)).__name__ == "Result"
    assert MODEL.check_video(path).reasons == ("too_few_frames",)


def test_an_open_animation_is_a_clip():
    assert MODEL.check(Image.open(io.BytesIO(animation("LAAAAA")))).verdict == "attack"


@pytest.mark.parametrize("script", ["L" * 20 + "A", "A" + "L" * 20])
def test_one_frame_held_for_a_second_is_a_second(script):
    held = [1000 if kind == "A" else 200 for kind in script]
    assert MODEL.check(animation(script, milliseconds=held)).verdict == "attack"


def test_holding_a_live_frame_does_not_make_it_many():
    assert MODEL.check(animation("LL", milliseconds=5000)).verdict == "undecided"


def test_the_options_reach_every_frame():
    clip = video([frame("L") + frame("A", box=(0, 0, 32, 32))] * 10)
    assert MODEL.check(clip).verdict == "attack"
    assert MODEL.check(clip, faces="largest")
    assert MODEL.check(clip, box_xyxy=BOX)
    assert MODEL.check(clip, faces="largest", strictness="high").verdict == "attack"
    with pytest.raises(InputError, match="outside"):
        MODEL.check(clip, box_xyxy=(500, 500, 600, 600))


def test_boxes_are_in_the_files_pixels_when_frames_shrink():
    (face,) = scripted_model(enough_pixels=80).check(video("L" * 10)).faces
    assert np.abs(np.subtract(face.box_xyxy, BOX)).max() <= 2


def test_only_the_timeline_grows_with_a_clips_length():
    def peak(frames):
        clip = video("L" * frames, 5, "avi", "mjpeg")
        tracemalloc.start()
        try:
            assert len(MODEL.check(clip).timeline) == frames
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(100)
    assert peak(600) - short < 500 * 1000


def test_the_json_has_a_timeline():
    fields = json.loads(json.dumps(MODEL.check(animation("L?.")).to_dict()))
    assert [(f["time"], f["verdict"], f["reasons"]) for f in fields["timeline"]] == [
        (0, "bona_fide", []),
        (0.2, "undecided", ["blurred"]),
        (0.4, "undecided", ["no_face"]),
    ]
    assert fields["timeline"][1]["faces"][0]["track"] == fields["faces"][0]["track"] == 0
