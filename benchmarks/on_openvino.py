"""ONNX graphs on OpenVINO, at the processor's default precision. facepad itself does not use it."""

import sys
from functools import cache
from typing import Any

import numpy as np

# Importing OpenVINO's converter reports to its maker and writes an id under the home folder.
# OpenVINO goes on without a converter that cannot be imported.
sys.modules["openvino.tools.ovc"] = None

import openvino  # noqa: E402

_CORE = openvino.Core()
_ONE_THREAD = {"INFERENCE_NUM_THREADS": 1, "NUM_STREAMS": 0, "ENABLE_CPU_PINNING": False}


def on_openvino(onnx: bytes) -> Any:
    """A function from the input to the outputs. It runs fastest with each shape compiled."""

    @cache
    def request(shape: tuple[int, ...]) -> Any:
        graph = _CORE.read_model(onnx)
        graph.reshape(list(shape))
        return _CORE.compile_model(graph, "CPU", _ONE_THREAD).create_infer_request()

    def run(batch: np.ndarray) -> list[np.ndarray]:
        compiled = request(batch.shape)
        compiled.input_tensors[0].data[:] = batch
        compiled.infer(share_outputs=True)
        return [tensor.data.copy() for tensor in compiled.output_tensors]

    return run
