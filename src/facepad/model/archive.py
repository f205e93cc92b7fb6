"""The model file: a zip of `model.json` and the arrays and networks that it names."""

import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from facepad.model.parts import STAGES, name_of, part_for, parts_in
from facepad.runtime.errors import FacepadError, ModelFileError
from facepad.runtime.files import atomic_write
from facepad.runtime.limits import MAX_MODEL_BYTES, MAX_MODEL_JSON_BYTES
from facepad.runtime.network import Device, Network
from facepad.runtime.part import Part

FORMAT_VERSION = 1
_INDEX = "model.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)

P = TypeVar("P", bound=Part)


class _Index(msgspec.Struct):
    format_version: int
    model: msgspec.Raw = msgspec.field(default_factory=lambda: msgspec.Raw(b"null"))


def write_archive(model: Part, path: Path) -> None:
    """Write atomically. Equal models give equal bytes, and shared weights are stored once."""
    try:
        members = _encode(model)
        _check_sizes(len(members[_INDEX]), sum(map(len, members.values())))
        _check_readable(model, members)
    except (ModelFileError, TypeError, msgspec.MsgspecError, *_DAMAGE) as error:
        raise ModelFileError(f"cannot save the model, as it would not load: {error}") from error
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)  # Stored: inflating slows every start.


def _check_readable(model: Part, members: Mapping[str, bytes]) -> None:
    copy = _decode(members.__getitem__, type(model), "cpu")
    for saved, read in zip(parts_in(model), parts_in(copy), strict=True):
        if (name := name_of(type(saved))) != name_of(type(read)):
            raise ModelFileError(f"{name} needs a tag of its own")


def model_digest(model: Part) -> str:
    """A digest of everything that the model's file would hold."""
    return hashlib.sha256(_encode(model)[_INDEX]).hexdigest()


def _encode(model: Part) -> dict[str, bytes]:
    members: dict[str, bytes] = {}

    def store(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        data, suffix = _to_bytes(value)
        name = hashlib.sha256(data).hexdigest()[:16] + suffix
        members[name] = data
        return name

    index = {"format_version": FORMAT_VERSION, "model": model}
    return {_INDEX: msgspec.json.format(msgspec.json.encode(index, enc_hook=store)), **members}


def read_archive(path: Path, kind: type[P], device: Device = "cpu", lazy: bool = False) -> P:
    """Read plain data only. Nothing in the file is run, and nothing outside it is opened.

    With `lazy`, the file is opened again for each network, when that is first needed.
    """
    with _opened(path) as archive:
        later = partial(_read_later, path.absolute()) if lazy else None
        return _decode(partial(_read, archive), kind, device, later)


def _read_later(path: Path, name: str) -> bytes:
    with _opened(path) as archive:
        return _read(archive, name)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            _check_sizes(archive.getinfo(_INDEX).file_size, sum(m.file_size for m in members))
            if any(
                m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members
            ):
                raise ValueError("it uses an unknown compression")
            yield archive
    except (FacepadError, OSError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ModelFileError(f"cannot read the model {path}: {reason}") from error
    except (*_DAMAGE, msgspec.DecodeError) as error:
        cause = error.__cause__
        while isinstance(cause, msgspec.ValidationError):
            cause = cause.__cause__
        if isinstance(cause, ModelFileError):  # msgspec wraps it. The file itself may be sound.
            raise ModelFileError(f"cannot read the model {path}: {error}") from error
        raise ModelFileError(
            f"{path} is truncated, damaged or not a facepad model file: {error}"
        ) from error


def _check_sizes(index_bytes: int, all_bytes: int) -> None:
    if index_bytes > MAX_MODEL_JSON_BYTES or all_bytes > MAX_MODEL_BYTES:
        raise ModelFileError(
            f"the model is too large: the limits, unpacked, are {MAX_MODEL_BYTES >> 20} MiB in "
            f"all and {MAX_MODEL_JSON_BYTES >> 20} MiB for {_INDEX}"
        )


def _read(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:  # Bounded, in case it inflates past its stated size.
        return member.read(archive.getinfo(name).file_size)


def _decode(
    read: Callable[[str], bytes],
    kind: type[P],
    device: Device,
    read_later: Callable[[str], bytes] | None = None,
) -> P:
    @cache
    def member(kind: type, name: str) -> object:
        if kind is not Network:
            return _to_array(read(name))
        if read_later:
            return Network(partial(read_later, name), device, hasty=True)
        return Network(read(name), device)

    def field(kind: type, value: Any) -> object:
        if kind not in STAGES:
            return member(kind, value)
        part = part_for(kind, value.get("kind") if isinstance(value, dict) else value)
        return msgspec.convert(value, part, dec_hook=field, str_keys=True)

    index = msgspec.json.decode(read(_INDEX), type=_Index)
    if index.format_version > FORMAT_VERSION:
        raise ModelFileError(
            f"it has format version {index.format_version}, and this facepad reads up to "
            f"{FORMAT_VERSION}; upgrade facepad"
        )
    return msgspec.json.decode(index.model, type=kind, dec_hook=field)


def _to_bytes(value: object) -> tuple[bytes, str]:
    if isinstance(value, Network):
        return value.onnx, ".onnx"
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.lib.format.write_array(buffer, value, version=(1, 0), allow_pickle=False)
        return buffer.getvalue(), ".npy"
    raise NotImplementedError(f"a model file cannot hold a {type(value).__name__}")


def _to_array(data: bytes) -> np.ndarray:
    """Unlike `np.load`, this allocates nothing on the header's word."""
    stream = io.BytesIO(data)
    try:
        np.lib.format.read_magic(stream)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    except Exception as error:  # The header's parser lets its tokenizer's errors through.
        raise ValueError(f"a member is not a plain array: {error}") from error
    if dtype.kind not in "biuf":
        raise ValueError("an array holds pickled objects, or something else that is not numbers")
    flat = np.frombuffer(data, dtype, math.prod(shape), stream.tell())
    return flat.reshape(shape, order="F" if fortran else "C")
