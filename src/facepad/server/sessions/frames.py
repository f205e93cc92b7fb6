"""`/v1/sessions/{id}/frames`: frames in, prompts and advice out, and never a score."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
import simplejpeg
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from facepad.model.pipeline import Model
from facepad.runtime.errors import InputError, LimitError
from facepad.server.budget import claim as claim_budget
from facepad.server.guard import offered_secret
from facepad.server.judging import still_cost
from facepad.server.metrics import Metrics
from facepad.server.replies import Refusal
from facepad.server.sessions.registry import Claim, Registry
from facepad.server.settings import Settings
from facepad.server.sockets import accept
from facepad.server.workers import BUSY, Workers
from facepad.temporal.session import Session, SessionState

MAX_FRAME_BYTES, MAX_FRAME_PIXELS = 10**6, 1920 * 1088
"""An open session keeps up to two frames' bytes."""
_MOST_KEPT_BYTES, _QUALITIES = 500_000, (92, 75, 50, 25, 5)
_SILENCE = 5.0  # Seconds without a frame that end a session.
_RECHECK = 1.0  # Seconds between looks at the store.
_ABANDONED = SessionState("failed", None, reasons=("abandoned",))
_EXPIRED = SessionState("expired", None, reasons=("timed_out",))


@dataclass
class SessionSockets:
    """A session runs on the replica that holds its one connection. Only its end is stored."""

    model: Model
    settings: Settings
    workers: Workers
    metrics: Metrics
    registry: Registry
    connected: int = 0

    async def serve(self, socket: WebSocket) -> None:
        if self.connected >= self.settings.threads + self.settings.queue:
            raise HTTPException(503, BUSY)
        self.connected += 1
        try:
            token, origin = offered_secret(socket, "token"), socket.headers.get("origin")
            claim = await self.registry.claim(socket.path_params["id"], token, origin)
            with suppress(WebSocketDisconnect):
                await self._run(socket, claim)
        finally:
            self.connected -= 1

    async def _run(self, socket: WebSocket, claim: Claim) -> None:
        last: object
        try:
            state, jpeg = await self._converse(socket, claim)
            # The browser hears of a pass only once the application can read it.
            state = state if await self.registry.end(claim, state, jpeg) else _EXPIRED
            self.metrics.sessions.labels(state.status).inc()
            if state is _ABANDONED:
                return
            last = _told(state)
        except HTTPException as error:
            last = self.metrics.counted(Refusal.of(error))
        await socket.send_text(msgspec.json.encode(last).decode())
        await socket.close()

    async def _converse(self, socket: WebSocket, claim: Claim) -> tuple[SessionState, bytes]:
        terms, checked_at = claim.record.terms, time.monotonic()
        session = self.model.session(
            challenge=terms.challenge, strictness=terms.strictness, mirrored=terms.mirrored
        )
        with suppress(WebSocketDisconnect):
            await accept(socket)
            while True:
                try:
                    message = await asyncio.wait_for(socket.receive(), _SILENCE)
                except TimeoutError:
                    return _EXPIRED, b""
                if message["type"] == "websocket.disconnect":
                    break
                if (now := time.monotonic()) - checked_at >= _RECHECK:
                    checked_at = now
                    if not await self.registry.holds(claim):
                        return _EXPIRED, b""
                answer: object
                try:
                    with self.workers.place():
                        work = partial(_update, session, message.get("bytes"), now, self.settings)
                        state, jpeg = await self.workers.run(work, "session")
                    if state.status != "running":
                        return state, jpeg
                    answer = _told(state)
                except (InputError, HTTPException) as error:
                    answer = self.metrics.counted(Refusal.of(error))
                await socket.send_text(msgspec.json.encode(answer).decode())
        return _ABANDONED, b""


def _update(
    session: Session, content: bytes | None, now: float, settings: Settings
) -> tuple[SessionState, bytes]:
    if content and len(content) > MAX_FRAME_BYTES:
        raise LimitError(f"a session's frame may have {MAX_FRAME_BYTES / 10**6:g} MB")
    content, cost = still_cost(content, settings)
    if cost.area > MAX_FRAME_PIXELS:
        raise LimitError("a session's frame may have the area of 1920 x 1080")
    claim_budget(cost)
    state, jpeg = session.update(content, time=now), b""
    if state.best_frame:
        for quality in _QUALITIES:
            if (
                len(jpeg := simplejpeg.encode_jpeg(state.best_frame.rgb, quality))
                <= _MOST_KEPT_BYTES
            ):
                break
    return state, jpeg


def _told(state: SessionState) -> dict[str, object]:
    """Why a session failed is for the application alone, lest a forger learn from it."""
    return {
        "status": state.status,
        "prompt": state.prompt,
        "holding": state.holding,
        "progress": round(state.progress, 2),
        "advice": state.reasons if state.status == "running" else (),
    }
