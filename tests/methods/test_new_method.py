"""A fifth method, added to a copy of facepad."""

import os
import shutil
from pathlib import Path

from painted import BOX, shot

import facepad

PACKAGE = """
from dataclasses import dataclass
from typing import Annotated

from facepad.methods.settings import MethodSettings, Option


@dataclass(frozen=True, kw_only=True)
class Settings(MethodSettings):
    lean: Annotated[float, Option("The log-odds that every face gets.", -9, 9)] = 1.0


def fit(data, settings):
    import numpy as np

    from facepad import Model
    from facepad.classifiers.linear import Linear
    from facepad.faces.crops import WindowCrop
    from facepad.features.baselines import BlurError
    from facepad.features.feature import Feature
    from facepad.methods.lineage import Lineage
    from facepad.model.card import Threshold

    lineage = Lineage.of_locator(settings)
    live = [sample.label == "bona_fide" for sample in data.samples]
    return Model(
        lineage.locator,
        {"blur": Feature(WindowCrop(1.0, 16), BlurError(1.0))},
        Linear("blur", np.zeros(1), settings.lean),
        {"normal": Threshold(0.5, "none", "even odds")},
        lineage.card(settings.name, "guess", data.name, live),
    )
"""


def test_a_method_takes_one_package_and_one_line(painted, run_facepad, tmp_path):
    copy = tmp_path / "facepad"
    shutil.copytree(Path(facepad.__file__).parent, copy, ignore=shutil.ignore_patterns("weights"))
    (copy / "methods/guess").mkdir()
    (copy / "methods/guess/__init__.py").write_text(PACKAGE)
    names = copy / "methods/__init__.py"
    names.write_text(names.read_text().replace('"vote")', '"vote", "guess")'))

    def train(*words):
        out = ["--out", tmp_path / "own", "--locator", "none"]
        env = os.environ | {"PYTHONPATH": str(tmp_path)}
        return run_facepad("train", painted, *out, *words, env=env)

    assert "guess: The log-odds that every face gets. [default: 1.0]" in " ".join(
        train("--help").stdout.split()
    )
    assert "--lean needs the method guess" in train("--lean", -2).stderr
    assert "Saved" in train("--method", "guess", "--lean", -2).stdout
    model = facepad.load(tmp_path / "own")
    assert model.check(shot(0), box_xyxy=BOX).verdict == "attack"
    assert model.card.training_data == ("painted: 24 bona fide and 24 attack faces",)
