"""The note on testing a model on what it learnt from."""

import hashlib
import zipfile

from msgspec.structs import replace
from painted import write_manifest

import facepad
from facepad.datasets import read_dataset
from facepad.evaluation import Target
from facepad.model.card import Threshold
from facepad.workflows.calibrate import calibrate
from facepad.workflows.evaluate import evaluate

DEV = {"dev/real/Ann/1": 0.9, "dev/fake/x/Ann/1": 0.6}
TEST = {"test/real/Ann/2": 0.8, "test/real/bo/1": 0.7, "test/fake/x/bo/1": 0.1}


def notes(model, data, rule=None, **options):
    (run,) = evaluate({"m": model}, [read_dataset(data)], rule, **options)
    return [note for note in run.notes if "Expect more errors" in note or "same files" in note]


def test_calibration_files_are_known_under_any_name(toy, pictures):
    model = calibrate(toy, read_dataset(pictures(DEV | TEST)), Target()).model
    moved = pictures({"real/renamed": 0.9, "real/new": 0.85, "fake/new": 0.2}, "moved")
    assert notes(model, moved)[0].startswith("The model was calibrated on 1 of these 3 files.")
    assert notes(model, moved, 0.5) == notes(toy, moved) == []


def test_people_are_known_by_their_other_files(toy, pictures):
    data = pictures(DEV | TEST)
    (note,) = notes(calibrate(toy, read_dataset(data), Target()).model, data)
    assert note.startswith("The model was calibrated on 1 of these 2 subjects (Ann).")


def test_named_training_data_shows_people_in_new_files(toy, pictures):
    monday = read_dataset(pictures({"real/ann/1": 0.95, "fake/x/cy/1": 0.3}, "monday"))
    (note,) = notes(toy, pictures(TEST), trained_on=[monday])
    assert note.startswith("The training data monday has 1 of these 2 subjects (Ann).")


def test_a_model_that_0_1_0_calibrated_still_knows_its_files(toy, pictures):
    data = pictures(TEST)
    sizes = sorted(path.stat().st_size for path in data.rglob("*.png"))
    mark = f"file set {hashlib.sha256(repr(sizes).encode()).hexdigest()[:8]}"
    assert (
        "same files"
        in notes(replace(toy, thresholds={"normal": Threshold(0.5, mark, "")}), data)[0]
    )


def test_a_saved_model_knows_its_training_files_and_nothing_of_names(tmp_path):
    class Colour(facepad.Part, frozen=True, tag="overlap.colour"):
        def __call__(self, image, face):
            return image.mean((0, 1))

    manifest, saved = write_manifest(tmp_path), []
    for name in ("Annabel", "Zebedee"):
        (renamed := tmp_path / "door.csv").write_text(
            manifest.read_text().replace(",p", f",{name}")
        )
        facepad.from_feature(Colour(), renamed, locator="none").save(tmp_path / "m.facepad")
        saved.append(zipfile.ZipFile(tmp_path / "m.facepad").read("model.json"))
    assert saved[0] == saved[1]
    (note,) = notes(facepad.load(tmp_path / "m.facepad"), manifest)
    assert "trained or tuned on 48 of these 48 files and 4 of these 4 subjects" in note
