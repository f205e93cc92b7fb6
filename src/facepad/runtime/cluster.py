"""Work spread over the machines of a dask.distributed cluster, in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from facepad.runtime.errors import FacepadError, InputError

T = TypeVar("T")
R = TypeVar("R")
_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 4


class _Holder(WorkerPlugin):
    """Carries a function, and the model in it, once to each worker, also one that joins later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


def _apply(name: str, chunk: list[Any]) -> list[Any]:
    holder: Any = get_worker().plugins[name]
    return [holder.function(item) for item in chunk]


def map_on_cluster(
    function: Callable[[T], R], items: Iterable[T], scheduler: str, chunk_size: int
) -> Iterator[R]:
    """A lazy `map`. The scheduler reruns the chunks of a worker that dies."""
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {scheduler}: {error}") from error
    name, remaining = f"facepad-{os.urandom(8).hex()}", iter(items)
    pending: deque[Any] = deque()
    with client:
        client.register_plugin(_Holder(function), name=name)
        try:
            window = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 8)
            while chunk := list(islice(remaining, chunk_size)):
                pending.append(client.submit(_apply, name, chunk, pure=False))
                if len(pending) >= window:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except KilledWorker as error:
            raise FacepadError(f"workers keep dying on one chunk of the work: {error}") from error
        finally:
            client.cancel(list(pending))
            client.unregister_worker_plugin(name)
