"""Models made of other people's networks and functions."""

import json
import math
import os
import runpy
from pathlib import Path

import cv2
import httpx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper
from painted import BOX, shot, write_manifest
from scripted import swaying, video
from serving import serving

import facepad
from facepad import InputError, ModelFileError
from facepad.faces.box_crop import BoxCrop
from facepad.faces.face import Face

ROOT = Path(__file__).parents[2]
PLAIN = {"window": 1, "color": "rgb", "mean": 0, "std": 100, "live": 0, "output": "logits"}
COLOUR = np.full((96, 96, 3), (200, 100, 50), np.uint8)


def network(path, shape=(1, 3, 8, 8), softmax=False, kind=TensorProto.FLOAT):
    """Its three outputs are the means of its channels."""
    axes = [2, 3] if shape[1] == 3 else [1, 2]
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("ReduceMean", ["floats"], ["means"], axes=axes, keepdims=0),
        helper.make_node("Softmax" if softmax else "Identity", ["means"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "means",
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [1, 3])],
    )
    onnx = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    path.write_bytes(onnx.SerializeToString())
    return path


def softmax(*logits):
    return np.exp(logits) / np.exp(logits).sum()


def score(model, image=COLOUR):
    return model.check(image, box_xyxy=BOX).score


@pytest.mark.parametrize(
    ("graph", "options", "expected"),
    [
        ({}, {}, softmax(2, 1, 0.5)[0]),
        ({"shape": (1, 8, 6, 3)}, {"color": "bgr"}, softmax(0.5, 1, 2)[0]),
        ({"shape": ("n", 3, "h", "w")}, {"size": (6, 9), "live": 1}, softmax(2, 1, 0.5)[1]),
        ({}, {"mean": (100, 0, 0), "std": (50, 100, 25)}, softmax(2, 1, 2)[0]),
        ({"softmax": True}, {"output": "probabilities"}, softmax(2, 1, 0.5)[0]),
        ({}, {"higher_is_attack": True}, 1 - softmax(2, 1, 0.5)[0]),
        ({}, {"live": "mean", "std": 255, "output": "probabilities"}, 350 / 3 / 255),
        ({"kind": TensorProto.UINT8}, {"std": 1}, 1),
    ],
)
def test_a_network_gets_the_input_that_it_expects(tmp_path, graph, options, expected):
    model = facepad.from_onnx(
        network(tmp_path / "n.onnx", **graph), **PLAIN | options, locator="none"
    )
    model.save(tmp_path / "n.facepad")
    assert score(facepad.load(tmp_path / "n.facepad")) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ({"softmax": True}, {}, "pass output='probabilities'"),
        ({}, {"output": "probabilities"}, "pass output='logits'"),
        ({}, {"output": "softmax"}, "output must be"),
        ({}, {"live": 3}, "a class from 0 to 2"),
        ({}, {"size": 16}, "takes 8 by 8"),
        ({"shape": (1, 3, "h", "w")}, {}, "pass size"),
        ({"shape": (1, 8, 8, 1)}, {}, "colour pictures"),
        ({}, {"mean": (1, 2)}, "mean is one number"),
        ({}, {"std": 0}, "std must be above 0"),
        ({}, {"window": 0}, "window is a multiple"),
        ({}, {"output_index": 1}, "output_index must be below 1"),
    ],
)
def test_a_description_that_cannot_be_right_is_refused(tmp_path, graph, options, message):
    with pytest.raises(InputError, match=message):
        facepad.from_onnx(network(tmp_path / "n.onnx", **graph), **PLAIN | options)


def test_a_file_that_is_no_network_is_named(tmp_path):
    (tmp_path / "text.onnx").write_text("hello")
    for name in ("text.onnx", "absent.onnx"):
        with pytest.raises(ModelFileError, match=f"cannot read .*{name}"):
            facepad.from_onnx(tmp_path / name, **PLAIN)


@given(
    corner=st.tuples(st.integers(-20, 50), st.integers(-20, 30)),
    size=st.tuples(st.integers(1, 90), st.integers(1, 90)),
    scale=st.floats(0.01, 16),
    square=st.booleans(),
    antialias=st.booleans(),
)
def test_any_window_gives_a_whole_crop(corner, size, scale, square, antialias):
    face = Face((*corner, corner[0] + size[0], corner[1] + size[1]))
    crop = BoxCrop(scale, 5, 7, square, antialias)(COLOUR[:40, :60], face)
    np.testing.assert_array_equal(crop, COLOUR[:7, :5])


@pytest.mark.parametrize("side", [24, 200])
def test_resizing_agrees_with_opencv(portrait, side):
    crop = BoxCrop(2, side, side)(portrait, Face((10, 100, 70, 180)))
    expected = cv2.resize(portrait[60:220, :120], (side, side))
    assert np.abs(crop.astype(int) - expected).max() <= 1


def test_the_example_averages_two_networks(tmp_path, monkeypatch, portrait):
    for name in ("MiniFASNetV2", "MiniFASNetV1SE"):
        network(tmp_path / f"{name}.onnx")
    monkeypatch.setattr("sys.argv", ["", str(tmp_path), str(tmp_path / "out.facepad")])
    runpy.run_path(str(ROOT / "examples" / "silent_face.py"), run_name="__main__")
    model = facepad.load(tmp_path / "out.facepad")
    assert set(facepad.load().card.terms) < set(model.card.terms)
    grey, face = np.full((96, 96, 3), (99, 101, 100), np.uint8), Face(BOX)
    assert model.score(grey, face) == pytest.approx(softmax(100, 101, 99)[1], abs=1e-4)
    assert model.check(portrait).verdict == "attack"


def constant(value, **options):
    return facepad.from_function(lambda image, face: value, locator="none", **options)


def test_a_function_gives_the_score_and_fails_closed():
    assert [score(constant(value)) for value in (0.25, 1, 0)] == pytest.approx([0.25, 1, 0])
    assert score(constant(0.0, output="logits")) == 0.5
    assert score(constant(0.9, higher_is_attack=True)) == pytest.approx(0.1)
    for value in (None, math.nan):
        both = facepad.average(constant(value), constant(1, name="other"))
        assert both.check(COLOUR, box_xyxy=BOX).reasons == ("not_scored",)
    for value, message in [(87, "no probability"), ([0.9, 0.1], "not one score")]:
        with pytest.raises(ModelFileError, match=message):
            score(constant(value))


def test_an_average_is_of_probabilities_and_needs_distinct_names():
    assert score(facepad.average(constant(0.2), constant(1, name="b"))) == pytest.approx(0.6)
    with pytest.raises(InputError, match="its own name"):
        facepad.average(constant(0.2), constant(1))


def test_a_plain_function_gets_clips_and_the_service_but_no_file(portrait, tmp_path, save_picture):
    model = facepad.from_function(lambda image, face: 0.75)
    assert model.check(video(swaying(portrait, 12))).score == pytest.approx(0.75)
    with serving(model) as url:
        content = save_picture(portrait, tmp_path / "a.png").read_bytes()
        reply = httpx.post(f"{url}/v1/check", files={"file": content}, timeout=60)
    assert reply.json()["score"] == pytest.approx(0.75)
    with pytest.raises(ModelFileError, match="cannot hold a function"):
        model.save(tmp_path / "f.facepad")


THEIRS = """
import facepad

class Sure(facepad.Part, frozen=True, tag="theirs.sure"):
    value: float

    def __call__(self, image_rgb, face):
        return self.value
"""


def test_a_part_from_another_package_reaches_the_command_line(
    tmp_path, monkeypatch, run_facepad, portrait, save_picture
):
    (tmp_path / "their_package.py").write_text(THEIRS)
    monkeypatch.syspath_prepend(tmp_path)
    facepad.from_function(__import__("their_package").Sure(0.75)).save(tmp_path / "m.facepad")
    picture = save_picture(portrait, tmp_path / "a.png")
    arguments = "check", picture, "--json", "--model", tmp_path / "m.facepad"
    assert "import the package that defines it" in run_facepad(*arguments).stderr
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    done = run_facepad("--import", "their_package", *arguments)
    assert json.loads(done.stdout)["score"] == pytest.approx(0.75)


def test_a_feature_gets_a_classifier(tmp_path):
    def colour(image, face):
        return image[face.box_xyxy[1] : face.box_xyxy[3]].mean((0, 1))

    model = facepad.from_feature(colour, write_manifest(tmp_path), locator="none")
    assert score(model, shot(9)) > 0.5 > score(model, shot(9, medium="screen"))
    assert model.card.training_data == ("painted: 24 bona fide and 24 attack faces",)
