"""Idiap's Replay-Attack, and Print-Attack, which is its `print` protocol."""

import re
from pathlib import Path

from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import count_notes, media_under, unexpected

_ATTACKS_PER_CLIENT = {
    "grandtest": 20,
    "print": 4,
    "mobile": 8,
    "highdef": 8,
    "photo": 12,
    "video": 8,
}
PROTOCOLS = tuple(_ATTACKS_PER_CLIENT)
_FOLDERS: dict[Split, str] = {"train": "train", "dev": "devel", "test": "test"}
_CLIENTS: dict[Split, int] = {"train": 15, "dev": 15, "test": 20}
_LIVE = re.compile(r"client(\d{3})_session01_webcam_authenticate_(controlled|adverse)_\d")
_ATTACK = re.compile(
    r"attack_(print|mobile|highdef)_client(\d{3})_session01_[a-z]+_(photo|video)"
    r"_(controlled|adverse)"
)


def _has(root: Path, pattern: str) -> bool:
    return any(any(root.glob(f"{folder}/{pattern}")) for folder in _FOLDERS.values())


def recognises(root: Path) -> bool:
    """An attack on a screen, named in Idiap's way."""
    return _has(root, "attack/*/attack_[mh]*_client*_session01_*.mov")


def recognises_print(root: Path) -> bool:
    """Idiap's names, where `recognises` has found no screen."""
    return _has(root, "real/client*_session01_webcam_*.mov")


def read(root: Path, protocol: str, name: str = "replay-attack") -> Dataset:
    """Every protocol has all the live videos. Enrolment videos are left out."""
    protocol = protocol or "grandtest"
    samples = []
    for split, folder in _FOLDERS.items():
        real = media_under(root / folder / "real")
        samples += [_live(file, split) for file in real if "_enroll_" not in file.name]
        attacks = [_attack(file, split) for file in media_under(root / folder / "attack")]
        samples += [a for a in attacks if protocol in ("grandtest", *a.columns.values())]
    official = {s: (4 * n, _ATTACKS_PER_CLIENT[protocol] * n) for s, n in _CLIENTS.items()}
    return Dataset(name, samples, count_notes(samples, official), root)


def read_print(root: Path, protocol: str) -> Dataset:
    """Read Print-Attack, or the same videos out of Replay-Attack."""
    return read(root, "print", "print-attack")


def _live(file: Path, split: Split) -> Sample:
    if not (match := _LIVE.fullmatch(file.stem)):
        raise unexpected(file, "Replay-Attack")
    return Sample(file, "bona_fide", subject=match[1], split=split, columns={"light": match[2]})


def _attack(file: Path, split: Split) -> Sample:
    if not (match := _ATTACK.fullmatch(file.stem)):
        raise unexpected(file, "Replay-Attack")
    display, client, medium, light = match.groups()
    species = "print" if display == "print" else f"{display}-{medium}"
    columns = {"light": light, "support": file.parent.name, "display": display, "medium": medium}
    return Sample(file, "attack", species, client, split=split, columns=columns)
