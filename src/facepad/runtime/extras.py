"""A clear error for an optional dependency that is not installed."""

import re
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
        "psutil",
        "python_multipart",
        "redis",
        "uvicorn",
        "websockets",
    ),
}


def require(extra: str) -> None:
    """Raise `MissingExtraError`, with the command that mends it, unless `extra` is installed."""
    if missing := [name for name in _MODULES[extra] if find_spec(name) is None]:
        raise MissingExtraError(
            f"this needs the '{extra}' extra (missing: {', '.join(missing)}). "
            f"Install it with:\n{_install_command(_packages(extra))}"
        )


def _packages(extra: str) -> list[str]:
    """The extra's own packages. Naming facepad would put onnxruntime over onnxruntime-gpu."""
    from importlib.metadata import requires  # Slow to import.

    listed = (line.partition(";") for line in requires("facepad") or ())
    return [name.strip() for name, _, marker in listed if f"'{extra}'" in marker.replace('"', "'")]


def _install_command(packages: list[str]) -> str:
    if sys.platform != "win32":
        return shlex.join([sys.executable, "-m", "pip", "install", *packages])
    # cmd.exe knows only double quotes, and without them reads ">=" as a redirection.
    arguments = " ".join(["-m pip install", *(f'"{package}"' for package in packages)])
    if re.fullmatch(r"[\w.:\\-]+", sys.executable):
        return f"{sys.executable} {arguments}"
    return f'"{sys.executable}" {arguments}\n(In PowerShell, start that line with "& ".)'
