"""ONNX networks, run with ONNX Runtime."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from numpy.typing import NDArray

from facepad.runtime.errors import ModelFileError


class Network:
    """An ONNX graph with one input. Safe to share between threads.

    Each call runs on its caller's thread alone: these networks are too small to gain from more,
    and callers spread pictures over cores instead. The session opens on first use.
    """

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        self._session: Any = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes]]:
        return Network, (self.onnx,)

    def open(self) -> Any:
        """The ONNX Runtime session."""
        with self._lock, _running():
            if self._session is None:
                self._session = _open_session(self.onnx)
                self._input = self._session.get_inputs()[0].name
        return self._session

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Return every output of the graph for `batch`."""
        session = self.open()
        with _running():
            outputs: list[NDArray[Any]] = session.run(None, {self._input: batch})
        return outputs


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise ModelFileError(f"a network in the model cannot be run: {error}") from error


def _open_session(onnx: bytes) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for every input shape.
    # A graph may name files that hold its weights. Under the null device there are none.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        onnx, options, providers=["CPUExecutionProvider"], enable_fallback=False
    )
