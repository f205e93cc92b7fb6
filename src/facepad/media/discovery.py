"""Which files in a folder are pictures or videos."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

PICTURE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset([".3gp", ".avi", ".m4v", ".mkv", ".mov", ".mp4", ".webm"])


def is_video(path: str | Path) -> bool:
    """Whether the name says so. Decoding goes by a file's content, not by this."""
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def is_media(path: str | Path) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES or is_video(path)


def find_media(paths: Iterable[str | Path]) -> Iterator[str]:
    """Each named file as given, and each folder's pictures and videos in name order.

    Hidden files are passed over. A folder that cannot be listed is yielded itself, so that
    reading it reports the cause.
    """
    for path in map(str, paths):
        if Path(path).is_dir():
            yield from _walk(path, frozenset())
        else:
            yield path


def _walk(folder: str, parents: frozenset[Path]) -> Iterator[str]:
    if (real := Path(folder).resolve()) in parents:  # A link back up the tree.
        return
    try:
        with os.scandir(folder) as listing:
            entries = sorted((e.path, e.is_dir()) for e in listing if not e.name.startswith("."))
    except OSError:
        yield folder
        return
    for path, is_folder in entries:
        if is_folder:
            yield from _walk(path, parents | {real})
        elif is_media(path):
            yield path
