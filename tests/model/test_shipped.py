"""One contract, over every shipped model."""

from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from skimage import data

import facepad
from facepad.classifiers.linear import Linear
from facepad.media.pictures import read_picture
from facepad.media.resize import scale_by, shrink_to
from facepad.methods.finetune.retouching import blur_background, retouch
from facepad.model.loading import SHIPPED, WEIGHTS
from facepad.model.parts import parts_in
from facepad.runtime.arrays import sigmoid
from facepad.training.drawing import simulate_drawing
from facepad.training.simulation.covers import with_hand_over, with_mask
from facepad.training.simulation.shot import Shot

ATTACKS = ["attack-print", "attack-screen"]


def expect_a_miss(model, name, request):
    if (model.card.name, name) == ("open", "attack-print"):
        reason = "open has seen no real print, and passes this one, as its model card says"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))


@pytest.fixture(params=SHIPPED)
def model(request):
    return facepad.load(request.param)


def drawing():
    image = Image.new("RGB", (400, 400), "white")
    pen = ImageDraw.Draw(image)
    pen.ellipse((100, 60, 300, 330), "peachpuff", "black", 4)
    pen.chord((100, 50, 300, 200), 180, 360, "saddlebrown")
    for x in (160, 240):
        pen.ellipse((x - 20, 160, x + 20, 182), "white", "black", 3)
        pen.ellipse((x - 8, 163, x + 8, 179), "black")
    pen.line([(200, 185), (188, 232), (210, 232)], "black", 3)
    pen.arc((155, 230, 245, 285), 20, 160, "darkred", 6)
    return np.asarray(image)


def sketch():
    grey = cv2.cvtColor(data.astronaut()[:320, 60:380], cv2.COLOR_RGB2GRAY)
    return cv2.divide(grey, cv2.GaussianBlur(grey, (0, 0), 4), scale=255)


NOT_FACES = {
    "black": lambda: np.zeros((480, 640, 3), np.uint8),
    "white": lambda: np.full((480, 640, 3), 255, np.uint8),
    "noise": lambda: np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8),
    "landscape": data.rocket,
    "cup": data.coffee,
    "cat": data.chelsea,
    "cat in a room": lambda: np.pad(data.chelsea(), ((150, 150), (150, 150), (0, 0)), "edge"),
    "drawing": drawing,
    "painting": lambda: cv2.stylization(data.astronaut()[:320, 60:380]),
    "colour pencil": lambda: cv2.pencilSketch(data.astronaut()[:320, 60:380], shade_factor=0.05)[1],
    "sketch": sketch,
}


def test_the_weights_fit_the_budget():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) <= 90_000_000


def test_the_card_gives_terms_errors_and_ordered_thresholds(model):
    assert "commercial" in " ".join(model.card.terms)
    assert model.card.training_data
    assert model.card.measured
    assert model.threshold_for("low") < model.threshold < model.threshold_for("high")


@pytest.mark.parametrize("name", NOT_FACES)
def test_what_is_no_face_never_passes(model, name):
    picture = NOT_FACES[name]()
    assert not model.check(picture)
    assert not model.check(picture, box_xyxy=(100, 60, 300, 300))


def test_simulated_sketches_and_cartoons_never_pass(model, portrait):
    box = model.check(portrait).faces[0].box_xyxy
    works = [simulate_drawing(portrait, box, np.random.default_rng(seed)) for seed in range(20)]
    assert not any(model.check_many(works))


@pytest.mark.parametrize("cover", [with_hand_over, partial(with_mask, over_nose=True)])
def test_a_covered_face_is_undecided(model, portrait, cover):
    shot = Shot(portrait, model.locator(portrait)[0])
    results = model.check_many([cover(shot, np.random.default_rng(n)).image for n in range(12)])
    assert {result.verdict for result in results} == {"undecided"}
    reasons = [result.reasons for result in results]
    if model.card.name == "open":  # Its locator finds fewer than half of the faces behind a hand.
        reasons = [one for one in reasons if one != ("no_face",)]
    assert sum("face_covered" in one for one in reasons) > len(reasons) / 2  # Or it is not found.


def test_live_samples_as_pencil_sketches_never_pass(model, samples):
    for path in samples.glob("live-*.jpg"):
        picture = shrink_to(read_picture(path), 640)
        assert not model.check(cv2.pencilSketch(picture, shade_factor=0.05)[1])


def turned(shot, _):
    return shot.turned(10, cv2.BORDER_CONSTANT)


def in_bars(shade, shot, _):
    return shot.showing(np.pad(shot.image, ((0, 0), (300, 300), (0, 0)), constant_values=shade))


def blue_cast(shot, _):
    return shot.showing(cv2.transform(shot.image, np.diag((0.8, 0.95, 1.2))))


@pytest.mark.parametrize(
    "change",
    [retouch, blur_background, turned, partial(in_bars, 0), partial(in_bars, 255), blue_cast],
)
def test_live_samples_pass_after_an_ordinary_change(samples, change):
    model = facepad.load()
    for path in samples.glob("live-*.jpg"):
        picture = shrink_to(read_picture(path), 640)
        shot = Shot(picture, model.locator(picture)[0])
        assert model.check(change(shot, np.random.default_rng(0)).image), path.name


class Answers(dict):
    """Features that give `model` chosen log-odds of a live face, and a record of those it reads."""

    def __init__(self, model, **margins):
        heads = {}
        for part in parts_in(model.classifier):
            if isinstance(part, Linear) and part.weights.any():
                heads.setdefault(part.feature, {})[part.bias] = part.weights
        for name, by_bias in heads.items():
            wanted = np.array([margins[name], 9.0])[: len(by_bias)] - list(by_bias)
            self[name] = np.linalg.lstsq(np.array([*by_bias.values()]), wanted)[0][np.newaxis]
        self.read = set()

    def __getitem__(self, name):
        self.read.add(name)
        return super().__getitem__(name)


@pytest.mark.parametrize("name", ["default", "open"])
@given(foveated=st.floats(-6, 6), window=st.floats(-6, 6))
def test_one_view_decides_only_where_every_strictness_agrees(name, foveated, window):
    model, unsure = facepad.load(name), {"small_foveated": 0, "small_window": 0, "texture": 0}
    answers = Answers(model, large_foveated=foveated, large_window=window, **unsure)
    score = sigmoid(model.classifier.margin(answers)).item()
    if "large_window" not in answers.read:
        assert not model.threshold_for("low") <= score < model.threshold_for("high")
    if abs(foveated) > 4:
        assert "large_window" not in answers.read


def test_a_grey_picture_is_not_judged(model, portrait):
    assert model.check(cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)).reasons == ("no_colour",)


def test_threads_share_one_model(model, portrait):
    pictures = [np.roll(portrait, shift, axis=1) for shift in range(0, 48, 4)]
    assert model.check_many(pictures, threads=4) == [model.check(p) for p in pictures]


@pytest.mark.parametrize("name", ["live-phone", "live-studio-1", "live-studio-2", *ATTACKS])
def test_the_samples_are_judged_correctly(model, samples, name, request):
    expect_a_miss(model, name, request)
    verdict = "attack" if name in ATTACKS else "bona_fide"
    assert model.check(samples / f"{name}.jpg").verdict == verdict


def test_darkening_changes_no_verdict_and_helps_no_attack(model, samples):
    for path in samples.glob("*.jpg"):
        picture = read_picture(path)
        plain, dark = model.check_many([picture, cv2.convertScaleAbs(picture, alpha=0.4)])
        assert dark.verdict == plain.verdict
        if plain.verdict == "attack":
            assert dark.score < model.threshold_for("low")


def test_sideways_or_tightly_cropped_attacks_never_pass(model, samples):
    for path in samples.glob("attack-*.jpg"):
        picture = read_picture(path)
        left, top, right, bottom = model.check(picture).faces[0].box_xyxy
        changed = [np.rot90(picture, turns) for turns in (1, 2, 3)]
        assert not any(model.check_many([*changed, picture[top:bottom, left:right]]))


@pytest.mark.parametrize("name", ATTACKS)
def test_a_live_face_beside_a_real_attack_never_passes(model, samples, name, request):
    expect_a_miss(model, name, request)
    live, photo = (read_picture(samples / f"{one}.jpg") for one in ("live-phone", name))
    for zoom in (0.8, 1.25):
        parts = [live, scale_by(photo, zoom)]
        height = max(len(part) for part in parts)
        padded = [np.pad(p, ((0, height - len(p)), (0, 0), (0, 0)), "edge") for p in parts]
        result = model.check(np.hstack(padded))
        assert (result.verdict, len(result.faces)) == ("attack", 2)
