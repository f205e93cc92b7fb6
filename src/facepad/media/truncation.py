"""Pillow's `LOAD_TRUNCATED_IMAGES`, switched off for one thread at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from PIL import ImageFile


class _OnForOthers:
    """Stands in for a host program's True, which Pillow only ever tests for truth."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.strict_threads: list[int] = []

    def __bool__(self) -> bool:
        return threading.get_ident() not in self.strict_threads


_FLAG = _OnForOthers()


@contextmanager
def whole_pictures_only() -> Iterator[None]:
    """Pillow refuses a cut picture here, and goes on padding those of the host's other threads."""
    if ImageFile.LOAD_TRUNCATED_IMAGES is False:
        yield
        return
    with _FLAG.lock:
        _FLAG.strict_threads.append(threading.get_ident())
        if ImageFile.LOAD_TRUNCATED_IMAGES:
            ImageFile.LOAD_TRUNCATED_IMAGES = cast(bool, _FLAG)
    try:
        yield
    finally:
        with _FLAG.lock:
            _FLAG.strict_threads.remove(threading.get_ident())
            if not _FLAG.strict_threads and cast(object, ImageFile.LOAD_TRUNCATED_IMAGES) is _FLAG:
                ImageFile.LOAD_TRUNCATED_IMAGES = True
