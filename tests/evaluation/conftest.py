import numpy as np
import pytest
from PIL import Image
from scripted import scripted_model

from facepad.classifiers.linear import Linear
from facepad.cli.app import main
from facepad.faces.face import Face
from facepad.model.card import Threshold


@pytest.fixture
def command(monkeypatch, capsys):
    """Run the program, and return its exit status and all that it printed."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["facepad", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def toy(monkeypatch):
    """What every model name loads. Each half of a picture that is not black is a face, the left
    one larger, and its score is its grey level over 200."""

    def locate(image):
        boxes = (0, 0, 32, 32), (32, 0, 56, 24)
        return [Face(box) for box in boxes if (image[8, box[0] + 8 :][:1] > 3).any()]

    def log_odds(image, face):
        grey = float(image[8, face.box_xyxy[0] + 8, 0])
        return np.log([[grey / (200 - grey)]])

    model = scripted_model(
        locator=locate,
        features={"grey": log_odds},
        classifier=Linear("grey", np.ones(1), 0.0),
        thresholds={"normal": Threshold(0.5, "", ""), "high": Threshold(0.6, "", "")},
        gate=None,
    )
    monkeypatch.setattr("facepad.model.loading.load", lambda name, **_: model)
    return model


@pytest.fixture
def pictures(tmp_path):
    """Write pictures that `toy` scores as given: one score, or one for each of two faces."""

    def write(scores, folder="data"):
        for name, score in scores.items():
            path = tmp_path / folder / f"{name}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            halves = score if isinstance(score, tuple) else (score, 0)
            row = np.repeat(np.round(np.array(halves) * 200).astype(np.uint8), 32)
            Image.fromarray(np.tile(row, (32, 1))).save(path)
        return tmp_path / folder

    return write
