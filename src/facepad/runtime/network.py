"""ONNX networks, run with ONNX Runtime."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, Literal

from numpy.typing import NDArray

from facepad.runtime.batching import Batcher
from facepad.runtime.errors import InputError, ModelFileError
from facepad.runtime.watching import checkpoint

Device = Literal["auto", "cpu", "cuda"]
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"

# A fork waits for this, so that no child inherits a half-open network and its maker's locks.
_opening = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_opening.acquire,
        after_in_parent=_opening.release,
        after_in_child=_opening.release,
    )


class Network:
    """An ONNX graph with one input. Safe to share between threads.

    Each call runs on its caller's thread alone: these networks are too small to gain from more,
    and callers spread pictures over cores instead. On a GPU, simultaneous calls form one batch.
    The session opens on first use.
    """

    def __init__(self, onnx: bytes, device: Device = "cpu") -> None:
        self.onnx = onnx
        self.device = device
        self._session: Any = None
        self._batcher: Batcher | None = None

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes, Device]]:
        return Network, (self.onnx, self.device)

    def open(self) -> Any:
        """The ONNX Runtime session."""
        if self._session is not None:
            return self._session
        with _opening:
            if self._session is None:
                providers = providers_for(self.device)
                with _running():
                    session = _open_session(self.onnx, providers)
                    self._input = session.get_inputs()[0].name
                    if _CUDA in providers and self._rows_are_independent(session):
                        self._batcher = Batcher(self._run_now)
                self._session = session  # Last, since other threads then take no lock.
        return self._session

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Return every output of the graph for `batch`."""
        checkpoint()
        self.open()
        with _running():
            return (self._batcher or self._run_now)(batch)

    def _run_now(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(None, {self._input: batch})
        return outputs

    def _rows_are_independent(self, session: Any) -> bool:
        """Dynamic quantisation takes one range for a batch, so faces would sway each other."""
        takes_any_count = not isinstance(session.get_inputs()[0].shape[0], int)
        return takes_any_count and b"DynamicQuantize" not in self.onnx


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise ModelFileError(f"a network in the model cannot be run: {error}") from error


def providers_for(device: Device) -> list[str]:
    """ONNX Runtime's providers for a device. Asking for CUDA without it is an error."""
    if device not in ("auto", "cpu", "cuda"):
        raise InputError(f"device must be 'auto', 'cpu' or 'cuda', not {device!r}")
    with _opening:
        if device != "cpu" and _cuda_works():
            return [_CUDA, _CPU]
    if device == "cuda":
        raise InputError(
            "CUDA was asked for, but ONNX Runtime cannot use it. It needs an NVIDIA GPU, CUDA and "
            "cuDNN, and the GPU build: pip uninstall onnxruntime, then pip install onnxruntime-gpu"
        )
    return [_CPU]


@cache
def _cuda_works() -> bool:
    """The GPU build lists CUDA even on a machine that has none, so try it on a sample graph."""
    import onnxruntime
    from onnxruntime.datasets import get_example

    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        session = _open_session(Path(get_example("sigmoid.onnx")).read_bytes(), [_CUDA, _CPU])
    except Exception:  # ONNX Runtime's errors share no other base class.
        return False
    return _CUDA in session.get_providers()


def _open_session(onnx: bytes, providers: list[str]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For a program that imported it before facepad.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.enable_mem_pattern = False  # It would keep a plan for every input shape.
    options.enable_cpu_mem_arena = False  # Threads would queue for it, and swap its buffers.
    # A graph may name files that hold its weights. Under the null device there are none.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(onnx, options, providers=providers, enable_fallback=False)
