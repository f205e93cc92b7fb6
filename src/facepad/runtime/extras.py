"""A clear error for an optional dependency that is not installed."""

import shlex
import sys
from importlib.util import find_spec

from facepad.runtime.errors import MissingExtraError

_MODULES = {
    "fit": ("jinja2", "matplotlib", "numba", "scipy", "skimage", "sklearn"),
    "train": ("numba", "onnx", "onnxscript", "sklearn", "timm", "torch"),
    "cluster": ("distributed",),
    "hub": ("huggingface_hub",),
    "landmarks": ("dlib",),
    "serve": (
        "fastapi",
        "fastapi_offline",
        "prometheus_client",
        "python_multipart",
        "uvicorn",
        "websockets",
    ),
}


def require(extra: str) -> None:
    """Raise `MissingExtraError`, with the command that mends it, unless `extra` is installed."""
    if missing := [name for name in _MODULES[extra] if find_spec(name) is None]:
        # pip resolves the name against the facepad that is already installed.
        command = f'{shlex.quote(sys.executable)} -m pip install "facepad[{extra}]"'
        raise MissingExtraError(
            f"this needs the '{extra}' extra (missing: {', '.join(missing)}). "
            f"Install it with:\n{command}"
        )
