"""Places in long work where whoever started it may pause or stop it."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[int], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def checkpoint(faces: int = 0) -> None:
    """Let this thread's watcher, if it has one, wait or raise. Hold no lock when calling this.

    The watcher is told how many `faces` are about to be scored.
    """
    if watcher := _watcher.get():
        watcher(faces)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Call `watcher` at each checkpoint that this thread reaches."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


class WatchedBytes(io.BytesIO):
    """A file with a checkpoint in each read, so that a decoder can be stopped halfway."""

    def read(self, size: int | None = -1, /) -> bytes:
        checkpoint()
        return super().read(size)
