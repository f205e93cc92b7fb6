"""The routes."""

import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import msgspec
from fastapi import Depends, FastAPI, Request, Response
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from facepad.model.pipeline import Model
from facepad.model.results import ADVICE, ClipResult, Result
from facepad.runtime.errors import InputError
from facepad.server.examples import refusals, with_examples
from facepad.server.guard import Guard
from facepad.server.judging import check_upload
from facepad.server.metrics import Metrics
from facepad.server.replies import Refusal, reply
from facepad.server.sessions.frames import SessionSockets
from facepad.server.sessions.registry import Registry
from facepad.server.sessions.routes import session_routes
from facepad.server.sessions.stores import open_store
from facepad.server.settings import Settings
from facepad.server.sockets import Sockets
from facepad.server.uploads import CheckOptions, read_upload, unless_abandoned
from facepad.server.workers import Workers

_PAGE = Path(__file__).with_name("page")
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}
_DESCRIPTION = """Tell a live face from a photo or screen. Only `bona_fide` is a pass.

The WebSocket at `/v1/stream` takes one still picture in each binary message, and answers each
with a `Result` that is steady over the last few frames, or with a `Refusal`."""
# Any site may load the element, even one that demands this of its scripts or checks their hashes.
_ELEMENT_HEADERS = {
    "Access-Control-Allow-Origin": "*",
    "Cross-Origin-Resource-Policy": "cross-origin",
    "Cache-Control": "no-cache",
}


def create_app(model: Model, settings: Settings) -> FastAPI:
    registry = Registry(open_store(settings.store), settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await registry.store.close()

    app = FastAPIOffline(
        title="facepad",
        version=version("facepad"),
        description=_DESCRIPTION,
        redoc_url=None,
        lifespan=lifespan,
    )
    metrics = Metrics()
    app.state.workers = workers = Workers(settings, metrics)
    app.add_middleware(Guard, settings.api_key, metrics)
    # The guard checks the key. This only tells the OpenAPI document of it.
    keyed = [Depends(HTTPBearer(auto_error=False))] if settings.api_key else []

    @app.exception_handler(InputError)
    @app.exception_handler(HTTPException)
    async def refuse(_: HTTPConnection, error: InputError | HTTPException) -> Response:
        refusal = metrics.counted(Refusal.of(error))
        traceback.clear_frames(error.__traceback__)  # They hold the upload, often in a cycle.
        return reply(refusal)

    @app.post(
        "/v1/check",
        response_model=Result | ClipResult,
        response_description="The verdict, which may be `attack` or `undecided`.",
        responses=refusals([400, 401, 403, 408, 413, 415, 503]),
        openapi_extra={"requestBody": _form_schema()},
        dependencies=keyed,
    )
    async def check(request: Request) -> Response:
        """Judge a picture or a clip."""
        with workers.place() as held:
            upload = await read_upload(request, settings, workers.memory, held)
            work = workers.run(partial(check_upload, model, upload, settings))
            return reply((await unless_abandoned(request, work)).body)

    app.router.add_websocket_route("/v1/stream", Sockets(model, settings, workers, metrics).serve)
    app.include_router(session_routes(model, registry), dependencies=keyed)
    sessions = SessionSockets(model, settings, workers, metrics, registry)
    app.router.add_websocket_route("/v1/sessions/{id}/frames", sessions.serve)

    @app.get("/capture.js", include_in_schema=False)
    async def capture_element() -> Response:
        path = _PAGE / "capture.js"
        return FileResponse(path, headers=_ELEMENT_HEADERS, media_type="text/javascript")

    @app.get("/healthz")
    async def health() -> dict[Literal["status"], Literal["ok"]]:
        """Answers however busy the service is."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=keyed)
    async def prometheus_metrics() -> Response:
        """Verdicts, refusals, latency, queue and memory, in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html", headers=_PAGE_HEADERS)

    @app.get("/page/settings.json", include_in_schema=False)
    async def page_settings() -> Response:
        needs_key = bool(settings.api_key)
        return reply({"advice": ADVICE, "needsKey": needs_key, "maxBytes": settings.max_bytes})

    app.mount("/page", StaticFiles(directory=_PAGE))
    describe = app.openapi
    app.openapi = lambda: with_examples(describe())  # type: ignore[method-assign]
    return app


def _form_schema() -> dict[str, Any]:
    """The route reads its own body, so that limits apply first. FastAPI cannot infer this."""
    options = msgspec.json.schema(CheckOptions)["$defs"]["CheckOptions"]["properties"]
    file = {"type": "string", "format": "binary", "description": "A picture or a clip."}
    schema = {"type": "object", "required": ["file"], "properties": {"file": file} | options}
    return {"required": True, "content": {"multipart/form-data": {"schema": schema}}}
