import io
import json
import pickle
import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scripted import (
    BOX,
    animation,
    frame,
    marked,
    picture,
    scripted_model,
    stirred,
    swaying,
    timed_video,
    video,
)

from facepad import ClipResult, InputError
from facepad.media.frames import RgbFrame
from facepad.media.sampling import Shown
from facepad.temporal.clips import judge_clip

MODEL = scripted_model()
ELSEWHERE = (120, 90, 156, 126)
FACES = {kind: marked(kind) for kind in "LA?."}
FACES |= {"a": frame("A", ELSEWHERE), "s": frame("?", ELSEWHERE), "M": marked("L", upper=False)}
FACES["+"] = FACES["L"] + FACES["a"]


def judge_images(images, model=MODEL):
    frames = (Shown(RgbFrame(index / 5, 0.04, image), 1) for index, image in enumerate(images))
    return judge_clip(frames, model.judge, 0.5)


def judge(script):
    return judge_images(stirred(FACES[kind] for kind in script))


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
        ("LLLLLLLLLLsssss", "undecided", ("blurred", "too_few_frames")),
        ("L" * 15 + "?" * 15, "undecided", ("blurred", "too_few_frames")),
        ("L" * 60 + "?" * 11 + "L" * 9, "undecided", ("blurred", "too_few_frames")),
        ("sssss" + "L" * 20, "undecided", ("blurred", "too_few_frames")),
        ("LLMM", "undecided", ("too_few_frames",)),
        ("?" * 15 + "LLLLL", "bona_fide", ()),
        ("L" * 15 + "?" * 8 + "L" * 15, "bona_fide", ()),
        ("ALLLLLLLLA", "bona_fide", ()),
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
    assert (result.best_frame is not None) == bool(result)
    assert not result or script[round(result.best_frame.time * 5)] in "LM"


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


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "mp4", "matroska"])
@pytest.mark.parametrize(
    ("script", "milliseconds"),
    [("LALALAL", [30, 1970] * 3 + [30]), ("LLLLA", [200, 200, 200, 20, 10_000])],
)
def test_an_attack_that_is_held_between_live_frames_is_judged(kind, script, milliseconds):
    if kind.isupper():
        clip = animation(script, kind, milliseconds)
    else:
        clip = timed_video(stirred(map(frame, script)), np.divide(milliseconds, 1000), kind)
    assert MODEL.check(clip).verdict == "attack"


@pytest.mark.parametrize("phase", range(6))
def test_no_rhythm_hides_attack_frames(phase):
    assert MODEL.check(video(("LAAAAA" * 16)[phase:], 30)).verdict == "attack"


@pytest.mark.parametrize("place", [0, 31, 59])
def test_one_bad_frame_fails_no_video(place):
    assert MODEL.check(video("L" * place + "A" + "L" * (59 - place), 30))


def test_ordinary_video_is_judged_five_times_a_second():
    assert [
        int(f.time * 5 + 0.2) for f in MODEL.check(video("L" * 90, 30)).timeline
    ] == pytest.approx(list(range(15)), abs=1)


@pytest.mark.parametrize(("cover", "verdict"), [("A", "attack"), ("?", "undecided")])
@pytest.mark.parametrize(
    ("kind", "options"), [("GIF", {}), ("WEBP", {}), ("PNG", {}), ("PNG", {"default_image": True})]
)
def test_the_picture_that_stands_for_an_animation_must_be_live(cover, verdict, kind, options):
    assert MODEL.check(animation(cover + "L" * 12, kind, **options)).verdict == verdict
    assert MODEL.check(animation("L" * 12, kind, **options))


@pytest.mark.parametrize(("container", "codec"), [("mp4", "libx264"), ("webm", "libvpx")])
def test_a_repeated_still_is_no_video(toy_model, portrait, container, codec):
    result = toy_model.check(video([portrait] * 16, 10, container, codec))
    assert (result.verdict, result.reasons[0]) == ("undecided", "frozen")


def test_a_live_start_does_not_vouch_for_a_frozen_end():
    live = stirred([FACES["L"]] * 15)
    assert judge_images(live + live[-1:] * 4)
    assert judge_images(live + live[-1:] * 15).reasons[0] == "frozen"


@pytest.mark.parametrize("light", [1, 0.3])
def test_a_person_who_barely_moves_is_live(toy_model, portrait, light):
    drifts = (np.float32([[1, 0, 0.1 * step], [0, 1, 0]]) for step in range(15))
    frames = [cv2.warpAffine((portrait * light).astype(np.uint8), d, (320, 320)) for d in drifts]
    assert judge_images(frames, toy_model)


def test_darkness_is_forgiven_only_on_arrival(toy_model, portrait):
    lit = swaying(portrait, 15)
    dark = [image // 12 for image in lit]
    assert judge_images(dark + lit, toy_model)
    assert judge_images(lit + dark, toy_model).reasons[0] == "too_dark"


def test_a_face_in_the_dark_is_not_taken_for_an_empty_room():
    lit = stirred([frame((250, 200, 0))] * 15)
    model = scripted_model(gate=lambda image, *_: ("too_dark",) * int(image.max() < 35))
    assert judge_images(lit + [0 * image for image in lit], model)
    assert judge_images(lit + [image // 10 for image in lit], model).reasons[0] == "too_dark"


def test_a_cut_to_another_person_starts_a_track():
    assert [f.faces[0].track for f in judge("LLLLMMMM").timeline] == [0] * 4 + [1] * 4


def test_the_best_frame_is_the_fittest_of_a_live_track():
    small, large = (60, 44, 100, 84), (52, 36, 108, 92)
    images = stirred([frame("L", small)] * 4, small) + stirred([frame("L", large)], large)
    images += [frame("L", (0, 0, 128, 128))]  # Larger still, but seen only once.
    best = judge_images(images).best_frame
    assert (best.time, best.box_xyxy) == (0.8, large)
    assert np.array_equal(best.rgb, images[4])


def test_the_best_frame_is_whole_and_stays_out_of_the_json():
    result = scripted_model(enough_pixels=80).check(video("L" * 10))
    assert pickle.loads(pickle.dumps(result)).best_frame.rgb.shape == (128, 160, 3)
    assert set(result.to_dict()["best_frame"]) == {"time", "box_xyxy"}


def test_boxes_for_each_face_are_refused_for_a_clip():
    with pytest.raises(InputError, match="give a stream"):
        MODEL.check(video("LLL"), boxes_xyxy=[BOX])


def test_holding_a_live_frame_does_not_make_it_many():
    assert MODEL.check(animation("LL", milliseconds=5000)).verdict == "undecided"


def test_the_options_reach_every_frame():
    clip = video(stirred([frame("L") + frame("A", box=(0, 0, 32, 32))] * 10))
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
    fields = json.loads(json.dumps(MODEL.check(animation("LA.")).to_dict()))
    assert [(f["time"], f["verdict"], f["reasons"]) for f in fields["timeline"]] == [
        (0, "bona_fide", []),
        (0.2, "attack", []),
        (0.4, "undecided", ["no_face"]),
    ]
    assert fields["timeline"][0]["faces"][0]["track"] == fields["faces"][0]["track"] == 0
