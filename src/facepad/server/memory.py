"""The memory that requests share. Called only from the event loop, so it needs no lock."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException

from facepad.runtime.errors import LimitError

BUSY = "the service is busy; try again in a second"
_SMALL_SHARE = 16  # One part in this many is kept for small uploads.
_STALLED_SECONDS = 2.0


@dataclass(eq=False)
class Holding:
    """One request's bytes."""

    size: int = 0
    heard_at: float = field(default_factory=time.monotonic)
    cut_short: Callable[[float], None] | None = None
    """While its upload arrives: gives that only so many more seconds."""


class Memory:
    """An unfinished upload gives way to a small one, and a stalled upload to anything."""

    def __init__(self, size: int) -> None:
        self._size, self._small = size, size // _SMALL_SHARE
        self.most = size - self._small
        """What one request may hold, and all the slow ones together."""
        self._holdings: dict[Holding, None] = {}  # Oldest first.
        self._used = 0

    @property
    def requests(self) -> int:
        return len(self._holdings)

    @contextmanager
    def holding(self) -> Iterator[Holding]:
        self._holdings[held := Holding()] = None
        try:
            yield held
        finally:
            self.give_back(held, held.size)
            del self._holdings[held]

    def take(self, held: Holding, count: int) -> None:
        """Add to a request's bytes, or raise a 503."""
        self.limit(held.size + count)
        if not self.try_take(held, count):
            raise HTTPException(503, BUSY)

    def try_take(self, held: Holding, count: int) -> bool:
        held.heard_at = now = time.monotonic()
        is_small = held.size + count <= self._small
        lacking = self._used + count - (self._size if is_small else self.most)
        if lacking > 0:
            yielding = [
                (other, other.cut_short)
                for other in self._holdings
                if other.cut_short and other.size and other is not held
                if is_small or now - other.heard_at > _STALLED_SECONDS
            ]
            if sum(other.size for other, _ in yielding) < lacking:
                return False
            for other, cut_short in yielding:
                if lacking > 0:
                    lacking -= other.size
                    self.give_back(other, other.size)
                    cut_short(0)
        held.size += count
        self._used += count
        return True

    def give_back(self, held: Holding, count: int) -> None:
        count = min(count, held.size)
        held.size -= count
        self._used -= count

    def limit(self, count: int) -> None:
        """Refuse what would never fit."""
        if count > self.most:
            raise LimitError(
                f"it needs about {count / 10**6:,.0f} MB of memory, and a request may have "
                f"{self.most / 10**6:,.0f}; send a smaller file, or raise --max-memory"
            )

    def hurry_uploads(self, seconds: float) -> None:
        for held in self._holdings:
            if held.cut_short:
                held.cut_short(seconds)
