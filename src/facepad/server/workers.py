"""The threads that judge, each request within its budget."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from starlette.exceptions import HTTPException

from facepad.model.results import ClipResult, Result
from facepad.server import heap
from facepad.server.budget import Budget
from facepad.server.judging import Checked
from facepad.server.lanes import Job, Lanes
from facepad.server.memory import BUSY as BUSY
from facepad.server.memory import Holding, Memory
from facepad.server.metrics import Metrics
from facepad.server.replies import Refusal
from facepad.server.settings import Settings

T = TypeVar("T")
_LAST_UPLOAD_SECONDS = 3
_held: ContextVar[Holding] = ContextVar("held")


class Workers:
    """Called only from the event loop."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self.memory = Memory(settings.memory - settings.threads * settings.quick_memory)
        self._ceiling = heap.resident_bytes() + settings.memory
        self._lanes = Lanes(settings.threads, settings.queue, self.memory)
        # A slow job keeps its thread while it waits. The lanes say which threads run.
        self._pool = ThreadPoolExecutor(2 * (settings.threads + settings.queue), "facepad")
        metrics.in_flight.set_function(lambda: self.memory.requests)

    @contextmanager
    def place(self) -> Iterator[Holding]:
        """Begin a request, or raise a 503. Until it is `run`, it holds nothing but its bytes."""
        self._lanes.require_place()
        with self.memory.holding() as held:
            token = _held.set(held)
            try:
                yield held
            finally:
                _held.reset(token)

    async def run(self, judge: Callable[[], T], kind: str | None = None) -> T:
        """Call once within `place`. Cancelling this stops the work at its next checkpoint."""
        started, job = time.perf_counter(), Job(_held.get())
        try:
            await self._lanes.enter(job)
            outcome = await self._on_a_thread(job, judge)
        finally:
            self._lanes.leave(job)
        if isinstance(outcome, Refusal):
            raise HTTPException(outcome.status, outcome.message)
        result = outcome.result if isinstance(outcome, Checked) else outcome
        kind = kind or ("clip" if isinstance(result, ClipResult) else "picture")
        self._metrics.seconds.labels(kind).observe(time.perf_counter() - started)
        if isinstance(result, Result):
            self._metrics.verdicts.labels(kind, result.verdict).inc()
        return outcome

    def wind_down(self) -> None:
        """Let no unfinished upload, and no queue of slow work, hold up the service's end."""
        self.memory.hurry_uploads(_LAST_UPLOAD_SECONDS)
        self._lanes.close()

    async def _on_a_thread(self, job: Job, judge: Callable[[], T]) -> T | Refusal:
        loop = asyncio.get_running_loop()

        def give_way(rank: float, memory: int) -> None:
            if not job.refusal:
                turn = self._lanes.give_way(job, rank, memory)
                asyncio.run_coroutine_threadsafe(turn, loop).result()

        def work() -> T | Refusal:
            return Budget(job, self._settings, self.memory, self._ceiling, give_way).run(judge)

        working = loop.run_in_executor(self._pool, work)
        try:
            return await asyncio.shield(working)
        except asyncio.CancelledError:
            job.stop(Refusal(400, "the caller has left"))
            await asyncio.wait([working])  # Its turn and memory are in use until then.
            raise
