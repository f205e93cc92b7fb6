import base64
import io
import traceback

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image
from scripted import BOX, frame, picture, scripted_model

import facepad
from facepad import FaceResult, InputError
from facepad.classifiers.fusion import Cascade, Lowest
from facepad.classifiers.linear import Linear
from facepad.faces.face import iou
from facepad.faces.quality import Gate
from facepad.media.resize import scale_by
from facepad.model.archive import read_archive
from facepad.model.loading import WEIGHTS
from facepad.model.parts import networks_in
from facepad.model.results import summarise


def beside(large, small):
    canvas = np.full((320, 600, 3), 128, np.uint8)
    canvas[:, :320] = large
    canvas[:224, 350:574] = scale_by(small, 0.7)
    return canvas


def constant(margin):
    return Linear("colour", np.zeros(3), margin)


def test_only_a_live_result_is_true(toy_model, portrait, blue_portrait):
    results = toy_model.check_many([portrait, blue_portrait, np.zeros_like(portrait)])
    assert [r.verdict for r in results] == ["bona_fide", "attack", "undecided"]
    assert [bool(r) for r in results] == [True, False, False]
    assert results[0].score >= results[0].threshold > results[1].score
    assert (results[2].score, results[2].reasons) == (None, ("no_face",))


def test_a_photo_beside_a_live_face_is_an_attack_whichever_is_larger(
    toy_model, portrait, blue_portrait
):
    holding = toy_model.check(beside(portrait, blue_portrait))
    assert [face.verdict for face in holding.faces] == ["bona_fide", "attack"]
    assert (holding.verdict, holding.score) == ("attack", holding.faces[1].score)
    assert toy_model.check(beside(blue_portrait, portrait)).verdict == "attack"
    assert toy_model.check(beside(portrait, blue_portrait), faces="largest")


def test_the_gate_does_not_excuse_a_small_photo(toy_model, portrait, blue_portrait):
    model = replace(toy_model, gate=Gate(min_size=85))
    assert model.check(beside(portrait, blue_portrait)).verdict == "attack"
    bystander = model.check(beside(portrait, portrait))
    assert (bystander.verdict, bystander.faces[1].reasons) == ("bona_fide", ("face_too_small",))


@given(st.lists(st.sampled_from([("bona_fide", 0.9), ("attack", 0.1), ("undecided", None)])))
def test_a_picture_passes_only_with_a_live_main_face_and_no_attack(judged):
    verdicts = [verdict for verdict, _ in judged]
    result = summarise(None, [FaceResult((0, 0, 1, 1), *face) for face in judged], 0.5)
    assert bool(result) == (verdicts[:1] == ["bona_fide"] and "attack" not in verdicts)
    assert bool(result) == (result.score is not None and result.score >= 0.5)


@pytest.mark.parametrize("margin", [np.nan, np.inf])
def test_a_score_that_is_not_a_number_never_passes(toy_model, portrait, margin):
    result = replace(toy_model, classifier=constant(margin)).check(portrait)
    assert (result.verdict, result.score, result.reasons) == ("undecided", None, ("not_scored",))


def test_a_box_picks_its_face(toy_model, portrait, blue_portrait):
    result = toy_model.check(beside(blue_portrait, portrait), box_xyxy=(430.2, 45, 500, 125))
    assert (result.verdict, [f.box_xyxy for f in result.faces]) == (
        "bona_fide",
        [(430, 45, 500, 125)],
    )


def test_a_box_with_no_face_is_undecided(toy_model, portrait):
    assert toy_model.check(portrait, box_xyxy=(200, 200, 300, 300)).reasons == ("no_face",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box_xyxy": (400, 0, 500, 90)}, "outside the 320x320"),
        ({"box_xyxy": (120, 130, 90, 110)}, "width and height"),
        ({"box_xyxy": (0.2, 0.2, 0.7, 0.7)}, "fractions"),
        ({"box_xyxy": (0, 0, np.nan, 9)}, "four numbers"),
        ({"box_xyxy": (1, 2, 3)}, "four numbers"),
        ({"boxes_xyxy": (120, 66, 212, 178)}, "four numbers"),
        ({"box_xyxy": BOX, "boxes_xyxy": [BOX]}, "not both"),
        ({"faces": "first"}, "'all' or 'largest'"),
        ({"color": "RGB"}, "'rgb' or 'bgr'"),
        ({"strictness": "low"}, "it has normal, high"),
    ],
)
def test_bad_options_say_what_to_pass(toy_model, portrait, options, message):
    with pytest.raises(InputError, match=message):
        toy_model.check(portrait, **options)


def test_strictness_moves_the_threshold_and_not_the_score(toy_model, portrait):
    normal, high = toy_model.check(portrait), toy_model.check(portrait, strictness="high")
    assert (high.verdict, high.threshold, high.score) == ("attack", 0.99, normal.score)


def test_boxes_are_in_the_files_pixels_when_it_is_decoded_small(
    toy_model, portrait, save_picture, tmp_path
):
    large = scale_by(portrait, 10.03)
    from_file = toy_model.check(save_picture(large, tmp_path / "large.jpg"))
    assert iou(from_file.faces[0].box_xyxy, toy_model.check(large).faces[0].box_xyxy) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2), (7, 9)])
def test_odd_sizes_hold_no_face(toy_model, shape):
    assert toy_model.check(np.zeros((*shape, 3), np.uint8)).reasons == ("no_face",)


@pytest.mark.parametrize(("first", "expected"), [(-3, -3), (0, 9), (3, 3)])
def test_a_cascade_asks_its_second_stage_only_when_unsure(first, expected):
    second = constant(9) if expected == 9 else Linear("never computed", np.zeros(3), 0)
    cascade = Cascade(constant(first), second, -2, 2)
    assert cascade.margin({"colour": np.ones((1, 3))}).tolist() == [expected]


@pytest.mark.parametrize(
    ("margins", "verdict"),
    [((4, 2), "bona_fide"), ((9, -1), "attack"), ((9, np.nan), "undecided")],
)
def test_each_member_of_lowest_can_refuse_a_face(toy_model, portrait, margins, verdict):
    for ordered in (margins, margins[::-1]):
        model = replace(toy_model, classifier=Lowest(tuple(map(constant, ordered))))
        assert model.check(portrait).verdict == verdict


LARGE, SMALL, EMPTY = (120, 66, 212, 178), (430, 45, 500, 125), (400, 240, 480, 320)


def test_each_box_gets_its_own_verdict_in_order(toy_model, portrait, blue_portrait):
    image = beside(portrait, blue_portrait)
    result = toy_model.check(image, boxes_xyxy=np.array([SMALL, EMPTY, LARGE], np.float32))
    assert [f.verdict for f in result.faces] == ["attack", "undecided", "bona_fide"]
    assert (result.verdict, result.faces[1].box_xyxy) == ("attack", EMPTY)
    assert result.faces[2:] == toy_model.check(image, box_xyxy=LARGE).faces
    assert toy_model.check(image, boxes_xyxy=[LARGE])
    for boxes in ([], [LARGE, EMPTY]):
        assert toy_model.check(image, boxes_xyxy=boxes).reasons == ("no_face",)


def test_a_callers_detector_finds_the_faces(toy_file, portrait, blue_portrait, tmp_path):
    image, boxes = beside(portrait, blue_portrait), [LARGE, (900, 0, 990, 90)]
    model = facepad.load(toy_file, locator=lambda rgb: boxes)
    result = model.check(image)
    assert (result.verdict, len(result.faces)) == ("bona_fide", 1)
    assert result.score == model.check(image, box_xyxy=LARGE).score
    assert model.check(image, box_xyxy=SMALL).verdict == "attack"
    boxes = [EMPTY]
    for either in (model, replace(model, gate=None)):
        assert "face_unclear" in either.check(image).reasons
    boxes = LARGE
    with pytest.raises(InputError, match="locator must return"):
        model.check(image)
    with pytest.raises(facepad.ModelFileError, match="your detector"):
        model.save(tmp_path / "model.facepad")


def test_a_face_has_landmarks_in_the_files_pixels(toy_model, portrait):
    (face,) = toy_model.check(picture(scale_by(portrait, 6), "JPEG")).to_dict()["faces"]
    assert np.abs(np.divide(face["landmarks_xy"][:2], 6) - [(144, 101), (187, 103)]).max() < 10
    assert abs(face["yaw"]) < 20
    assert 0.3 < face["quality"] <= 1


def refilled(wrap):
    """Attacks and then a live frame, all through one buffer."""
    array, data, file = np.empty_like(frame("L")), bytearray(), io.BytesIO()
    image = Image.fromarray(frame("L"))
    for kind in "AAAAAAL":
        array[:], data[:] = frame(kind), picture(frame(kind), "BMP")
        file.seek(0)
        file.write(data)
        image.paste(Image.fromarray(array))
        yield {"array": array, "bytearray": data, "file": file, "image": image}[wrap]


@pytest.mark.parametrize("wrap", ["array", "bytearray", "file", "image"])
def test_a_batch_may_reuse_one_buffer(wrap):
    results = scripted_model().check_many(refilled(wrap), threads=2)
    assert [r.verdict for r in results] == ["attack"] * 6 + ["bona_fide"]


@pytest.mark.parametrize("one", [frame("L"), Image.new("RGB", (9, 9)), io.BytesIO(), "a.jpg"])
def test_one_picture_is_no_batch(one):
    with pytest.raises(InputError, match="pass a single one to check"):
        scripted_model().check_many(one)


def test_a_stack_of_pictures_is_a_batch():
    results = scripted_model().check_many(np.stack([frame("L"), frame("A")]))
    assert [r.verdict for r in results] == ["bona_fide", "attack"]


def test_a_batch_can_survive_a_bad_file(tmp_path):
    model, sources = scripted_model(), [tmp_path / "gone.jpg", frame("L")]
    bad, good = model.check_many(sources, errors="return")
    assert (bool(bad), bad.verdict, bad.source) == (False, "error", str(sources[0]))
    assert (type(bad.error), bool(good), good.error) == (InputError, True, None)
    with pytest.raises(InputError, match="No such file"):
        model.check_many(sources)
    for wrong in ({"strictness": "low"}, {"errors": "ignore"}):
        with pytest.raises(InputError, match=next(iter(wrong))):
            model.check_many(sources, **{"errors": "return"} | wrong)


def test_no_error_repeats_a_picture_in_base64(portrait):
    text = base64.b64encode(picture(portrait, "JPEG")).decode()
    with pytest.raises(InputError, match="pass the decoded bytes") as caught:
        scripted_model().check(text)
    (failure,) = scripted_model().check_many([text], errors="return")
    assert text[:60] not in "".join(traceback.format_exception(caught.value)) + repr(failure)


def test_warming_up_opens_every_network():
    model = read_archive(WEIGHTS / "default.facepad", facepad.Model, lazy=True)
    networks = networks_in(model)
    assert len(networks) > 3 and not any(network._session for network in networks)
    model.warm_up()
    assert all(network._session for network in networks)


def test_a_lazy_model_optimises_only_the_networks_that_it_keeps_running(portrait):
    model = read_archive(WEIGHTS / "default.facepad", facepad.Model, lazy=True)
    usual, first = facepad.check(portrait), model.check(portrait)
    assert not any(network._session for network in networks_in(model))
    assert first.faces[0].box_xyxy == usual.faces[0].box_xyxy
    assert first.score == pytest.approx(usual.score, abs=1e-5)
    assert [model.check(portrait) for _ in range(5)][-1] == usual
    assert not any(network._unoptimised for network in networks_in(model))
