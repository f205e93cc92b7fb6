"""The threads that judge, and the bounded queue in front of them."""

import asyncio
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from starlette.exceptions import HTTPException

from facepad.model.results import ClipResult, Result
from facepad.server.metrics import Metrics
from facepad.server.settings import Settings

BUSY = "the service is busy; try again in a second"


class Workers:
    """Called only from the event loop, so its counts need no lock."""

    def __init__(self, settings: Settings, metrics: Metrics) -> None:
        self._settings, self._metrics = settings, metrics
        self._pool = ThreadPoolExecutor(settings.threads, "facepad")
        self._places = self._bytes = 0
        metrics.in_flight.set_function(lambda: self._places)

    @contextmanager
    def place(self) -> Iterator[Callable[[int], None]]:
        """Take a place in the queue or raise a 503. Yields a function that claims memory for it."""
        if self._places >= self._settings.threads + self._settings.queue:
            raise HTTPException(503, BUSY)
        held = 0

        def hold(count: int) -> None:
            nonlocal held
            if self._bytes + count > self._settings.max_held_bytes:
                raise HTTPException(503, BUSY)
            held += count
            self._bytes += count

        self._places += 1
        try:
            yield hold
        finally:
            self._places -= 1
            self._bytes -= held

    async def run(self, judge: Callable[[], Result], kind: str | None = None) -> Result:
        started = time.perf_counter()
        result = await asyncio.get_running_loop().run_in_executor(self._pool, judge)
        kind = kind or ("clip" if isinstance(result, ClipResult) else "picture")
        self._metrics.seconds.labels(kind).observe(time.perf_counter() - started)
        self._metrics.verdicts.labels(kind, result.verdict).inc()
        return result
