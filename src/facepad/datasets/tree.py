"""Looking through a data set's folders and list files."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from facepad.datasets.names import some
from facepad.datasets.sample import Sample, Split
from facepad.media.discovery import find_media, is_media
from facepad.runtime.errors import DataError

Counts = Mapping[Split, tuple[int, int]]
"""The official numbers of bona fide and attack files in each split."""


def subfolders(folder: Path) -> list[Path]:
    """The folders in `folder`, sorted, without those that systems and archivers leave."""
    if not folder.is_dir():
        return []
    return sorted(
        entry
        for entry in folder.iterdir()
        if not entry.name.startswith((".", "__MACOSX", "@eaDir")) and entry.is_dir()
    )


def child(folder: Path, name: str) -> Path | None:
    """The entry of `folder` called `name` in any letter case."""
    return next((entry for entry in folder.iterdir() if entry.name.lower() == name.lower()), None)


def media_under(folder: Path) -> list[Path]:
    """Every picture and video below `folder`, which need not exist."""
    found = [Path(name) for name in find_media([folder])] if folder.is_dir() else []
    if unlisted := [path for path in found if not is_media(path)]:
        raise DataError(f"cannot list the folder {some(unlisted)}")
    return found


def read_lines(path: Path) -> list[str]:
    """The lines of a list file that are not blank."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    return [line.strip() for line in text.splitlines() if line.strip()]


def require_files(samples: Sequence[Sample]) -> None:
    """Refuse a protocol whose files are not all there, since its figures would not compare."""
    if missing := [sample.path for sample in samples if not sample.path.is_file()]:
        raise DataError(f"missing file {some(missing)}")


def unexpected(file: Path, layout: str) -> DataError:
    """The error for a file whose name does not tell its label."""
    return DataError(f"{file} is not named as {layout} names its files")


def count_notes(samples: Sequence[Sample], official: Counts) -> list[str]:
    """A note for each split whose size is not the official one."""
    found = Counter((sample.split, sample.label) for sample in samples)
    return [
        f"The {split} split has {found[split, 'bona_fide']:,} bona fide and "
        f"{found[split, 'attack']:,} attack files; the official one has {live:,} and {attacks:,}."
        for split, (live, attacks) in official.items()
        if (found[split, "bona_fide"], found[split, "attack"]) != (live, attacks)
    ]
