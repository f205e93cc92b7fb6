"""Telling which file another system means, whatever folder and separators it saw it under."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from facepad.runtime.errors import DataError

_AMBIGUOUS = -1
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")


class Match(NamedTuple):
    file: int
    depth: int
    """How many parts of the name agree."""


class FileNames:
    """Known files, numbered as they are added, and the names that could mean each."""

    def __init__(self) -> None:
        self._whole: dict[str, int] = {}
        self._ends: dict[str, int] = {}
        self._count = 0

    def add(self, names: Sequence[str], folder: str = "") -> None:
        """Add distinct files, whose relative names start from `folder`."""
        above = _parts(folder)
        common = posixpath.commonprefix([_parts(n)[:-1] for n in names if _ABSOLUTE.match(n)])
        for file, name in enumerate(names, self._count):
            is_absolute = _ABSOLUTE.match(name)
            parts = _parts(name) if is_absolute else above + _parts(name)
            start = len(common if is_absolute else above)
            # The folder's own name tells apart two data sets whose files have the same names.
            for at in {0, *range(max(start - 1, 0), len(parts))}:
                index = self._whole if at <= start else self._ends
                for spelling in _spellings(parts[at:]):
                    index[spelling] = file if index.get(spelling, file) == file else _AMBIGUOUS
        self._count += len(names)

    def find(self, names: Iterable[str]) -> dict[str, int]:
        """The file of each name that has one. Of two names for a file, the fuller one counts."""
        matches = {name: match for name in dict.fromkeys(names) if (match := self._match(name))}
        deepest: dict[int, int] = {}
        for file, depth in matches.values():
            deepest[file] = max(depth, deepest.get(file, 0))
        return {name: file for name, (file, depth) in matches.items() if depth == deepest[file]}

    def _match(self, name: str) -> Match | None:
        """The name may have more leading folders than the file's own, or fewer."""
        parts = _parts(name)
        for at in range(len(parts)):
            end = "/".join(parts[at:])
            file = self._whole.get(end, None if at else self._ends.get(end))
            if file == _AMBIGUOUS:
                raise DataError(f"{name[:200]!r} could be several files; give more of its path")
            if file is not None:
                return Match(file, len(parts) - at)
        return None


def _parts(name: str) -> list[str]:
    parts = normalize("NFC", name).replace("\\", "/").split("/")
    return [part for part in parts if part not in ("", ".")]


def _spellings(parts: list[str]) -> Iterator[str]:
    """bob.pad's names have no suffix."""
    yield (name := "/".join(parts))
    yield posixpath.splitext(name)[0]
