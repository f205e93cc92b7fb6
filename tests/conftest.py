import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from onnx import TensorProto, helper
from PIL import Image
from skimage.data import astronaut

import facepad
from facepad.classifiers.linear import Linear
from facepad.faces.crops import WindowCrop
from facepad.faces.quality import Gate
from facepad.features.feature import Embedding, Feature
from facepad.model.card import Card, Threshold
from facepad.runtime.network import Network

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def samples():
    """The folder of real sample pictures, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("the sample pictures are not here")
    return folder


@pytest.fixture(scope="session")
def portrait():
    """A read-only 320x320 public-domain portrait, whose face is near (120, 70, 215, 180)."""
    pixels = astronaut()[:320, 60:380].copy()
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def blue_portrait(portrait):
    """What `toy_model` calls an attack."""
    return (portrait * np.array([0.7, 0.9, 1.25])).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def toy_model():
    """The shipped locator, and a classifier for which reddish faces are live and bluish not."""
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["colour"], axes=[1, 2], keepdims=0),
    ]
    graph = helper.make_graph(
        nodes,
        "mean colour",
        [helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", "h", "w", 3])],
        [helper.make_tensor_value_info("colour", TensorProto.FLOAT, ["n", 3])],
    )
    onnx = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return facepad.Model(
        facepad.load().locator,
        {"colour": Feature(WindowCrop(1.0, 16), Embedding(Network(onnx.SerializeToString())))},
        Linear("colour", np.array([0.05, 0, -0.05], np.float32), 0.0),
        {"normal": Threshold(0.5, "none", "even odds"), "high": Threshold(0.99, "none", "strict")},
        Card("toy", "finetune", ("nothing",), ("no terms",)),
        Gate(),
        800,
    )


@pytest.fixture(scope="session")
def toy_file(toy_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.facepad"
    toy_model.save(path)
    return path


@pytest.fixture(scope="session")
def save_picture():
    def save(pixels, path, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, **options)
        return path

    return save


@pytest.fixture(scope="session")
def run_facepad():
    """Run the real program in its own process."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "facepad", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)

    return run
