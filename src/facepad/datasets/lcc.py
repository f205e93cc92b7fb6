"""LCC-FASD: face crops in three splits, sorted into class folders or labelled by name."""

import re
from pathlib import Path

from facepad.datasets.names import label_of
from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import media_under, unexpected

_FOLDERS: dict[Split, str] = {
    "train": "LCC_FASD_training",
    "dev": "LCC_FASD_development",
    "test": "LCC_FASD_evaluation",
}
_FRAME = re.compile(r"(.*_id(\d+)_s\d+)_\d+")


def _home(root: Path) -> Path:
    return root / "LCC_FASD" if (root / "LCC_FASD").is_dir() else root


def recognises(root: Path) -> bool:
    """Any of the three split folders."""
    return any((_home(root) / folder).is_dir() for folder in _FOLDERS.values())


def read(root: Path, protocol: str) -> Dataset:
    """Names that do not end in `_id<subject>_s<sequence>_<frame>` give no subject or clip."""
    home = _home(root)
    samples = [
        _sample(file, split)
        for split, folder in _FOLDERS.items()
        for file in media_under(home / folder)
    ]
    note = "These pictures are face crops with a small margin, and little surroundings to judge."
    return Dataset("lcc-fasd", samples, [note], home)


def _sample(file: Path, split: Split) -> Sample:
    label = label_of(file.parent.name) or label_of(file.name[:4]) or label_of(file.name[:5])
    if label is None:
        raise unexpected(file, "LCC-FASD")
    match = _FRAME.fullmatch(file.stem)
    clip, subject = (f"{label}/{match[1]}", match[2]) if match else ("", "")
    return Sample(file, label, subject=subject, split=split, clip=clip)
