"""What an operator can set."""

from dataclasses import dataclass, field
from functools import cached_property

from facepad.media.video import ClipLimits
from facepad.runtime.machine import core_count, memory_quota
from facepad.server.heap import resident_bytes

KEY_VARIABLE = "FACEPAD_API_KEY"
MAX_FRAME_BYTES = 8 * 10**6
"""The largest WebSocket message."""
_MEMORY_PER_THREAD = 275 * 10**6
_QUICK_MEMORY = 48 * 10**6
_SPARE_MEMORY = 100 * 10**6  # For what no budget counts, such as the networks' own arrays.


@dataclass(frozen=True)
class Settings:
    """docs/service.md describes each limit."""

    api_key: str | None = field(default=None, repr=False)
    threads: int = field(default_factory=core_count)
    queue: int = 64
    max_bytes: int = 100 * 10**6
    max_pixels: int = 64 * 10**6
    max_seconds: float = 60
    max_decoded_pixels: int = 16 * 10**9
    max_cpu_seconds: float = 120
    max_memory: int | None = None
    patience: float = 120
    """Seconds allowed for an upload, or between a WebSocket's frames."""
    store: str | None = field(default=None, repr=False)
    max_sessions: int = 1000
    session_seconds: float = 180

    @property
    def clip_limits(self) -> ClipLimits:
        return ClipLimits(self.max_seconds, min(self.max_pixels, 4096 * 2304))

    @cached_property
    def memory(self) -> int:
        """The bytes for all requests together. Read it once the model is open."""
        if self.max_memory:
            return self.max_memory
        usual = max(_MEMORY_PER_THREAD * max(self.threads, 2), 4 * self.max_bytes)
        if (quota := memory_quota()) is None:
            return usual
        return min(usual, max(quota - resident_bytes() - _SPARE_MEMORY, _QUICK_MEMORY))

    @property
    def quick_memory(self) -> int:
        """The bytes that are set aside for each thread to judge an ordinary picture in."""
        return min(_QUICK_MEMORY, self.memory // (4 * self.threads))
