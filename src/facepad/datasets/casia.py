"""CASIA-FASD: twelve videos of each of 50 people, at three qualities."""

from pathlib import Path

from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import count_notes, require_files, subfolders

_STEMS = {
    "low": ("2", "4", "6", "8"),
    "normal": ("1", "3", "5", "7"),
    "high": ("HR_1", "HR_2", "HR_3", "HR_4"),
}
_SPECIES = ("", "warped", "cut", "video")
PROTOCOLS = ("overall", *_STEMS, *_SPECIES[1:])
_PEOPLE: dict[Split, int] = {"train": 20, "test": 30}


def recognises(root: Path) -> bool:
    """Either release folder."""
    return any((root / f"{split}_release").is_dir() for split in _PEOPLE)


def read(root: Path, protocol: str) -> Dataset:
    """A quality protocol keeps that quality; an attack protocol keeps all live videos."""
    videos = [
        (stem, quality, species)
        for quality, stems in _STEMS.items()
        for stem, species in zip(stems, _SPECIES, strict=True)
        if protocol in ("", "overall", quality, species) or (protocol in _SPECIES and not species)
    ]
    samples = [
        Sample(
            folder / f"{stem}.avi",
            "attack" if species else "bona_fide",
            species,
            # Folder numbers start again in the test release, with other people.
            subject=f"{int(folder.name) + (20 if split == 'test' else 0):02}",
            split=split,
            columns={"quality": quality},
        )
        for split in _PEOPLE
        for folder in subfolders(root / f"{split}_release")
        if folder.name.isdecimal()
        for stem, quality, species in videos
    ]
    require_files(samples)
    live = sum(not species for _, _, species in videos)
    official = {split: (n * live, n * (len(videos) - live)) for split, n in _PEOPLE.items()}
    return Dataset("casia-fasd", samples, count_notes(samples, official), root)
