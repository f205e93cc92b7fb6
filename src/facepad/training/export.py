"""From a PyTorch module to a compact ONNX network that is checked against it."""

import logging
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import FacepadError
from facepad.runtime.network import Network

Weights = Literal["float32", "float16", "bytes", "int8"]
_TOLERANCE: dict[Weights, float] = {"float32": 1e-3, "float16": 0.03, "bytes": 0.1, "int8": 0.25}


def export(
    net: nn.Module, examples: Pixels, weights: Weights, free: tuple[int, ...] = ()
) -> Network:
    """Export a module that takes (N, H, W, 3) bytes, and check it on two or more `examples`.

    `float16` halves the file, and `bytes` halves its matrices again. Both compute in float32, so
    every processor gives one answer. `int8` also computes matrix products in bytes, which is
    faster and depends on the processor. `free` names the axes that may vary, besides N.
    """
    net = net.cpu().eval()
    axes = {axis: ("faces", "height", "width")[axis] for axis in (0, *free)}
    with tempfile.TemporaryDirectory() as folder, quiet_exporter():
        path = Path(folder) / "network.onnx"
        torch.onnx.export(
            net,
            (torch.from_numpy(examples[:2]),),
            path,
            input_names=["pixels"],
            dynamic_axes={"pixels": axes},
            opset_version=17,
            dynamo=False,
        )
        graph = _quantise(path) if weights == "int8" else onnx.load(path)
    if weights == "bytes":
        _store_as_bytes(graph.graph)
    if weights != "float32":
        _store_as_float16(graph.graph)
    network = Network(graph.SerializeToString())
    check_export(net, network, examples, _TOLERANCE[weights])
    return network


def check_export(net: nn.Module, network: Network, examples: Pixels, tolerance: float) -> None:
    """Raise unless the two agree on `examples`, by relative Euclidean distance."""
    with torch.no_grad():
        expected = net(torch.from_numpy(examples)).numpy()
    actual = np.concatenate([network.run(example[np.newaxis])[0] for example in examples])
    distance = np.linalg.norm(actual - expected) / max(float(np.linalg.norm(expected)), 1e-12)
    if not distance <= tolerance:
        raise FacepadError(
            f"the exported network differs from PyTorch's by {distance:.2%}, "
            f"and at most {tolerance:.2%} is allowed"
        )


def _quantise(path: Path) -> onnx.ModelProto:
    from onnxruntime.quantization import quantize_dynamic

    quantised = path.with_name("int8.onnx")
    # Seven-bit weights cannot overflow on x86 processors without VNNI, so all give one answer.
    quantize_dynamic(
        path, quantised, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
    )
    return onnx.load(quantised)


def _store_as_bytes(graph: onnx.GraphProto) -> None:
    """Keep each large matrix as signed bytes times a step for each column.

    ONNX Runtime would turn a DequantizeLinear into integer arithmetic; it folds a Cast and a Mul.
    """
    for tensor in list(graph.initializer):
        if len(tensor.dims) == 2 and np.prod(tensor.dims) > 2048:
            name, matrix = tensor.name, numpy_helper.to_array(tensor)
            step = np.maximum(np.abs(matrix).max(0), 1e-12) / np.float32(127)
            counts = np.round(matrix / step).astype(np.int8)
            tensor.CopyFrom(numpy_helper.from_array(counts, f"{name}.bytes"))
            graph.initializer.append(numpy_helper.from_array(step, f"{name}.step"))
            whole = f"{name}.whole"
            graph.node.insert(0, onnx.helper.make_node("Mul", [whole, f"{name}.step"], [name]))
            graph.node.insert(0, _as_float32(tensor.name, whole))


def _as_float32(source: str, name: str) -> onnx.NodeProto:
    return onnx.helper.make_node("Cast", [source], [name], to=onnx.TensorProto.FLOAT)


def _store_as_float16(graph: onnx.GraphProto) -> None:
    """Halve each large float tensor. ONNX Runtime folds the casts away as it loads."""
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 2048:
            name = tensor.name
            half = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}.half"))
            graph.node.insert(0, _as_float32(tensor.name, name))


@contextmanager
def quiet_exporter() -> Iterator[None]:
    """Hide the exporter's advice, which is for those who write networks."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(logging.NOTSET)
