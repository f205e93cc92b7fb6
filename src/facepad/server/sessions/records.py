"""What is asked for, kept and told of a session."""

import hashlib
import re
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import msgspec
from msgspec import Meta

from facepad.model.card import Strictness
from facepad.runtime.arrays import Box
from facepad.runtime.errors import InputError
from facepad.temporal.session import ChallengeKind, SessionReason, Status

_ORIGIN = re.compile(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(?::(\d{1,5}))?/?")
_USUAL_PORTS = {"http": "80", "https": "443"}


class Terms(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the application fixes. The browser can change none of it."""

    origin: Annotated[str | None, Meta(description="Of the page that will send the frames.")] = None
    strictness: Strictness = "normal"
    challenge: ChallengeKind = "turn"
    mirrored: Annotated[bool, Meta(description="The camera itself flips its pictures.")] = False


@dataclass(frozen=True)
class Created:
    """Keep `id` with the user's login. The browser needs it and `token`."""

    id: str
    token: str
    expires_at: datetime


@dataclass(frozen=True)
class Report:
    """Only `passed` is a pass. `box_xyxy` is then the person's face in the best frame."""

    id: str
    status: Status
    reasons: tuple[SessionReason, ...]
    challenge: ChallengeKind
    strictness: Strictness
    expires_at: datetime
    box_xyxy: Box | None


class Record(msgspec.Struct, frozen=True):
    """All that replicas share of a session, besides its best frame. It is stored as JSON."""

    terms: Terms
    token_digest: str | None
    """None once the token has been used."""
    expires_at: datetime
    ends_by: datetime
    """When a session that still seems to run has lost its replica."""
    status: Status = "running"
    reasons: tuple[SessionReason, ...] = ()
    box_xyxy: Box | None = None

    def report(self, id: str, now: datetime) -> Report:
        status, reasons, box = self.status, self.reasons, self.box_xyxy
        if status != "failed" and now >= (self.ends_by if status == "running" else self.expires_at):
            status, reasons, box = "expired", ("timed_out",), None
        terms = self.terms
        return Report(id, status, reasons, terms.challenge, terms.strictness, self.expires_at, box)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def as_origin(text: str) -> str:
    """An origin as a browser writes it."""
    if not (parts := _ORIGIN.fullmatch(text.strip().lower())):
        raise InputError(
            "origin must be a scheme and a host in ASCII, with any port and no path or wildcard, "
            "such as https://app.example.com"
        )
    scheme, host, port = parts.groups()
    return f"{scheme}://{host}" + ("" if port in (None, _USUAL_PORTS[scheme]) else f":{port}")
