"""Results of long work, kept on disk under a digest of everything that went into them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, TypeVar, runtime_checkable

import msgspec
import numpy as np
from numpy.typing import NDArray

from facepad.runtime.errors import InputError
from facepad.runtime.files import atomic_write
from facepad.runtime.network import Device, Network
from facepad.runtime.parallel import map_in_order
from facepad.runtime.progress import Track, untracked

T = TypeVar("T")
Array = NDArray[Any]
_VERSION = 1  # Raise it with any change to what a cached step computes.


@runtime_checkable
class _Keyed(Protocol):
    key: str
    """Stands for all of the object's content."""


def digest(*things: object) -> str:
    """A digest of plain values, dataclasses, parts, networks and arrays, by their content."""
    return hashlib.sha256(msgspec.msgpack.encode((_VERSION, things), enc_hook=_plain)).hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, Network):
        return value.onnx
    if isinstance(value, _Keyed):
        return value.key
    if isinstance(value, np.ndarray):
        content = np.ascontiguousarray(value).data
        return value.dtype.str, value.shape, hashlib.sha256(content).digest()
    raise NotImplementedError(f"no digest for a {type(value).__name__}")


def file_digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


@dataclass(frozen=True)
class Work:
    """Where a run keeps its cache, and how it executes. Only `cache` outlives the run."""

    cache: Path
    device: Device = "auto"
    threads: int | None = None
    track: Track = untracked
    scheduler: str | None = None
    """The address of a dask scheduler whose workers find faces and extract features."""

    def path(self, kind: str, key: str, suffix: str) -> Path:
        return self.cache / kind / f"{key[:32]}{suffix}"

    def array(self, kind: str, key: str, compute: Callable[[], Array]) -> Array:
        """The array stored under `key`, computed and stored if it is missing or damaged."""
        path = self.path(kind, key, ".npy")
        return _load(path) if _is_whole(path) else _store(path, compute())

    def arrays(
        self, kind: str, jobs: Sequence[tuple[str, T]], compute: Callable[[T], Array], label: str
    ) -> Iterator[Array]:
        """Like `array` for each key and item. The missing ones are spread over cores or workers."""
        paths = [self.path(kind, key, ".npy") for key, _ in jobs]
        stored = list(map(_is_whole, paths))
        missing = [item for (_, item), is_stored in zip(jobs, stored, strict=True) if not is_stored]
        computed = map_in_order(compute, missing, self.threads, self.scheduler, chunk_size=1)
        for path, is_stored in self.track(zip(paths, stored, strict=True), label, len(paths)):
            yield _load(path) if is_stored else _store(path, next(computed))


def _is_whole(path: Path) -> bool:
    try:
        np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError):
        return False
    return True


def _load(path: Path) -> Array:
    array: Array = np.load(path, allow_pickle=False)
    return array


def _store(path: Path, array: Array) -> Array:
    with atomic_write(path) as file:
        np.save(file, array)
    return array
