"""A file that one process at a time appends to."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from facepad.runtime.errors import InputError

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)  # As on some network file systems.


@contextmanager
def open_exclusively(path: Path) -> Iterator[BinaryIO]:
    """The lock is on the file itself, so it holds under any name and ends with the process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        try:
            _lock(file.fileno())
        except (BlockingIOError, PermissionError):
            raise InputError(f"another run is writing to {path}; wait for it to end") from None
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        yield file


def _lock(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        os.lseek(descriptor, 2**40, os.SEEK_SET)  # Past the end, since nobody can read it.
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
