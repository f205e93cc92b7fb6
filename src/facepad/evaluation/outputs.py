"""Checks on where results go, made before the long work."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from facepad.runtime.errors import InputError


def prepare_outputs(folder: Path, outputs: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Stop if `folder` cannot be written, or if one of `outputs` is, by any name, an input."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to the folder {folder}: {error.strerror}") from None
    replaced = set(map(_identity, outputs)) - {None}
    for path in inputs if replaced else ():
        if _identity(path) in replaced:
            raise InputError(f"the output would replace its input {path}; choose another --out")


def _identity(path: Path) -> tuple[int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
