"""A session's life: created, opened once with its token, ended once, and forgotten."""

import hmac
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import msgspec
from msgspec.structs import replace
from starlette.exceptions import HTTPException

from facepad.server.sessions.records import Created, Record, Report, Terms, digest
from facepad.server.sessions.stores import Store
from facepad.server.settings import Settings
from facepad.temporal.session import LONGEST_SESSION, SessionState

_UNKNOWN = "there is no such session; it may have expired or been deleted"
_LONGEST_OPEN = timedelta(seconds=LONGEST_SESSION + 10)


@dataclass(frozen=True)
class Claim:
    """The sole right to run a session, which lasts while the store holds `stored`."""

    id: str
    record: Record
    stored: bytes


@dataclass(frozen=True)
class Registry:
    store: Store
    settings: Settings

    async def create(self, terms: Terms) -> Created:
        id, token = secrets.token_hex(16), secrets.token_urlsafe(32)
        seconds, most = self.settings.session_seconds, self.settings.max_sessions
        expires_at = _now() + timedelta(seconds=seconds)
        record = Record(terms, digest(token), expires_at, expires_at)
        if not await self.store.add(id, msgspec.json.encode(record), seconds, most):
            raise HTTPException(
                503, f"there are {most} sessions already; delete those you have read"
            )
        return Created(id, token, expires_at)

    async def claim(self, id: str, token: str, origin: str | None) -> Claim:
        """Use up a token. A refusal leaves it unused."""
        refused = HTTPException(401, "the token is wrong, used or expired")
        if not (stored := await self.store.record(id)):
            raise refused
        record = msgspec.json.decode(stored, type=Record)
        if not hmac.compare_digest(digest(token), record.token_digest or ""):
            raise refused
        if origin != record.terms.origin:
            raise HTTPException(403, "the session was created for another origin")
        ends_by = min(record.expires_at, _now() + _LONGEST_OPEN)
        opened = replace(record, token_digest=None, ends_by=ends_by)
        claim = Claim(id, opened, msgspec.json.encode(opened))
        if not await self.store.swap(id, stored, claim.stored):
            raise refused
        return claim

    async def holds(self, claim: Claim) -> bool:
        return _now() < claim.record.ends_by and await self.store.record(claim.id) == claim.stored

    async def end(self, claim: Claim, state: SessionState, jpeg: bytes = b"") -> bool:
        """False if it is too late: whoever has read `expired` must never read `passed`."""
        box = state.best_frame and state.best_frame.box_xyxy
        ended = replace(claim.record, status=state.status, reasons=state.reasons, box_xyxy=box)
        return _now() < claim.record.ends_by and await self.store.swap(
            claim.id, claim.stored, msgspec.json.encode(ended), jpeg
        )

    async def report(self, id: str) -> Report:
        if not (stored := await self.store.record(id)):
            raise HTTPException(404, _UNKNOWN)
        return msgspec.json.decode(stored, type=Record).report(id, _now())

    async def frame(self, id: str) -> bytes:
        status = (await self.report(id)).status
        if status != "passed" or not (jpeg := await self.store.frame(id)):
            raise HTTPException(404, "only a session that has passed, and not expired, has a frame")
        return jpeg

    async def delete(self, id: str) -> None:
        if not await self.store.delete(id):
            raise HTTPException(404, _UNKNOWN)


def _now() -> datetime:
    return datetime.now(UTC)
