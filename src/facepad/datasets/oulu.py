"""OULU-NPU: 55 people, six phones and three sessions, with four protocols."""

import re
from pathlib import Path

from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import Counts, count_notes, read_lines, require_files
from facepad.runtime.errors import DataError

PROTOCOLS = ("all", "1", "2", *(f"{number}-{fold}" for number in "34" for fold in "123456"))
_COUNTS: dict[str, Counts] = {
    "all": {"train": (360, 1440), "dev": (270, 1080), "test": (360, 1440)},
    "1": {"train": (240, 960), "dev": (180, 720), "test": (120, 480)},
    "2": {"train": (360, 720), "dev": (270, 540), "test": (360, 720)},
    "3": {"train": (300, 1200), "dev": (225, 900), "test": (60, 240)},
    "4": {"train": (200, 400), "dev": (150, 300), "test": (20, 40)},
}
_INSTRUMENTS = {"2": "printer1", "3": "printer2", "4": "display1", "5": "display2"}
_STEM = re.compile(r"([1-6])_([1-3])_(\d\d)_([1-5])")


def recognises(root: Path) -> bool:
    """Any of the three video folders."""
    return any((root / f"{split.title()}_files").is_dir() for split in _COUNTS["all"])


def read(root: Path, protocol: str) -> Dataset:
    """`3-2` is the second fold of protocol 3. `all` takes every video and needs no lists."""
    number, _, fold = (protocol or "all").partition("-")
    samples = []
    for split in _COUNTS[number]:
        folder = _innermost(root, f"{split.title()}_files")
        if number == "all":
            stems = sorted(file.stem for file in folder.glob("[!.]*.avi"))
        else:
            name = f"Protocol_{number}/{split.title()}{'_' + fold if fold else ''}.txt"
            lines = read_lines(_innermost(root, "Protocols") / name)
            stems = [line.rpartition(",")[2].strip() for line in lines]
        samples += [_sample(folder, stem, split) for stem in stems]
    require_files(samples)
    return Dataset("oulu-npu", samples, count_notes(samples, _COUNTS[number]), root)


def _innermost(root: Path, name: str) -> Path:
    """Some copies were unpacked into a folder of their own name."""
    return root / name / name if (root / name / name).is_dir() else root / name


def _sample(folder: Path, stem: str, split: Split) -> Sample:
    """The stem gives the label, since the lists number the attacks in two ways."""
    if not (match := _STEM.fullmatch(stem)):
        raise DataError(f"{folder}: {stem[:80]!r} is not an OULU-NPU video name")
    phone, session, user, kind = match.groups()
    return Sample(
        folder / f"{stem}.avi",
        "bona_fide" if kind == "1" else "attack",
        species="" if kind == "1" else "print" if kind in "23" else "replay",
        subject=user,
        source=f"phone{phone}",
        split=split,
        columns={"session": session, "instrument": _INSTRUMENTS.get(kind, "")},
    )
