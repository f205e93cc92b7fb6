"""Which files in a folder are pictures or videos."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

PICTURE_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .hif .jfif .jpe .jpeg .jpg .mpo .png .tif .tiff .webp".split()  # noqa: SIM905
)
VIDEO_SUFFIXES = frozenset(
    ".3gp .asf .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ts .vob .webm .wmv".split()  # noqa: SIM905
)


def is_video(path: str | Path) -> bool:
    """Whether the name says so. Decoding goes by a file's content, not by this."""
    return Path(path).suffix.lower() in VIDEO_SUFFIXES


def is_media(path: str | Path) -> bool:
    return Path(path).suffix.lower() in PICTURE_SUFFIXES or is_video(path)


def find_media(paths: Iterable[str | Path]) -> Iterator[str]:
    """Each named file as given, and each folder's pictures and videos in name order.

    Hidden files, pipes and devices in a folder are passed over. A folder that cannot be listed
    is yielded itself, and so is a broken link, so that reading it reports the cause.
    """
    for path in map(str, paths):
        if stat.S_ISDIR(_mode(path)):
            yield from _walk(path, frozenset())
        else:
            yield path


def _walk(folder: str, parents: frozenset[Path]) -> Iterator[str]:
    if (real := Path(folder).resolve()) in parents:  # A link back up the tree.
        return
    try:
        with os.scandir(folder) as listing:
            paths = sorted(entry.path for entry in listing if not entry.name.startswith("."))
    except OSError:
        yield folder
        return
    for path in paths:
        if stat.S_ISDIR(mode := _mode(path)):
            yield from _walk(path, parents | {real})
        elif stat.S_ISREG(mode) and is_media(path):
            yield path


def _mode(path: str) -> int:
    """The kind of file that a path leads to. One that leads nowhere passes for a plain file."""
    try:
        return Path(path).stat().st_mode
    except (OSError, ValueError):
        return stat.S_IFREG
