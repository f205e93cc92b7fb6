"""One request's budget, as the thread that judges it keeps to it."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TypeVar

from facepad.runtime.errors import InputError, LimitError
from facepad.runtime.watching import watched_by
from facepad.server import heap
from facepad.server.costs import Cost
from facepad.server.lanes import Job
from facepad.server.memory import Memory
from facepad.server.replies import Refusal
from facepad.server.settings import Settings

T = TypeVar("T")
_PIXELS_PER_SECOND = 200 * 10**6  # Roughly. It only ranks jobs.
_QUICK_PIXELS, _QUICK_FACES = 64 * 10**6, 3
_QUICK_SECONDS, _TURN_SECONDS, _WEIGH_SECONDS = 0.25, 0.1, 0.005
_MOST_SHARE = 0.8  # Of the memory, for a video that may not need it.

_current: ContextVar["Budget"] = ContextVar("budget")


def claim(cost: Cost) -> None:
    """Wait until this thread's request may spend `cost`. Raises if it never may."""
    _current.get().claim(cost)


@dataclass
class Budget:
    """Stops or pauses the work at its checkpoints: each read, frame and run of a network."""

    job: Job
    settings: Settings
    memory: Memory
    ceiling: int
    """The process's resident bytes past which slow work stops, whatever its headers said."""
    give_way: Callable[[float, int], None]
    """`Lanes.give_way` for this job, which blocks."""
    _started: float = field(default_factory=time.thread_time)
    _turn_ends: float = _QUICK_SECONDS
    _weigh_at: float = 0.0
    _expected: float = 0.0
    _is_slow: bool = False

    def run(self, judge: Callable[[], T]) -> T | Refusal:
        """A refusal is returned, since a traceback would keep the decoded pixels alive."""
        token = _current.set(self)
        outcome: T | Refusal
        try:
            with watched_by(self._checkpoint):
                outcome = judge()
        except InputError as error:
            outcome = Refusal.of(error)
        finally:
            _current.reset(token)
        if self._is_slow:
            heap.release()
        return self.job.refusal or outcome  # A decoder may have swallowed the stop.

    def claim(self, cost: Cost) -> None:
        self._expected = cost.pixels / _PIXELS_PER_SECOND
        wanted = cost.memory + cost.extra_memory
        is_quick = cost.pixels <= _QUICK_PIXELS and wanted <= self.settings.quick_memory
        if self._is_slow or cost.clip_limits or not is_quick:
            self.memory.limit(self.job.held.size + cost.memory)
            share = int(_MOST_SHARE * self.memory.most) - self.job.held.size
            self._wait_for_turn(max(cost.memory, min(wanted, share)))
            heap.shrink_to(self.ceiling - cost.memory)

    def _checkpoint(self, faces: int) -> None:
        spent = time.thread_time() - self._started
        if spent > (most := self.settings.max_cpu_seconds):
            self._refuse(f"judging it takes over {most:g} seconds of processor time")
        if self._is_slow and spent >= self._weigh_at:
            self._weigh_at = spent + _WEIGH_SECONDS
            if not heap.shrink_to(self.ceiling):
                self._refuse("judging it takes more memory than is left")
        if spent > self._turn_ends or (faces > _QUICK_FACES and not self._is_slow):
            self._wait_for_turn(0 if self._is_slow else self.settings.quick_memory)
        self._raise_if_stopped()

    def _refuse(self, cause: str) -> None:
        error = LimitError(f"{cause}; send a shorter or smaller file")
        self.job.refusal = self.job.refusal or Refusal.of(error)

    def _wait_for_turn(self, memory: int) -> None:
        spent = time.thread_time() - self._started
        self._is_slow, self._turn_ends = True, spent + _TURN_SECONDS
        self.give_way(max(spent, self._expected), memory)
        self._raise_if_stopped()

    def _raise_if_stopped(self) -> None:
        if self.job.refusal:
            raise InputError(self.job.refusal.message)
