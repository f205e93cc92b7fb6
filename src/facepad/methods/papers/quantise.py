"""A VGG as an ONNX network that computes in 8-bit integers throughout."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime import quantization
from torch import nn

from facepad.runtime.arrays import Pixels
from facepad.runtime.network import Network
from facepad.training.export import check_export, export, quiet_exporter

_TOLERANCE = 0.25


class _Examples:
    """ONNX Runtime's calibration reader."""

    def __init__(self, examples: Pixels) -> None:
        self._remaining = iter(examples)

    def get_next(self) -> dict[str, Pixels] | None:
        example = next(self._remaining, None)
        return None if example is None else {"pixels": example[np.newaxis]}


def export_static_int8(net: nn.Module, examples: Pixels) -> Network:
    """Quantise weights and activations, whose ranges come from the (N, H, W, 3) `examples`."""
    with tempfile.TemporaryDirectory() as folder:
        exact, quantised = Path(folder) / "float32.onnx", Path(folder) / "int8.onnx"
        onnx.save(_unshared(export(net, examples[:2], "float32")), exact)
        with quiet_exporter():
            quantization.quantize_static(
                exact,
                quantised,
                _Examples(examples),
                quant_format=quantization.QuantFormat.QOperator,
                op_types_to_quantize=["Conv", "Gemm", "Relu", "MaxPool"],
                per_channel=True,
                reduce_range=True,  # As in `export`: every x86 processor gives one answer.
                activation_type=quantization.QuantType.QUInt8,
            )
        network = Network(quantised.read_bytes())
    check_export(net, network, examples[:4], _TOLERANCE)
    return network


def _unshared(network: Network) -> onnx.ModelProto:
    """The exporter stores equal tensors once, but each layer's bias needs a scale of its own."""
    model = onnx.load_from_string(network.onnx)
    tensors = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in list(model.graph.node):
        if node.op_type == "Identity" and node.input[0] in tensors:
            copy = model.graph.initializer.add()
            copy.CopyFrom(tensors[node.input[0]])
            copy.name = node.output[0]
            model.graph.node.remove(node)
    return model
