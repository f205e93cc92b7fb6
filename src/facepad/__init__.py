"""Tell a live face from a photo or screen held up to an ordinary camera."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facepad.runtime.errors import FacepadError, InputError, ModelFileError

if TYPE_CHECKING:
    from facepad import features
    from facepad.model.loading import check, load
    from facepad.model.pipeline import Model
    from facepad.model.results import ClipResult, FaceResult, Result
    from facepad.model.stream import Stream

__all__ = [
    "ClipResult",
    "FaceResult",
    "FacepadError",
    "InputError",
    "Model",
    "ModelFileError",
    "Result",
    "Stream",
    "check",
    "features",
    "load",
]

# These load on first use, so that `facepad --help` does not wait for NumPy and OpenCV.
_HOMES = {
    "ClipResult": "model.results",
    "FaceResult": "model.results",
    "Model": "model.pipeline",
    "Result": "model.results",
    "Stream": "model.stream",
    "check": "model.loading",
    "load": "model.loading",
}


def __getattr__(name: str) -> Any:
    if name == "features":
        return import_module("facepad.features")
    if name in _HOMES:
        return getattr(import_module(f"facepad.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'facepad' has no attribute {name!r}")
