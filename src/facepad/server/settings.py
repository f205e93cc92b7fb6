"""What an operator can set."""

from dataclasses import dataclass, field

from facepad.media.video import ClipLimits
from facepad.runtime.parallel import core_count

KEY_VARIABLE = "FACEPAD_API_KEY"
MAX_FRAME_BYTES = 8 * 10**6
"""The largest WebSocket message."""


@dataclass(frozen=True)
class Settings:
    """docs/service.md describes each limit."""

    api_key: str | None = field(default=None, repr=False)
    threads: int = field(default_factory=core_count)
    queue: int = 64
    max_bytes: int = 100 * 10**6
    max_pixels: int = 64 * 10**6
    max_seconds: float = 60
    patience: float = 120
    """Seconds allowed for an upload, or between a WebSocket's frames."""

    @property
    def clip_limits(self) -> ClipLimits:
        return ClipLimits(self.max_seconds, min(self.max_pixels, 4096 * 2304))

    @property
    def max_held_bytes(self) -> int:
        """All uploads in memory together."""
        return 8 * self.max_bytes
