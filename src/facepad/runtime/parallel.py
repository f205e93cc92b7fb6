"""Work spread over cores or machines, in order and in bounded memory."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

from facepad.runtime.extras import require
from facepad.runtime.machine import core_count as core_count
from facepad.runtime.watching import watched_by

T = TypeVar("T")
R = TypeVar("R")


def map_in_order(
    function: Callable[[T], R],
    items: Iterable[T],
    threads: int | None = None,
    scheduler: str | None = None,
    chunk_size: int = 16,
) -> Iterator[R]:
    """A lazy `map` on threads, which suits work that is spent in decoders and networks.

    With the address of a dask `scheduler`, its workers take `chunk_size` items at a time instead.
    """
    if scheduler:
        require("cluster")
        from facepad.runtime.cluster import map_on_cluster

        yield from map_on_cluster(function, items, scheduler, chunk_size)
        return
    threads = threads or core_count()
    if threads == 1:
        yield from map(function, items)
        return
    pool, abandoned = ThreadPoolExecutor(threads), threading.Event()

    def stop_if_abandoned(faces: int) -> None:
        if abandoned.is_set():  # Or a long video would hold up the exit.
            raise CancelledError

    def apply(item: T) -> R:
        with watched_by(stop_if_abandoned):
            return function(item)

    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(apply, item))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)
