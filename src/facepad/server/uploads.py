"""A request's file and options, read into memory within limits."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, TypeVar

import msgspec
from python_multipart.exceptions import FormParserError
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from facepad.model.card import Strictness
from facepad.model.pipeline import FacePolicy
from facepad.runtime.errors import InputError, LimitError
from facepad.server.memory import BUSY, Holding, Memory
from facepad.server.settings import Settings

_HOW = "upload the picture or clip itself, as the multipart field 'file': curl -F file=@selfie.jpg"


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An unknown name is refused, since a misspelt `strictness` must not pass for normal."""

    faces: FacePolicy = "all"
    strictness: Strictness = "normal"


class CheckOptions(Options, frozen=True):
    box: Annotated[
        str, msgspec.Meta(description="left,top,right,bottom: judge only the face in this box")
    ] = ""
    preview: Annotated[
        bool, msgspec.Meta(description="add the upright picture, or a clip's frame, as a JPEG")
    ] = False


class StreamOptions(Options, frozen=True):
    window: Annotated[int, msgspec.Meta(ge=1, le=100)] = 5


T = TypeVar("T")
AnyOptions = TypeVar("AnyOptions", bound=Options)


@dataclass(frozen=True)
class Upload:
    name: str | None
    content: bytes
    options: CheckOptions


def read_options(fields: Iterable[tuple[str, object]], kind: type[AnyOptions]) -> AnyOptions:
    given: dict[str, object] = {}
    for name, value in fields:
        if value != "" and given.setdefault(name, value) != value:
            raise InputError(f"{name!r} is given twice, with different values")
    try:
        return msgspec.convert(given, kind, strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(kind.__struct_fields__)
        raise InputError(f"{error}; the options are {names}") from error


async def read_upload(
    request: Request, settings: Settings, memory: Memory, held: Holding
) -> Upload:
    """Options may be form fields or in the query. The bytes are added to `held` as they arrive."""
    _limit_size(int(request.headers.get("content-length", 0)), settings)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, _HOW)

    async def pieces() -> AsyncGenerator[bytes, None]:
        size = 0
        async for piece in request.stream():
            _limit_size(size := size + len(piece), settings)
            memory.take(held, len(piece))
            yield piece

    parser = MultiPartParser(request.headers, pieces(), max_files=1, max_fields=8)
    parser.spool_max_size = settings.max_bytes  # By default a large file goes to the disk.
    try:
        async with _arriving(held, settings.patience):
            form = await parser.parse()
    except ClientDisconnect as error:
        raise InputError("the upload was cut short") from error
    except MultiPartException as error:
        raise InputError(f"{error.message} Please {_HOW}") from error
    except FormParserError as error:  # Older releases of Starlette let this through.
        raise InputError(f"the form is malformed. Please {_HOW}") from error
    try:
        if not isinstance(file := form.get("file"), UploadFile):
            raise InputError(_HOW)
        fields = (*request.query_params.multi_items(), *form.multi_items())
        options = read_options((pair for pair in fields if pair[1] is not file), CheckOptions)
        memory.take(held, size := held.size)  # Reading makes a copy.
        content = await file.read()
        memory.give_back(held, size)
        return Upload(file.filename, content, options)
    finally:
        await form.close()


@asynccontextmanager
async def _arriving(held: Holding, patience: float) -> AsyncIterator[None]:
    """A 408 after `patience` seconds, or a 503 sooner if the service cuts the upload short."""
    late = 408, f"the upload took over {patience:g} seconds"

    def cut_short(seconds: float) -> None:
        nonlocal late
        late = 503, BUSY
        if not deadline.expired():
            deadline.reschedule(asyncio.get_running_loop().time() + seconds)

    try:
        async with asyncio.timeout(patience) as deadline:
            held.cut_short = cut_short
            yield
    except TimeoutError:
        raise HTTPException(*late) from None
    finally:
        held.cut_short = None


async def unless_abandoned(request: Request, work: Coroutine[None, None, T]) -> T:
    """The result of `work`, which is cancelled if the caller leaves. The body must be read."""
    working = asyncio.create_task(work)
    leaving = asyncio.ensure_future(request.receive())  # Only a disconnection can still come.
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    finally:
        leaving.cancel()
        working.cancel()
    await asyncio.wait([working])
    if working.cancelled():
        raise InputError("the caller has left")
    return working.result()


def _limit_size(size: int, settings: Settings) -> None:
    if size > settings.max_bytes:
        raise LimitError(f"the upload is larger than {settings.max_bytes / 10**6:g} MB")
