"""ONNX networks, run with ONNX Runtime."""

import io
import os
import threading
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import cache, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from facepad.runtime.batching import Batcher, in_full_batches
from facepad.runtime.errors import InputError, ModelFileError
from facepad.runtime.watching import checkpoint

Device = Literal["auto", "cpu", "cuda"]
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
# TF32 would round each product to ten bits, and a full search times every algorithm for each shape.
_CUDA_OPTIONS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}
_MOST_SHAPES = 12
_HASTY_RUNS = 4
# A graph of one Conv, which convolves a (1, 1, 1, 1) float input `x` with itself.
_PROBE = bytes.fromhex(
    "08083a4e0a0f0a01780a01781201792204436f6e761201675a1b0a017812160a14080112100a0208010a020801"
    "0a0208010a020801621b0a017912160a14080112100a0208010a0208010a0208010a02080142040a001011"
)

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
    The session opens on first use. `onnx` may be a function, which is called then.

    Optimising a graph takes longer than it saves in a few runs. So a `hasty` network makes its
    first runs on the CPU without that, and their outputs differ in the last digits.
    """

    def __init__(
        self, onnx: bytes | Callable[[], bytes], device: Device = "cpu", hasty: bool = False
    ) -> None:
        self._onnx = onnx
        self.device = device
        self._hasty_runs = _HASTY_RUNS if hasty else 0
        self._unoptimised: Any = None
        self._session: Any = None
        self._batcher: Batcher | None = None
        self._by_shape: dict[tuple[int, ...], Any] | None = None

    @property
    def onnx(self) -> bytes:
        onnx = self._onnx
        if callable(onnx):
            self._onnx = onnx = onnx()
        return onnx

    def __reduce__(self) -> tuple[type["Network"], tuple[bytes, Device]]:
        return Network, (self.onnx, self.device)

    def open(self) -> Any:
        """The ONNX Runtime session."""
        if self._session is not None:
            return self._session
        with _opening:
            if self._session is None:
                onnx, providers = self.onnx, providers_for(self.device)
                try:
                    session = _open_session(onnx, providers)
                    if _CUDA in providers and self._rows_are_independent(session):
                        self._batcher = Batcher(partial(in_full_batches, self._run_now))
                except Exception as error:  # ONNX Runtime's errors share no other base class.
                    raise _cannot_run(error) from error
                self._by_shape = {} if _CUDA in providers else None
                self._hasty_runs, self._unoptimised = 0, None
                self._session = session  # Last, since other threads then take no lock.
        return self._session

    def run(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        """Return every output of the graph for `batch`."""
        checkpoint()
        if not (hasty := self._hasty_runs and self._hasty_session()):
            self.open()
        try:
            return _run_in(hasty, batch) if hasty else (self._batcher or self._run_now)(batch)
        except Exception as error:
            raise _cannot_run(error) from error

    def _hasty_session(self) -> Any:
        """The unoptimised session, or None if it does not suit or its runs are used up."""
        with _opening:
            if not self._hasty_runs:
                return None
            if self._unoptimised is None:
                # Integer arithmetic rounds so coarsely that the last digits could turn a verdict.
                if b"uantizeLinear" in (onnx := self.onnx) or _CUDA in providers_for(self.device):
                    return None
                try:
                    self._unoptimised = _open_session(onnx, [_CPU], optimised=False)
                except Exception as error:
                    raise _cannot_run(error) from error
            self._hasty_runs -= 1
            return self._unoptimised

    def _run_now(self, batch: NDArray[Any]) -> list[NDArray[Any]]:
        return _run_in(self._session_for(batch.shape), batch)

    def _session_for(self, shape: tuple[int, ...]) -> Any:
        """On CUDA a session plans every convolution anew whenever its input's shape changes.

        So each shape has its own, and those past `_MOST_SHAPES` share the last.
        """
        if (sessions := self._by_shape) is None:
            return self._session
        if shape not in sessions:
            with _opening:
                if len(sessions) >= _MOST_SHAPES:
                    return next(reversed(sessions.values()))
                if not sessions:
                    sessions[shape] = self._session
                elif shape not in sessions:
                    sessions[shape] = _open_session(self.onnx, providers_for(self.device))
        return sessions[shape]

    def _rows_are_independent(self, session: Any) -> bool:
        """Dynamic quantisation takes one range for a batch, so faces would sway each other."""
        takes_any_count = not isinstance(session.get_inputs()[0].shape[0], int)
        return takes_any_count and b"DynamicQuantize" not in self.onnx


def _run_in(session: Any, batch: NDArray[Any]) -> list[NDArray[Any]]:
    outputs: list[NDArray[Any]] = session.run(None, {session.get_inputs()[0].name: batch})
    return outputs


def _cannot_run(error: Exception) -> ModelFileError:
    return ModelFileError(f"a network in the model cannot be run: {error}")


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
            "cuDNN, and the GPU build: pip uninstall onnxruntime, then "
            'pip install "onnxruntime-gpu[cuda,cudnn]"'
        )
    return [_CPU]


@cache
def _cuda_works() -> bool:
    """The GPU build lists CUDA on any machine, and misses cuDNN only at its first convolution."""
    import onnxruntime

    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        with redirect_stdout(io.StringIO()):  # It prints what it cannot find.
            onnxruntime.preload_dlls()  # Libraries that pip installed are on no search path.
        session = _open_session(_PROBE, [_CUDA, _CPU])
        session.run(None, {"x": np.ones((1, 1, 1, 1), np.float32)})
    except Exception:  # ONNX Runtime's errors share no other base class.
        return False
    return _CUDA in session.get_providers()


def _open_session(onnx: bytes, providers: list[str], optimised: bool = True) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # For a program that imported it before facepad.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    if not optimised:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_cpu_mem_arena = False  # Threads would queue for it, and swap its buffers.
    # A graph may name files that hold its weights. Under the null device there are none.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    chosen = [(name, _CUDA_OPTIONS if name == _CUDA else {}) for name in providers]
    return onnxruntime.InferenceSession(onnx, options, providers=chosen, enable_fallback=False)
