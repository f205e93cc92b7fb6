"""The sizes past which an input is refused before any heavy work."""

MAX_PICTURE_PIXELS = 260_000_000
MAX_VIDEO_FRAME_PIXELS = 8192 * 4352
MAX_MODEL_BYTES = 2 * 1024**3
MAX_MODEL_JSON_BYTES = 16 * 1024**2
