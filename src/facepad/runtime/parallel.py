"""Work spread over cores or machines, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from facepad.runtime.extras import require

T = TypeVar("T")
R = TypeVar("R")


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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
    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
