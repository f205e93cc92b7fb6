"""Whose turn it is to run. Called only from the event loop, so it needs no lock."""

import asyncio
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException

from facepad.server.memory import BUSY, Holding, Memory
from facepad.server.replies import Refusal

_BUSY = Refusal(503, BUSY)


@dataclass(eq=False)
class Job:
    held: Holding
    rank: float = 0.0
    """Seconds of work, expected or already spent. Of slow jobs, the lowest runs first."""
    lacking: int = 0
    """Bytes that it must be given before it goes on."""
    is_running: bool = False
    has_begun: bool = False
    """Whether it has had a turn as a slow job."""
    refusal: Refusal | None = None
    """Set to stop it, which its thread does at the next checkpoint."""
    woken: asyncio.Event = field(default_factory=asyncio.Event)

    def stop(self, refusal: Refusal) -> None:
        self.refusal = self.refusal or refusal
        self.woken.set()


class Lanes:
    """Every job starts as a quick one, first come first served, and never waits for a slow one.

    Slow jobs take turns on the threads that quick ones leave idle, and always on at least one.
    """

    def __init__(self, threads: int, queue: int, memory: Memory) -> None:
        self._threads, self._places, self._memory = threads, threads + queue, memory
        self._quick: list[Job] = []
        self._slow: list[Job] = []

    def require_place(self) -> None:
        if len(self._quick) >= self._places:
            raise HTTPException(503, BUSY)

    async def enter(self, job: Job) -> None:
        """Returns when it is the job's turn."""
        self.require_place()
        self._quick.append(job)
        await self._wait(job)

    async def give_way(self, job: Job, rank: float, memory: int) -> None:
        """Make a job a slow one that needs so many more bytes. Returns at its next turn."""
        job.rank, job.lacking = rank, memory
        if job in self._quick:
            self._quick.remove(job)
            self._slow.append(job)
            self._shorten_queue()
        await self._wait(job)

    def leave(self, job: Job) -> None:
        for lane in (self._quick, self._slow):
            if job in lane:
                lane.remove(job)
        self._memory.give_back(job.held, job.held.size)
        self._start_next()

    def close(self) -> None:
        """Refuse the slow jobs that have not begun."""
        for job in self._slow:
            if not job.has_begun:
                job.stop(_BUSY)

    async def _wait(self, job: Job) -> None:
        job.is_running = False
        job.woken.clear()
        self._start_next()
        if not job.refusal:
            await job.woken.wait()

    def _shorten_queue(self) -> None:
        """Past their places or their memory, the longest jobs make room for shorter ones."""
        jobs = sorted((job for job in self._slow if not job.refusal), key=lambda job: job.rank)
        while len(jobs) > self._places or _bytes(jobs) > self._memory.most:
            longest = next((job for job in reversed(jobs) if not job.has_begun), jobs[-1])
            jobs.remove(longest)
            longest.stop(_BUSY)

    def _start_next(self) -> None:
        for job in self._quick[: self._threads]:
            self._start(job)
        running = sum(job.is_running for job in self._slow)
        free = max(self._threads - len(self._quick), 1) - running
        waiting = [job for job in self._slow if not (job.is_running or job.refusal)]
        for job in sorted(waiting, key=lambda job: job.rank):
            if free > 0 and self._give_memory(job):
                job.has_begun = True
                self._start(job)
                free -= 1
        if waiting and not any(job.is_running or job.refusal for job in self._slow):
            # Uploads hold the memory that each of them lacks, and no job will free any.
            max(waiting, key=lambda job: job.held.size).stop(_BUSY)

    def _give_memory(self, job: Job) -> bool:
        fits = _bytes(self._slow) + job.lacking <= self._memory.most
        if job.lacking and fits and self._memory.try_take(job.held, job.lacking):
            job.lacking = 0
        return not job.lacking

    def _start(self, job: Job) -> None:
        job.is_running = True
        job.woken.set()


def _bytes(jobs: list[Job]) -> int:
    return sum(job.held.size for job in jobs)
