"""Where a reproduction keeps its face features: never in the report's folder, which is shared."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facepad.runtime.errors import InputError
from facepad.runtime.files import make_private_folder


@contextmanager
def cache_folder(chosen: Path | None, out: Path, method: str) -> Iterator[Path]:
    """The user's `chosen` folder, or one beside `out` that stays only for a run to resume from."""
    folder = chosen or Path(f"{out.resolve()}.{method}.facepad-cache")
    try:
        make_private_folder(folder)
    except OSError as error:
        raise InputError(
            f"cannot keep the cache in {folder}: {error.strerror}; name a folder with --cache"
        ) from None
    try:
        yield folder
        if not chosen:
            shutil.rmtree(folder)
    finally:
        if not chosen:
            with suppress(OSError):
                folder.rmdir()  # If it is empty.
