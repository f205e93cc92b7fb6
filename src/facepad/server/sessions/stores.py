"""Where sessions are kept: in this process, or in a Redis or Valkey server that replicas share."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import redis
import redis.asyncio
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from starlette.exceptions import HTTPException

from facepad.runtime.errors import InputError

T = TypeVar("T")
AFTERLIFE = 60
"""Seconds for which an expired session's record still says so. Its frame is gone at once."""
_PATIENCE = 2  # Seconds.


class Store(Protocol):
    """Each method is atomic, and raises a 503 if the store cannot be reached."""

    async def add(self, id: str, record: bytes, seconds: float, most: int) -> bool:
        """Keep a session for so long. False if there are `most` already."""

    async def swap(self, id: str, old: bytes, new: bytes, frame: bytes = b"") -> bool:
        """Replace the record of a session that has not expired. False unless it is `old`."""

    async def record(self, id: str) -> bytes | None: ...

    async def frame(self, id: str) -> bytes | None: ...

    async def delete(self, id: str) -> bool: ...

    async def close(self) -> None: ...


def open_store(url: str | None) -> Store:
    return RedisStore(url) if url else MemoryStore()


@dataclass
class MemoryStore:
    """Called only from the event loop."""

    _records: dict[str, bytes] = field(default_factory=dict)
    _frames: dict[str, bytes] = field(default_factory=dict)  # One for each unexpired session.
    _timers: dict[str, asyncio.TimerHandle] = field(default_factory=dict)

    async def add(self, id: str, record: bytes, seconds: float, most: int) -> bool:
        if len(self._frames) >= most:
            return False
        self._records[id], self._frames[id] = record, b""
        self._timers[id] = asyncio.get_running_loop().call_later(seconds, self._expire, id)
        return True

    async def swap(self, id: str, old: bytes, new: bytes, frame: bytes = b"") -> bool:
        if id not in self._frames or self._records[id] != old:
            return False
        self._records[id], self._frames[id] = new, frame
        return True

    async def record(self, id: str) -> bytes | None:
        return self._records.get(id)

    async def frame(self, id: str) -> bytes | None:
        return self._frames.get(id) or None

    async def delete(self, id: str) -> bool:
        if found := id in self._records:
            self._forget(id)
        return found

    async def close(self) -> None:
        for id in list(self._records):
            self._forget(id)

    def _expire(self, id: str) -> None:
        del self._frames[id]
        self._timers[id] = asyncio.get_running_loop().call_later(AFTERLIFE, self._forget, id)

    def _forget(self, id: str) -> None:
        self._timers.pop(id).cancel()
        self._frames.pop(id, None)
        del self._records[id]


_INDEX = "facepad:sessions"  # The unexpired sessions, by when they expire on the store's clock.
_ADD = """
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('ZREMRANGEBYSCORE', KEYS[3], '-inf', now)
if redis.call('ZCARD', KEYS[3]) >= tonumber(ARGV[4]) then return 0 end
redis.call('ZADD', KEYS[3], now + ARGV[2], KEYS[1])
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2] + ARGV[3])
redis.call('SET', KEYS[2], '', 'PX', ARGV[2])
return 1
"""
_SWAP = """
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
if not redis.call('SET', KEYS[2], ARGV[3], 'XX', 'KEEPTTL') then return 0 end
redis.call('SET', KEYS[1], ARGV[2], 'KEEPTTL')
return 1
"""
_DELETE = "redis.call('ZREM', KEYS[3], KEYS[1]) return redis.call('DEL', KEYS[1], KEYS[2])"


class RedisStore:
    """No message repeats the address, which may hold a password."""

    def __init__(self, url: str) -> None:
        waits = {"socket_timeout": _PATIENCE, "socket_connect_timeout": _PATIENCE}
        try:
            with redis.Redis.from_url(url, **waits) as probe:
                probe.ping()
        except (ValueError, TypeError):
            raise InputError("the store must be redis://HOST:PORT, rediss:// or unix://") from None
        except redis.RedisError as error:
            raise InputError(f"cannot use the store: {error}") from None
        # One more try replaces a connection that the store has closed. A repeated swap is refused.
        pool = redis.asyncio.BlockingConnectionPool.from_url(
            url, timeout=_PATIENCE, retry=Retry(NoBackoff(), 1), **waits
        )
        self._redis = redis.asyncio.Redis.from_pool(pool)

    async def add(self, id: str, record: bytes, seconds: float, most: int) -> bool:
        return await self._run(_ADD, id, record, round(1000 * seconds), 1000 * AFTERLIFE, most)

    async def swap(self, id: str, old: bytes, new: bytes, frame: bytes = b"") -> bool:
        return await self._run(_SWAP, id, old, new, frame)

    async def record(self, id: str) -> bytes | None:
        return await self._get(_keys(id)[0])

    async def frame(self, id: str) -> bytes | None:
        return await self._get(_keys(id)[1])

    async def delete(self, id: str) -> bool:
        return await self._run(_DELETE, id)

    async def close(self) -> None:
        with suppress(redis.RedisError):
            await self._redis.aclose()

    async def _get(self, key: str) -> bytes | None:
        value = await _reached(self._redis.get(key))
        return value if value and isinstance(value, bytes) else None

    async def _run(self, script: str, id: str, *arguments: bytes | int) -> bool:
        return bool(await _reached(self._redis.eval(script, 3, *_keys(id), _INDEX, *arguments)))


def _keys(id: str) -> tuple[str, str]:
    return f"facepad:record:{id}", f"facepad:frame:{id}"


async def _reached(answer: Awaitable[T]) -> T:
    try:
        return await answer
    except (redis.RedisError, OSError):
        raise HTTPException(503, "the session store does not answer") from None
