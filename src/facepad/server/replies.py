"""Results and refusals as JSON."""

from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from facepad.runtime.errors import InputError, LimitError

_HEADERS: dict[int, dict[str, str]] = {
    HTTPStatus.UNAUTHORIZED: {"WWW-Authenticate": "Bearer"},
    HTTPStatus.SERVICE_UNAVAILABLE: {"Retry-After": "1"},
}


@dataclass(frozen=True)
class Refusal:
    """Why nothing was judged."""

    status: int
    message: str
    verdict: Literal["error"] = "error"

    @staticmethod
    def of(error: InputError | HTTPException) -> "Refusal":
        if isinstance(error, HTTPException):
            return Refusal(error.status_code, error.detail)
        return Refusal(413 if isinstance(error, LimitError) else 400, str(error))


def reply(body: object, status: int = 200) -> Response:
    status = body.status if isinstance(body, Refusal) else status
    headers = {"Cache-Control": "no-store"} | _HEADERS.get(status, {})
    return Response(msgspec.json.encode(body), status, headers, "application/json")
