"""How much of the machine this process may use, which in a container is less than it sees."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def core_count() -> int:
    """The cores that this process may keep busy."""
    seen = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(seen or 1, cpu_quota() or seen or 1)


def cpu_quota() -> int | None:
    """The tightest quota of processor time, in cores and rounded up; None without one."""
    found = (
        _numbers(group / "cpu.max")
        or _numbers(group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us")
        for group in _groups("cpu")
    )
    return min((math.ceil(quota / period) for quota, period in filter(None, found)), default=None)


def memory_quota() -> int | None:
    """The tightest limit on memory, in bytes; None without one."""
    names = "memory.max", "memory.limit_in_bytes"
    found = (_numbers(group / name) for group in _groups("memory") for name in names)
    return min((limit for (limit,) in filter(None, found)), default=None)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's Linux control groups, version 1 or 2, and of all above them."""
    for line in _read(_MEMBERSHIPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = _GROUPS / controller if controllers else _GROUPS
            own = PurePosixPath(name.lstrip("/"))
            yield from (root / group for group in (own, *own.parents))


def _numbers(*files: Path) -> list[int]:
    """Empty if the files are missing, or say "max" or -1 for no limit."""
    words = " ".join(map(_read, files)).split()
    return list(map(int, words)) if all(word.isdigit() for word in words) else []


def _read(file: Path) -> str:
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
