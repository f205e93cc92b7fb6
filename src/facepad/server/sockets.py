"""`/v1/stream`: frames in, steady verdicts out."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import msgspec
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from facepad.model.pipeline import Model
from facepad.model.results import Result
from facepad.runtime.errors import InputError
from facepad.server.judging import check_frame
from facepad.server.metrics import Metrics
from facepad.server.replies import Refusal
from facepad.server.settings import Settings
from facepad.server.uploads import StreamOptions, read_options
from facepad.server.workers import BUSY, Workers
from facepad.temporal.stream import Stream

_PROTOCOL = "facepad"


async def accept(socket: WebSocket) -> None:
    await socket.accept(_PROTOCOL if _PROTOCOL in socket.scope["subprotocols"] else None)


@dataclass
class Sockets:
    """Each connection has a stream of its own, and gets one reply to each frame, in order."""

    model: Model
    settings: Settings
    workers: Workers
    metrics: Metrics
    connected: int = 0

    async def serve(self, socket: WebSocket) -> None:
        options = read_options(socket.query_params.multi_items(), StreamOptions)
        stream = self.model.stream(**msgspec.structs.asdict(options))
        if self.connected >= self.settings.threads + self.settings.queue:
            raise HTTPException(503, BUSY)
        self.connected += 1
        try:
            await accept(socket)
            with suppress(WebSocketDisconnect):
                await self._converse(socket, stream)
        finally:
            self.connected -= 1

    async def _converse(self, socket: WebSocket, stream: Stream) -> None:
        while True:
            try:
                message = await asyncio.wait_for(socket.receive(), self.settings.patience)
            except TimeoutError:
                return await socket.close(reason="no frame came")
            if message["type"] == "websocket.disconnect":
                return None
            answer = await self._answer(stream, message.get("bytes"))
            await socket.send_text(msgspec.json.encode(answer).decode())

    async def _answer(self, stream: Stream, content: bytes | None) -> Result | Refusal:
        try:
            with self.workers.place():
                judge = partial(check_frame, stream, content, self.settings)
                return await self.workers.run(judge, "frame")
        except (InputError, HTTPException) as error:
            return self.metrics.counted(Refusal.of(error))
