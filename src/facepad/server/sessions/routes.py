"""The routes that an application's server calls."""

import asyncio
from typing import Any

import msgspec
from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from facepad.model.pipeline import Model
from facepad.runtime.errors import InputError, LimitError
from facepad.server.examples import refusals
from facepad.server.replies import reply
from facepad.server.sessions.records import Created, Report, Terms, as_origin
from facepad.server.sessions.registry import Registry

_MOST_BYTES, _PATIENCE = 2000, 10


def session_routes(model: Model, registry: Registry) -> APIRouter:
    router = APIRouter(prefix="/v1/sessions", tags=["Sessions"])
    terms_schema = msgspec.json.schema(Terms)["$defs"]["Terms"]
    example = {"origin": "https://app.example.com"}
    body: dict[str, Any] = {"application/json": {"schema": terms_schema, "example": example}}

    @router.post(
        "",
        status_code=201,
        response_model=Created,
        responses=refusals([400, 401, 503]),
        openapi_extra={"requestBody": {"content": body}},
    )
    async def create_session(request: Request) -> Response:
        """Fix a session's terms. The browser then sends frames to the WebSocket at
        `/v1/sessions/{id}/frames`, as `<facepad-capture>` does."""
        terms = await _read_terms(request)
        model.threshold_for(terms.strictness)
        return reply(await registry.create(terms), 201)

    @router.get("/{id}", response_model=Report, responses=refusals([401, 404, 503]))
    async def read_session(id: str) -> Response:
        """Let the user in only if `status` is `passed`."""
        return reply(await registry.report(id))

    @router.get(
        "/{id}/frame",
        response_class=Response,
        responses={200: {"content": {"image/jpeg": {}}}} | refusals([401, 404, 503]),
    )
    async def read_best_frame(id: str) -> Response:
        """The best frame of a passed session, in which to recognise the person."""
        headers = {"Cache-Control": "no-store"}
        return Response(await registry.frame(id), headers=headers, media_type="image/jpeg")

    @router.delete("/{id}", status_code=204, responses=refusals([401, 404, 503]))
    async def delete_session(id: str) -> None:
        """Forget a session and its frame. Only one caller gets 204, so one pass is one login."""
        await registry.delete(id)

    return router


async def _read_terms(request: Request) -> Terms:
    if request.query_params:
        raise InputError("send a session's options as a JSON body, not in the query")
    body = b""
    try:
        async with asyncio.timeout(_PATIENCE):
            async for piece in request.stream():
                if len(body := body + piece) > _MOST_BYTES:
                    raise LimitError(f"the body is larger than {_MOST_BYTES} bytes")
        terms = msgspec.json.decode(body.strip() or b"{}", type=Terms)
    except TimeoutError:
        raise HTTPException(408, f"the body took over {_PATIENCE} seconds") from None
    except ClientDisconnect as error:
        raise InputError("the body was cut short") from error
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        names = ", ".join(Terms.__struct_fields__)
        raise InputError(f"{error}; send a JSON object with any of {names}") from error
    if terms.origin is None:
        return terms
    return msgspec.structs.replace(terms, origin=as_origin(terms.origin))
