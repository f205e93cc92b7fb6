"""A user's own folders: `[split/]bona_fide/subject/clip/` and `attack/species/subject/clip/`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from facepad.datasets.names import LABEL_HINT, label_of, one_spelling, some, split_of
from facepad.datasets.sample import Dataset, Label, Sample, Split
from facepad.datasets.tree import media_under, subfolders
from facepad.media.discovery import is_media
from facepad.runtime.errors import DataError


def recognises(root: Path) -> bool:
    """A class folder, directly or under a split folder."""
    parents = [root, *(folder for folder in subfolders(root) if split_of(folder.name))]
    return any(label_of(folder.name) for parent in parents for folder in subfolders(parent))


def read(root: Path, protocol: str) -> Dataset:
    """Media that no class folder labels is an error in a subfolder, and a note beside one."""
    splits = {folder: split for folder in subfolders(root) if (split := split_of(folder.name))}
    parents: dict[Path, Split] = {root: "", **splits}
    samples: list[Sample] = []
    loose: list[Path] = []
    for parent, split in parents.items():
        loose += sorted(filter(is_media, parent.glob("[!.]*")))
        for folder in subfolders(parent):
            label = label_of(folder.name)
            if label and splits and not split:
                raise DataError(
                    f"{folder} lies beside the split folders; move it into train, dev or test"
                )
            if label:
                samples += _read_class(root, folder, label, split)
            elif folder not in splits and not _is_report(folder) and media_under(folder):
                raise DataError(f"{folder}: unknown label {folder.name!r}; {LABEL_HINT}")
    species = one_spelling([sample.species for sample in samples])
    subjects = one_spelling([sample.subject for sample in samples])
    samples = [
        replace(sample, species=kind, subject=subject)
        for sample, kind, subject in zip(samples, species, subjects, strict=True)
    ]
    names = some(file.relative_to(root) for file in loose)
    notes = [f"Left out, since they are in no class folder: {names}."] if loose else []
    return Dataset(root.resolve().name, samples, notes, root)


def _is_report(folder: Path) -> bool:
    """The plots of `facepad evaluate --out DATA/report` are no class."""
    return (folder / "metrics.json").is_file()


def _read_class(root: Path, folder: Path, label: Label, split: Split) -> Iterator[Sample]:
    files = media_under(folder)
    if not files:
        raise DataError(f"the class folder {folder} holds no pictures or videos")
    depth = len(folder.parts)
    for file in files:
        levels = list(file.parts[depth:-1])
        species = levels.pop(0) if label == "attack" and levels else ""
        clip = file.parent.relative_to(root).as_posix() if len(levels) > 1 else ""
        yield Sample(file, label, species, levels[0] if levels else "", split=split, clip=clip)
