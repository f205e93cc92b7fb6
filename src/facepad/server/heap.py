"""Keeping the process's real memory close to what its requests hold."""

import ctypes
import gc
import platform
import sys

import psutil

from facepad.media.video_colour import forget_hdr_tables

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_PROCESS = psutil.Process()


def resident_bytes() -> int:
    return int(_PROCESS.memory_info().rss)


def shrink_to(ceiling: int) -> bool:
    """Whether the process holds at most `ceiling` bytes, if need be after dropping what it can."""
    if resident_bytes() > ceiling:
        forget_hdr_tables()
        release()
    return resident_bytes() <= ceiling


def release() -> None:
    gc.collect()  # A video's decoder, and so its frames, are in a cycle of references.
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def dedicate(threads: int) -> None:
    """Set up a process that only serves, once its model is loaded."""
    gc.freeze()  # So that `release` has few objects to look at.
    sys.setswitchinterval(0.001)  # A check retakes the interpreter's lock after each native call.
    if _GLIBC:  # It would keep up to 64 MB of freed pixels for each of eight threads a core.
        _GLIBC.mallopt(_M_ARENA_MAX, threads)
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, 8 * 2**20)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 32 * 2**20)
