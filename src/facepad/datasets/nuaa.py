"""The NUAA Photograph Imposter Database: raw frames, detected faces or normalised faces."""

import re
from pathlib import Path

from facepad.datasets.sample import Dataset, Label, Sample, Split
from facepad.datasets.tree import child, count_notes, read_lines, require_files, subfolders
from facepad.runtime.errors import DataError

PROTOCOLS = ("raw", "face", "normalized")
_CLASSES: dict[str, Label] = {"client": "bona_fide", "imposter": "attack"}
_COUNTS: dict[Split, tuple[int, int]] = {"train": (1743, 1748), "test": (3362, 5761)}
# Only the last two parts of a listed path hold, since mirrors put their own folders in front.
_LINE = re.compile(r"(\d{4})[\\/]+(\d{4}_(\d\d)_(\d\d)_(\d\d))(_\d+\.\w+)")


def _home(root: Path, variant: str) -> Path | None:
    """The folder with the variant's class folders and lists: the root or one just below."""
    return next((f for f in (root, *subfolders(root)) if child(f, f"client{variant}")), None)


def recognises(root: Path) -> bool:
    """Any variant's folder of live pictures."""
    return any(_home(root, variant) for variant in PROTOCOLS)


def read(root: Path, protocol: str) -> Dataset:
    """Read the variant named, or else the first one present."""
    variant = protocol or next((name for name in PROTOCOLS if _home(root, name)), "raw")
    home = _home(root, variant)
    if home is None:
        raise DataError(f"{root} holds no Client{variant.title()} folder")
    samples = [
        sample
        for split in _COUNTS
        for prefix in _CLASSES
        for sample in _read_list(home, variant, prefix, split)
    ]
    require_files(samples)
    notes = count_notes(samples, _COUNTS)
    if variant != "raw":
        notes.append("These pictures are tight face crops, with no surroundings to judge.")
    name = "nuaa" if protocol or variant == "raw" else f"nuaa-{variant}"
    return Dataset(name, samples, notes, home)


def _read_list(home: Path, variant: str, prefix: str, split: Split) -> list[Sample]:
    name = f"{prefix}_{split}_{variant}.txt"
    listing = child(home, name) or home / name
    folder = child(home, prefix + variant) or home / f"{prefix.title()}{variant.title()}"
    label, samples = _CLASSES[prefix], []
    for line in read_lines(listing):
        if not (match := _LINE.search(line)):
            raise DataError(f"{listing}: {line[:80]!r} is not a NUAA file name")
        subject, take, glasses, _, session, rest = match.groups()
        samples.append(
            Sample(
                folder / subject / (take + rest),
                label,
                species="print" if label == "attack" else "",
                subject=subject,
                split=split,
                clip=f"{folder.name}/{take}",
                columns={"glasses": "yes" if glasses == "00" else "no", "session": session},
            )
        )
    return samples
