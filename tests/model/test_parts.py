"""Parts from other packages, and what `save` refuses."""

import math
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

import facepad
from facepad import ModelFileError
from facepad.classifiers.fusion import Cascade, Lowest
from facepad.classifiers.linear import Linear
from facepad.faces.crops import WindowCrop, cut
from facepad.faces.face import Face
from facepad.features.baselines import Hog
from facepad.features.feature import Feature
from facepad.model.card import Threshold
from facepad.runtime.part import Part


class Fixed(Part, frozen=True, tag="theirs.fixed"):
    box: tuple[int, int, int, int]

    def __call__(self, image):
        return [Face(self.box)]


class Tight(Part, frozen=True, tag="theirs.tight"):
    def __call__(self, image, face):
        return cut(image, face.box_xyxy)


class Mean(Part, frozen=True, tag="theirs.mean"):
    gains: np.ndarray

    def __call__(self, crops):
        return crops.mean((1, 2)) * self.gains


class Redness(Part, frozen=True, tag="theirs.redness"):
    def margin(self, features):
        return features["colour"] @ (0.05, 0, -0.05)


class Untagged(Linear, frozen=True):
    pass


class Impostor(Part, frozen=True, tag="linear"):
    def margin(self, features):
        return np.ones(1)


class Twin(Redness, frozen=True, tag="theirs.twin"):
    pass


class OtherTwin(Redness, frozen=True, tag="theirs.twin"):
    pass


def load_in_a_new_process(path):
    code = "import sys, facepad; facepad.load(sys.argv[1])"
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)


def test_every_stage_takes_a_part_from_another_package(toy_model, portrait, tmp_path):
    model = replace(
        toy_model,
        locator=Fixed((120, 66, 212, 178)),
        features={"colour": Feature(Tight(), Mean(np.ones(3)))},
        classifier=Lowest((Redness(), toy_model.classifier)),
    )
    model.save(path := tmp_path / "theirs.facepad")
    assert facepad.load(path).check(portrait) == model.check(portrait)
    assert model.check(portrait)
    assert __name__.encode() not in path.read_bytes()
    refusal = load_in_a_new_process(path).stderr.splitlines()[-1]
    assert "'theirs.fixed'; import the package" in refusal and "--import MODULE" in refusal
    assert "damaged" not in refusal


def test_facepads_own_parts_need_no_import(toy_model, tmp_path):
    features = {"colour": Feature(WindowCrop(1.0, 64), Hog())}
    replace(toy_model, features=features).save(path := tmp_path / "hog.facepad")
    assert load_in_a_new_process(path).returncode == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"classifier": Untagged("colour", np.ones(3), 0.0)}, "Untagged needs a tag of its own"),
        ({"classifier": Impostor()}, "would not load"),
        ({"classifier": Twin()}, "have the same kind"),
        ({"classifier": Tight()}, "cannot serve as Classifier"),
        ({"locator": Tight()}, "cannot serve as Locate"),
        ({"locator": lambda image: []}, "cannot hold a function"),
        ({"classifier": Linear("colour", np.array(["a"]), 0.0)}, "not numbers"),
        ({"classifier": Cascade(Redness(), Redness(), -math.inf, 0)}, "low"),
        ({"thresholds": {"normal": Threshold(3, "", "")}}, "<= 2"),
    ],
)
def test_save_writes_nothing_that_load_would_refuse(toy_model, tmp_path, change, message):
    with pytest.raises(ModelFileError, match=message):
        replace(toy_model, **change).save(tmp_path / "model")
    assert not list(tmp_path.iterdir())
