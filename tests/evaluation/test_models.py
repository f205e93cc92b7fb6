import csv
import json

import pytest
from msgspec.structs import replace
from scripted import scripted_model, video

import facepad
from facepad.datasets import read_dataset
from facepad.evaluation import Target
from facepad.runtime.errors import DataError
from facepad.workflows.calibrate import calibrate
from facepad.workflows.evaluate import evaluate

FLAT = {"real/=a": 0.9, "real/b": 0.4, "real/c": 0, "real/d": (0.8, 0.1)}
FLAT |= {"fake/print/a": 0.2, "fake/screen/a": 0.7, "fake/screen/b": 0.3}
SPLIT = {"dev/real/a": 0.9, "dev/real/b": 0.8, "dev/fake/a": 0.6, "dev/fake/b": 0.2}
SPLIT |= {"test/real/a": 0.5, "test/real/b": 0.75, "test/fake/a": 0.1, "test/fake/b": 0.3}


def figures(out):
    return json.loads((out / "metrics.json").read_text())


def test_a_report_and_its_score_file_agree(command, toy, pictures, tmp_path):
    data, out, again = pictures(FLAT), tmp_path / "out", tmp_path / "again"
    (data / "fake/print/broken.jpg").write_text("?")
    status, output = command("evaluate", data, "--out", out)
    assert status == 0
    assert "count as no response (1): fake/print/broken.jpg" in output
    found = figures(out)
    assert (found["apcer"], found["bpcer"]) == ({"print": 0, "screen": 0.5}, 0.75)
    assert found["no_response"] == {"unreadable": 1, "no_face": 1}
    assert "image/jpeg" not in (out / "report.html").read_text()

    assert command("evaluate", "--scores", out / "scores.csv", "--out", again)[0] == 0
    own = {"notes": None, "threshold_from": None, "made": None}
    assert figures(again) | own == found | own


def test_several_models_and_data_sets(command, toy, pictures, tmp_path):
    data, out = (pictures(FLAT, "a/door"), pictures(SPLIT, "b/door")), tmp_path / "out"
    models = "--model", "one.facepad", "--model", "two.facepad"
    status, _ = command("evaluate", *data, *models, "--faces=largest", "--gallery=1", "--out", out)
    assert status == 0
    expected = [(m, str(d), b) for d, b in zip(data, [0.5, 0], strict=True) for m in ("one", "two")]
    assert [(r["system"], r["dataset"], r["bpcer"]) for r in figures(out)["results"]] == expected
    page = (out / "report.html").read_text()
    assert "Across data sets" in page
    assert page.count("data:image/jpeg") == 4
    assert (out / "report.html").stat().st_mode & 0o777 == 0o600
    assert "Bona fide rejected: 0.4" in page
    with (out / "scores-4.csv").open() as file:
        assert [row["system"] for row in csv.DictReader(file)] == ["two"] * 4


def test_a_report_replaces_its_own_files_only(command, toy, pictures, tmp_path):
    def evaluated(*arguments):
        status = command("evaluate", *arguments, "--out", out)[0]
        return status, {path.name for path in out.glob("*.csv")}

    data, out = pictures(SPLIT), tmp_path / "out"
    out.mkdir()
    (out / "scores.csv").write_text("mine")
    assert (evaluated(data)[0], (out / "scores.csv").read_text()) == (2, "mine")
    assert evaluated(data, "--force", "--target-eer") == (0, {"scores.csv", "scores-dev.csv"})
    assert evaluated(data) == evaluated("--scores", out / "scores.csv") == (0, {"scores.csv"})
    (other := tmp_path / "other.csv").write_bytes((out / "scores.csv").read_bytes())
    assert evaluated("--scores", other) == (0, set())


def test_a_target_is_met_on_dev_and_reported_on_test(toy, pictures):
    (run,) = evaluate({"toy": toy}, [read_dataset(pictures(SPLIT))], Target("apcer", 0.01))
    assert run.threshold == pytest.approx(0.7)
    assert {key[:4] for key in run.scores.text("test_label")} == {"test"}


def test_without_splits_a_target_holds_out_people(toy, pictures):
    scores = {
        f"{c}/p{n}/a": s + n / 100 for n in range(4) for c, s in [("real", 0.8), ("fake/x", 0.1)]
    }
    (run,) = evaluate({"toy": toy}, [read_dataset(pictures(scores))], Target())
    dev, test = set(run.dev.text("claimed_id")), set(run.scores.text("claimed_id"))
    assert (len(dev), len(test), dev & test) == (1, 3, set())


def test_training_files_are_reported_only_on_request(toy, pictures):
    datasets = [read_dataset(pictures({"train/real/a": 0.9, "train/fake/a": 0.1}))]
    with pytest.raises(DataError, match="no test split"):
        evaluate({"toy": toy}, datasets)
    assert evaluate({"toy": toy}, datasets, split="train")[0].dataset == "data (train split)"


@pytest.mark.parametrize("threshold", [0.15, 0.45, 0.65, 0.85])
def test_scores_give_the_verdicts_of_any_threshold(toy, pictures, threshold):
    def gate(image, face, reduction):
        return ("blurred",) if image[8, face.box_xyxy[0] + 8, 0] == 120 else ()

    scores = FLAT | {"real/poor-second": (0.9, 0.6), "real/poor-main": (0.6, 0.9)}
    dataset, model = read_dataset(pictures(scores)), replace(toy, gate=gate)
    accepted = evaluate({"toy": model}, [dataset], threshold)[0].scores.accepted(threshold)
    moved = replace(
        model, thresholds={"normal": replace(toy.thresholds["normal"], value=threshold)}
    )
    assert accepted.tolist() == [bool(moved.check(sample.path)) for sample in dataset.samples]


def test_a_manifest_keeps_its_boxes_and_columns_and_is_not_overwritten(command, toy, pictures):
    data = pictures({"a": (0.9, 0.1), "b": 0.2})
    text = "path,label,box,score\na.png,real,0 0 32 32,good\nb.png,fake,,poor\n"
    (data / "scores.csv").write_text(text)
    status, output = command("evaluate", data / "scores.csv", "--out", data / "x/..")
    assert (status, "would replace its input" in output) == (2, True)
    assert (data / "scores.csv").read_text() == text
    (run,) = evaluate({"toy": toy}, [read_dataset(data / "scores.csv")])
    assert run.scores.text("data score") == ["good", "poor"]
    assert run.scores.live == pytest.approx([0.9])


def test_videos_are_scored_by_clip_or_by_frame(command, monkeypatch, tmp_path):
    monkeypatch.setattr("facepad.model.loading.load", lambda name, **_: scripted_model())
    data, out = tmp_path / "data", tmp_path / "out"
    for label, script in {"real": "L" * 9 + "A", "fake": "A" * 10}.items():
        (data / label).mkdir(parents=True)
        (data / label / "a.mp4").write_bytes(video(script))
    for extra, expected in [([], (1, 0)), (["--per-frame"], (10, 0.1))]:
        assert command("evaluate", data, "--out", out, "--gallery=2", *extra)[0] == 0
        assert (figures(out)["bona_fide"], figures(out)["bpcer"]) == expected
    assert figures(out)["intervals"]["bpcer"] is None
    assert (out / "report.html").read_text().count("data:image/jpeg") == 1
    with (out / "scores.csv").open() as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["video_key"], last["frame_id"]) == ("real/a.mp4", "9")


def test_calibration_never_reads_the_test_split(toy, pictures):
    data = pictures(SPLIT)
    dataset = read_dataset(data)
    (data / "test/real/a.png").unlink()
    done = calibrate(toy, dataset, Target())
    assert done.model.threshold == pytest.approx(0.7)
    assert (done.before.apcer_max, done.after.apcer_max) == (0.5, 0)
    assert done.model.thresholds["normal"].target == "equal error rates"
    assert "high" not in done.model.thresholds
    assert not any("could not be checked" in note for note in done.notes)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"test/real/a": 0.9, "test/fake/a": 0.1}, "only a test split"),
        ({"real/a": 0.1, "fake/a": 0.9}, "rejects every bona fide face"),
        ({"real/a": 0.9, "fake/a": 0}, "no attack presentation got a score"),
    ],
)
def test_calibration_refuses_data_that_cannot_fix_a_threshold(toy, pictures, scores, message):
    with pytest.raises(DataError, match=message):
        calibrate(toy, read_dataset(pictures(scores)), Target("apcer", 0.01))


def test_a_target_needs_data_that_can_show_it(toy, pictures):
    attacks = {f"fake/{number}": 0.6 for number in range(30)}
    dataset = read_dataset(pictures(attacks | {"real/a": 0.8}))
    assert calibrate(toy, dataset, Target("apcer", 0.1)).model.threshold == pytest.approx(0.7)
    for target in (Target("apcer", 0.09), Target("bpcer", 0.1), Target("apcer", 0)):
        with pytest.raises(DataError, match="too few dev presentations"):
            calibrate(toy, dataset, target)


def test_calibration_refuses_a_threshold_that_only_adds_errors(toy, pictures):
    scores = {"real/a": 0.55, "real/b": 0.9, "fake/a": 0.1, "fake/b": 0.7}
    with pytest.raises(DataError, match="worse than the model's own"):
        calibrate(toy, read_dataset(pictures(scores)), Target())


def test_calibrate_replaces_a_model_only_with_force_and_never_its_input(command, toy, pictures):
    data = pictures(SPLIT)
    (old := data / "old.facepad").write_text("old")
    for extra, message in [([], "--force"), (["--force", "--model", old], "replace its input")]:
        status, output = command("calibrate", data, "--out", old, *extra)
        assert (status, message in output, old.read_text()) == (2, True, "old")


def test_calibrate_saves_a_model_that_check_obeys(
    command, toy_file, portrait, save_picture, tmp_path
):
    data, out = tmp_path / "data", tmp_path / "door.facepad"
    live = save_picture(portrait, data / "real/a.png")
    paler = (portrait * [0.92, 1, 1]).astype("uint8")
    attack = save_picture(paler, data / "fake/a.png")
    assert facepad.load(toy_file).check(attack)
    options = "--model", toy_file, "--out", out
    status, output = command("calibrate", data, *options, "--target-apcer", "1%")
    assert (status, "where it takes 300" in output, out.exists()) == (2, True, False)
    assert command("calibrate", data, *options)[0] == 0
    model = facepad.load(out)
    assert (model.check(live).verdict, model.check(attack).verdict) == ("bona_fide", "attack")
    assert model.card.terms == ("no terms",)
    assert command("calibrate", data, *options, "--force")[0] == 0
