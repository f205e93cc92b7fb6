"""Training with YuNet takes nothing from the shipped models."""

import numpy as np
import pytest
import timm
import torch
from onnx import TensorProto, helper, numpy_helper
from timm.models._hub import save_for_hf
from typer.testing import CliRunner

import facepad
from facepad.cli.app import app
from facepad.model import loading


def green_dot_yunet():
    """A graph with YuNet's twelve outputs, which sees a 92x112 face around each green 8x8 cell."""
    heads = {
        "cls": ([[-0.1, 0.1, -0.1]], [-15]),
        "obj": ([[0, 0, 0]], [15]),
        "bbox": (np.zeros((4, 3)), [0.5, 0.5, np.log(92 / 8), np.log(112 / 8)]),
        "kps": (np.zeros((10, 3)), [-2, -2, 3, -2, 0.5, 0.5, -2, 3, 3, 3]),
    }
    nodes, constants, outputs = [], [], []

    def constant(name, values, kind=np.float32):
        constants.append(numpy_helper.from_array(np.array(values, kind), name))
        return name

    def node(kind, source, *others, name=None, **attributes):
        name = name or f"node{len(nodes)}"
        nodes.append(helper.make_node(kind, [source, *others], [name], **attributes))
        return name

    for stride in (8, 16, 32):
        cells = node("AveragePool", "input", kernel_shape=[stride] * 2, strides=[stride] * 2)
        for head, (weights, bias) in heads.items():
            name = f"{head}_{stride}"
            kernel = constant(f"{name}_kernel", np.reshape(weights, (-1, 3, 1, 1)))
            x = node("Conv", cells, kernel, constant(f"{name}_bias", bias), kernel_shape=[1, 1])
            x = node("Transpose", node("Sigmoid", x) if len(bias) == 1 else x, perm=[0, 2, 3, 1])
            node("Reshape", x, constant(f"{name}_shape", [1, -1, len(bias)], np.int64), name=name)
            shape = [1, f"cells{stride}", len(bias)]
            outputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, shape))
    pixels = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, "h", "w"])
    graph = helper.make_graph(nodes, "green dot", [pixels], outputs, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=8)
    return model.SerializeToString()


def dotted(image):
    image = image.copy()
    image[120:128, 160:168] = (0, 255, 0)
    return image


def test_finetune_with_yunet(portrait, blue_portrait, save_picture, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_shipped", None)  # Opening a shipped model would fail.
    (yunet := tmp_path / "yunet.onnx").write_bytes(green_dot_yunet())
    torch.manual_seed(0)
    save_for_hf(timm.create_model("test_resnet"), tmp_path / "net", safe_serialization=True)
    for take in range(4):
        for label, pixels in (("bona_fide", portrait), ("attack", blue_portrait)):
            save_picture(dotted(np.roll(pixels, take, 0)), tmp_path / f"data/{label}/{take}.bmp")
    out = tmp_path / "own.facepad"
    command = ["train", tmp_path / "data", "--method", "finetune", "--locator", yunet, "--out", out]
    command += ["--backbone", tmp_path / "net", "--size", 32, "--steps", 80]
    CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)

    model = facepad.load(out)
    assert model.locator.network.onnx == yunet.read_bytes()
    live = model.check(dotted(portrait))
    assert live and live.faces[0].box_xyxy == (118, 68, 210, 180)
    assert model.check(dotted(blue_portrait)).verdict == "attack"
    assert model.check(portrait).reasons == ("no_face",)
    terms = " ".join(model.card.terms)
    assert "YuNet" in terms and "no stated licence" not in terms and not model.gate.cover
    with pytest.raises(facepad.InputError, match="pass one"):
        both = [*map(str, command), "--force", "--model", "open"]
        CliRunner().invoke(app, both, catch_exceptions=False)
