"""Work spread over the machines of a dask.distributed cluster, in order."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, KilledWorker

from facepad.runtime.errors import FacepadError, InputError

T = TypeVar("T")
R = TypeVar("R")
_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 4


def _apply(function: Callable[[T], R], chunk: list[T]) -> list[R]:
    return [function(item) for item in chunk]


def _share(client: Client, function: Callable[[T], R]) -> Any:
    """A future of `function`, and the model in it, which workers fetch as they need it.

    The cluster forgets a future when its client goes, even if that was killed.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)


def map_on_cluster(
    function: Callable[[T], R], items: Iterable[T], scheduler: str, chunk_size: int
) -> Iterator[R]:
    """A lazy `map`. The scheduler reruns the chunks of a worker that dies."""
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a dask scheduler at {scheduler}: {error}") from error
    remaining = iter(items)
    pending: deque[Any] = deque()
    with client:
        shared = _share(client, function)
        try:
            window = _TASKS_PER_THREAD * max(sum(client.nthreads().values()), 8)
            while chunk := list(islice(remaining, chunk_size)):
                pending.append(client.submit(_apply, shared, chunk, pure=False))
                if len(pending) >= window:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except KilledWorker as error:
            raise FacepadError(f"workers keep dying on one chunk of the work: {error}") from error
