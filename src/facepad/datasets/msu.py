"""MSU-MFSD: eight videos of each of 35 people, from a laptop and a phone."""

import re
from pathlib import Path

from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import count_notes, media_under, unexpected

_TRAIN = (2, 3, 5, 6, 7, 8, 9, 11, 12, 21, 22, 34, 53, 54, 55)
_TEST = (1, 13, 14, 23, 24, 26, 28, 29, 30, 32, 33, 35, 36, 37, 39, 42, 48, 49, 50, 51)
_NAME = re.compile(
    r"(?:real|attack)_client(\d{3})_(laptop|android)_SD_"
    r"(?:(ipad_video|iphone_video|printed_photo)_)?scene01"
)
_UPSIDE_DOWN = (
    "The live android videos of clients 003 and 005 to 009 are reported to be stored upside "
    "down. Only a video's own rotation tag is applied, so look at their verdicts."
)


def recognises(root: Path) -> bool:
    """A live video named in MSU's way."""
    return any(root.glob("scene01/real/real_client*"))


def read(root: Path, protocol: str) -> Dataset:
    """The official subject lists are built in, so the list files are not needed."""
    samples = [_sample(file) for file in media_under(root / "scene01")]
    notes = count_notes(samples, {"train": (30, 90), "test": (40, 120)})
    return Dataset("msu-mfsd", samples, [*notes, _UPSIDE_DOWN], root)


def _sample(file: Path) -> Sample:
    match = _NAME.fullmatch(file.stem)
    if not match or int(match[1]) not in _TRAIN + _TEST:
        raise unexpected(file, "MSU-MFSD")
    client, camera, species = match.groups("")
    if bool(species) != file.name.startswith("attack"):
        raise unexpected(file, "MSU-MFSD")
    split: Split = "train" if int(client) in _TRAIN else "test"
    return Sample(file, "attack" if species else "bona_fide", species, client, camera, split)
