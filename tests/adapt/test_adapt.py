"""A painted world. The base calls reddish faces live, and the door's camera has a blue cast."""

import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from painted import BOX, DOOR, LOBBY, shot
from scripted import video
from typer.testing import CliRunner

import facepad
from facepad.classifiers.fusion import Cascade
from facepad.classifiers.linear import Linear
from facepad.cli.app import app
from facepad.datasets import Dataset, Sample
from facepad.methods.adapt import observations
from facepad.methods.adapt.correction import SURE, fit_correction
from facepad.methods.adapt.method import adapt
from facepad.methods.adapt.observations import Observation, Observations
from facepad.methods.adapt.trial import MOST_RECAPTURES, Errors, objection
from facepad.metrics import error_rates
from facepad.model.card import Threshold
from facepad.runtime.errors import DataError
from facepad.training.recapture import simulate_recapture

KNOWN, STRANGERS = range(4), range(100, 110)


def accepted(model, pictures):
    return np.mean([bool(model.check(picture, box_xyxy=BOX)) for picture in pictures])


@pytest.fixture(scope="module")
def base(toy_model):
    return replace(toy_model, locator=None, gate=None)


@pytest.fixture(scope="module")
def recording(save_picture, tmp_path_factory):
    def record(live=KNOWN, shown=KNOWN, takes=12, camera=DOOR, medium="screen", split=lambda _: ""):
        root, samples = tmp_path_factory.mktemp("door"), []
        for label, people, kind in (("bona_fide", live, None), ("attack", shown, medium)):
            for person in people:
                for take in range(takes):
                    path = root / f"{label}{person}-{take}.bmp"
                    save_picture(shot(person, take, camera, kind), path)
                    fields = {"split": split(person), "clip": f"{label}{person}", "box_xyxy": BOX}
                    samples.append(Sample(path, label, kind or "", f"p{person}", **fields))
        return Dataset("door", samples, ["A note that names Ann."], root)

    return record


@pytest.fixture(scope="module")
def door(recording):
    return recording()


@pytest.fixture(scope="module")
def done(base, door):
    return adapt(base, door, "door")


def test_adapting_mends_the_camera(base, done):
    assert (done.objection, done.before.bpcer, done.after.apcer_max) == (None, 1, 0)
    assert done.after.bpcer < 0.25
    live = [shot(person, 50) for person in KNOWN]
    assert (accepted(base, live), accepted(done.model, live)) == (0, 1)
    assert accepted(done.model, [shot(person, 50, medium="screen") for person in KNOWN]) == 0


def test_the_gain_reaches_people_who_were_not_recorded(done):
    assert accepted(done.model, map(shot, STRANGERS)) >= 0.9


def test_a_recorded_person_is_no_key_to_other_attacks(base, done):
    rng = np.random.default_rng(7)
    papers = [shot(person, take, medium="paper") for person in KNOWN for take in range(5)]
    assert accepted(done.model, papers) == 0
    recaptures = [simulate_recapture(shot(p, t), BOX, rng) for p in KNOWN for t in range(50, 60)]
    assert accepted(done.model, recaptures) <= MOST_RECAPTURES
    # Merely moving the threshold until the live faces pass would let these in.
    moved = replace(base, classifier=replace(base.classifier, bias=1.9))
    assert accepted(moved, papers) > 0.5 and accepted(moved, recaptures) > 2 * MOST_RECAPTURES


def test_attacks_that_show_other_people_do_not_teach_it_who_is_who(base, recording):
    """Knowing the one live person would separate these classes perfectly."""
    lenient = replace(base, classifier=replace(base.classifier, bias=0.3))
    done = adapt(lenient, recording([0], range(10, 13), 24, LOBBY), "lobby")
    assert (done.objection, done.before.apcer_max) == (None, 1)
    assert accepted(done.model, [shot(p, camera=LOBBY) for p in (*STRANGERS, 10, 11, 12)]) == 1
    assert accepted(done.model, [shot(0, take, LOBBY, "screen") for take in range(10)]) == 0
    notes = " ".join(done.notes)
    assert "Too few people" in notes and "No attack shows a person" in notes


def test_the_correction_fades_away_from_the_camera(base, done):
    for medium in (None, "screen"):
        picture = shot(0, camera=(-10, -70, 10), medium=medium)
        before, after = (m.check(picture, box_xyxy=BOX).score for m in (base, done.model))
        assert 0.1 < before < 0.9
        assert after == pytest.approx(before, abs=0.01)


def test_the_model_inherits_from_its_base_and_holds_no_picture(base, done, tmp_path):
    done.model.save(path := tmp_path / "door.facepad")
    model = facepad.load(path)
    assert model.check(shot(0), box_xyxy=BOX) == done.model.check(shot(0), box_xyxy=BOX)
    assert (model.card.method, model.thresholds) == ("adapt", base.thresholds)
    assert model.card.terms == (*base.card.terms, "The terms of door.")
    assert model.card.training_data == ("nothing", "door: 48 bona fide and 48 attack faces")
    assert "Ann" not in str(model.card)
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        arrays = [np.load(archive.open(name)) for name in names if name.endswith(".npy")]
    assert {name.split(".")[1] for name in names} == {"json", "onnx", "npy"}
    assert all(array.dtype == np.float32 and array.ndim <= 2 for array in arrays)


def test_with_no_gain_the_base_is_kept(base, recording):
    blind = replace(base, classifier=Linear("colour", np.zeros(3, np.float32), 0.5))
    done = adapt(blind, recording(medium=None), "door")  # Both classes are the same pictures.
    assert done.objection and done.model.classifier is blind.classifier
    assert done.objection in done.model.card.notes[-1]


def test_a_base_that_is_right_is_left_alone(base, recording):
    right = replace(base, classifier=replace(base.classifier, bias=1.9))
    done = adapt(right, recording(), "door")
    assert "no error" in done.objection and done.model.features == right.features


def test_any_base_and_threshold_will_do(base, door):
    first, second = (replace(base.classifier, feature=name) for name in ("a", "b"))
    other = replace(
        base,
        features=dict.fromkeys("ab", base.features["colour"]),
        classifier=Cascade(first, second, -1.0, 1.0),
        thresholds={"normal": Threshold(0.8, "own", "own")},
    )
    once = adapt(other, door, "once").model
    assert accepted(once, [shot(0, 50)]) == 1 > accepted(once, [shot(0, 50, medium="screen")])
    assert "no error" in adapt(once, door, "twice").objection


def test_a_dev_split_is_not_fitted_and_a_test_split_is_not_read(base, recording):
    data = recording(
        range(5), range(5), split=["train", "train", "train", "dev", "test"].__getitem__
    )
    for sample in data.split("test"):
        sample.path.write_bytes(b"")
    card = adapt(base, data, "door").model.card
    assert card.training_data[-1] == "door: 36 bona fide and 36 attack faces"


def test_one_clip_of_each_class_is_cut_in_time(base, tmp_path):
    samples = []
    for label, medium in (("bona_fide", None), ("attack", "screen")):
        frames = [shot(0, take, medium=medium) for take in range(24)]
        (path := tmp_path / f"{label}.mp4").write_bytes(video(frames, fps=3))
        samples.append(Sample(path, label, medium or "", clip=label, box_xyxy=BOX))
    done = adapt(base, Dataset("door", samples), "door")
    assert "6 bona fide and 6 attack faces" in done.held_out
    assert "optimistic" in done.notes[0] and any("Little data" in note for note in done.notes)


def test_large_data_is_thinned_and_says_so(base, door, monkeypatch):
    monkeypatch.setattr(observations, "MOST_FILES", 20)
    done = adapt(base, door, "door")
    assert done.model.card.training_data[-1] == "door: 20 bona fide and 20 attack faces"
    assert any("Only part of the data" in note for note in done.notes)


def test_too_little_data_and_swapped_labels_are_refused(base, door, recording):
    with pytest.raises(DataError, match=r"too little data.* 8 bona fide"):
        adapt(base, recording(takes=2), "door")
    backwards = replace(base.classifier, weights=-base.classifier.weights)
    with pytest.raises(DataError, match="swapped"):
        adapt(replace(base, classifier=backwards), door, "door")


@pytest.mark.parametrize(
    ("after", "recaptures", "expected"),
    [
        (([1, 1], [-1, -1]), 0.0, None),
        (([1, 1], [-1, 1]), 0.0, "more held-out attacks"),
        (([1, 1], [-1, -1]), 0.3, "simulated recaptures"),
        (([-1, -1], [-1, -1]), 0.0, "did not lower"),
    ],
)
def test_fewer_rejections_never_pay_for_more_attacks(after, recaptures, expected):
    before = Errors(error_rates([-1, -1], [-1, -1], 0), 0.0)
    found = objection(before, Errors(error_rates(*after, 0), recaptures), True)
    assert expected in found if expected else found is None


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.floats(-2, 2))
def test_sure_verdicts_stand_whatever_is_fitted(seed, threshold):
    rng = np.random.default_rng(seed)

    def faces(margins):
        rows = [
            Observation(Sample(None, ("attack", "bona_fide")[index % 2]), False, margin, values)
            for index, (margin, values) in enumerate(zip(margins, features, strict=True))
        ]
        return Observations(rows)

    features = [{"e": rng.normal(size=(1, 4)), "t": rng.random((1, 9))} for _ in range(30)]
    correction = fit_correction(faces(threshold + rng.uniform(-2, 2, 30)), "t", threshold)
    sure = threshold + rng.choice([-1, 1], 30) * rng.uniform(SURE + 0.01, 9, 30)
    assert np.array_equal(correction.margins(faces(sure)), sure)


def test_from_folders_to_a_calibrated_model_without_pytorch(
    toy_model, toy_file, portrait, save_picture, tmp_path
):
    def seen(label, take):
        cast = (0.75, 0.95, 1.15) if label == "real" else (0.6, 0.9, 1.25)
        return (np.roll(portrait, take, 1) * np.array(cast)).clip(0, 255).astype(np.uint8)

    data, out = tmp_path / "door", tmp_path / "door.facepad"
    for label in ("real", "fake"):
        for take in range(24):
            save_picture(seen(label, take), data / label / f"{take}.bmp")
    save_picture(0 * portrait, data / "real" / "0-empty.bmp")
    script = (
        "import sys; from facepad.cli.app import app; app(standalone_mode=False); "
        "assert not {'torch', 'timm', 'onnx'} & set(sys.modules)"
    )
    train = ["train", str(data), "--out", str(out), "--model", str(toy_file)]
    run = subprocess.run([sys.executable, "-c", script, *train], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    rows = {line.split()[0]: line.split()[1:] for line in run.stdout.splitlines()}
    assert (rows["before"][-1], rows["after"][-1]) == ("50.00%", "0.00%")
    assert "Left out: files with no face, or attacks with several: 1." in run.stdout

    (data / "real" / "0-empty.bmp").unlink()
    final = tmp_path / "final.facepad"
    calibrate = ["calibrate", str(data), "--model", str(out), "--out", str(final)]
    assert CliRunner().invoke(app, calibrate, catch_exceptions=False).exit_code == 0
    model = facepad.load(final)
    assert model.check(seen("real", -3)) and not model.check(seen("fake", -3))
    assert model.check(portrait[::4, ::4]).verdict == "undecided"
    assert model.locator.network.onnx == toy_model.locator.network.onnx

    for options, message in [
        ([], "--force"),
        (["--force", "--out", str(toy_file)], "replace its input"),
        (["--steps", "5"], "--steps needs the method finetune, not adapt"),
        (["--locator", "none"], "makes a new model"),
    ]:
        with pytest.raises(facepad.InputError, match=message):
            CliRunner().invoke(app, [*train, *options], catch_exceptions=False)
