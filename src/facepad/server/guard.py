"""Who may call the service."""

import hashlib
import hmac
import ipaddress
import re
from dataclasses import dataclass
from typing import Literal

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from facepad.server.metrics import Metrics
from facepad.server.replies import Refusal, reply
from facepad.server.settings import KEY_VARIABLE

_GUARDED = ("/v1/", "/metrics")
_OPENED_BY_TOKEN = re.compile(r"/v1/sessions/[^/]+/frames")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Guard:
    """Middleware that turns away strangers and other sites' pages before a body is read."""

    app: ASGIApp
    api_key: str | None
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] != "lifespan" and scope["path"].startswith(_GUARDED)
        if scope["type"] == "websocket" and _OPENED_BY_TOKEN.fullmatch(scope["path"]):
            guarded = False  # It has its own token and origin.
        if guarded and (refusal := self._refusal(HTTPConnection(scope))):
            await reply(self.metrics.counted(refusal))(scope, receive, send)
        else:
            await self.app(scope, receive, send)

    def _refusal(self, connection: HTTPConnection) -> Refusal | None:
        host = connection.headers.get("host", "")
        if not _is_own_page(connection, host):
            return Refusal(403, "other sites' pages may not call this service")
        if self.api_key:
            if not _is_key(offered_secret(connection, "key"), self.api_key):
                return Refusal(
                    401, "the API key is missing or wrong; send Authorization: Bearer KEY"
                )
        elif not (is_loopback(host) or is_loopback(host.rpartition(":")[0])):
            # Any site can point its own name at loopback, and its pages then count as ours.
            return Refusal(403, f"without {KEY_VARIABLE}, the service answers only as localhost")
        return None


def _is_own_page(connection: HTTPConnection, host: str) -> bool:
    """Whether a browser's request comes from a page served here. Other clients say nothing."""
    if site := connection.headers.get("sec-fetch-site"):
        return site in ("same-origin", "none")
    origin = connection.headers.get("origin")
    return origin is None or origin.partition("://")[2].lower() == host.lower()


def offered_secret(connection: HTTPConnection, kind: Literal["key", "token"]) -> str:
    # A browser's WebSocket can set no header, and a query string ends up in proxies' logs.
    for protocol in connection.scope.get("subprotocols", ()):
        name, _, secret = str(protocol).partition(".")
        if name == kind:
            try:  # A key may hold characters that a subprotocol may not.
                return bytes.fromhex(secret).decode() if kind == "key" else secret
            except ValueError:
                return ""
    scheme, _, key = connection.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _is_key(offered: str, key: str) -> bool:
    """Compare digests, so that the time taken shows neither the key nor its length."""
    return hmac.compare_digest(*(hashlib.sha256(text.encode()).digest() for text in (offered, key)))
