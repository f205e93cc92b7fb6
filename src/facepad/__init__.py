"""Tell a live face from a photo or screen held up to an ordinary camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facepad.runtime.errors import FacepadError, InputError, ModelFileError

if TYPE_CHECKING:
    from facepad import features
    from facepad.media.pictures import read_picture
    from facepad.methods.foreign.feature import from_feature
    from facepad.methods.foreign.network import from_onnx
    from facepad.methods.foreign.wrapping import average, from_function
    from facepad.model.loading import check, load
    from facepad.model.pipeline import Model
    from facepad.model.results import ClipResult, FaceResult, Failure, Result
    from facepad.runtime.part import Part
    from facepad.temporal.session import Session, SessionState
    from facepad.temporal.stream import Stream

__all__ = [
    "ClipResult",
    "FaceResult",
    "FacepadError",
    "Failure",
    "InputError",
    "Model",
    "ModelFileError",
    "Part",
    "Result",
    "Session",
    "SessionState",
    "Stream",
    "average",
    "check",
    "features",
    "from_feature",
    "from_function",
    "from_onnx",
    "load",
    "read_picture",
]

# These load on first use, so that `facepad --help` does not wait for NumPy and OpenCV.
_HOMES = {
    "ClipResult": "model.results",
    "FaceResult": "model.results",
    "Failure": "model.results",
    "Model": "model.pipeline",
    "Part": "runtime.part",
    "Result": "model.results",
    "Session": "temporal.session",
    "SessionState": "temporal.session",
    "Stream": "temporal.stream",
    "average": "methods.foreign.wrapping",
    "check": "model.loading",
    "from_feature": "methods.foreign.feature",
    "from_function": "methods.foreign.wrapping",
    "from_onnx": "methods.foreign.network",
    "load": "model.loading",
    "read_picture": "media.pictures",
}


def __getattr__(name: str) -> Any:
    if name == "features":
        return import_module("facepad.features")
    if name in _HOMES:
        return getattr(import_module(f"facepad.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'facepad' has no attribute {name!r}")
