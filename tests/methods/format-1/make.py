"""This wrote the files beside it, with facepad 0.1.0 and tests/ on the path. Never run it again.

They stand for the models that users of that version have.
"""

import contextlib
import json
import tempfile
from pathlib import Path

from facepad.training.adapt import correction
from msgspec.structs import replace
from painted import BOX, shot, write_manifest
from PIL import Image
from tiny import write_backbone, write_landmarks

import facepad
from facepad.cli.app import app

HERE = Path(__file__).resolve().parent
correction._COMPONENTS = correction._SKETCH = 3  # For a small file.

with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
    data = write_manifest(Path("door"))
    net = ["--locator", "none", "--backbone", write_backbone("net"), "--size", 32]
    paper = [*net, "--landmarks", write_landmarks("points"), "--epochs", 2, "--augment", 2]
    toy = facepad.load(HERE / "../../model/formats/version-1.facepad")
    replace(toy, locator=None, gate=None).save("base")
    options = {
        "finetune": [*net, "--steps", 60],
        "adapt": ["--model", "base"],
        "hybrid": [*paper, "--components", 4, "--kernel", "rbf"],
        "vote": paper,
    }
    pictures = {"live.png": shot(1, 50), "screen.png": shot(2, 50, medium="screen")}
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(HERE / name)
    scores = {}
    for method, more in options.items():
        out = HERE / f"{method}.facepad"
        words = ["train", data, "--method", method, "--out", out, "--force", *more]
        app(list(map(str, words)), standalone_mode=False)
        model = facepad.load(out)
        scores[method] = {name: model.check(HERE / name, box_xyxy=BOX).score for name in pictures}
    (HERE / "scores.json").write_text(json.dumps(scores, indent=1) + "\n")
