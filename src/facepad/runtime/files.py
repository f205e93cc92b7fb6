"""Writes that leave either the old file or the whole new one, and checks on where they go."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facepad.runtime.errors import InputError

USUAL, PRIVATE = 0o666, 0o600
"""A file's permissions, before the umask: anybody's, or its owner's alone."""


@contextmanager
def atomic_path(path: Path, mode: int = USUAL) -> Iterator[Path]:
    """Yield a hidden sibling of `path` with its suffix, which replaces `path` on success.

    Others get no permission that `mode` lacks, or that the replaced file denied them.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.urandom(6).hex()}{path.suffix}")
    if path.exists():
        mode &= path.stat().st_mode
    try:
        partial.touch(mode & USUAL | PRIVATE, exist_ok=False)
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_write(path: Path, mode: int = USUAL) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` once it is whole."""
    with atomic_path(path, mode) as partial, partial.open("wb") as file:
        yield file


def make_private_folder(folder: Path, exist_ok: bool = True) -> None:
    """Make `folder`, and any missing above it, for the owner alone."""
    if not folder.parent.exists() and folder.parent != folder:
        make_private_folder(folder.parent)
    folder.mkdir(0o700, exist_ok=exist_ok)


def refuse_overwrite(path: Path, force: bool) -> None:
    """Stop before long work whose output would replace `path`."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    if path.exists() and not force:
        raise InputError(f"{path} already exists; pass --force to replace it")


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
            raise InputError(f"the output would replace its input {path}; choose another name")


def _identity(path: Path) -> tuple[int, int] | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
