"""CelebA-Spoof: pictures of 10,177 people, labelled in JSON files."""

from pathlib import Path
from typing import Annotated

import msgspec

from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.tree import require_files
from facepad.runtime.errors import DataError

_METAS = {
    "intra": "intra_test",
    "1": "protocol1",
    **{f"2-{q}": f"protocol2/test_on_{q}_quality_device" for q in ("high", "middle", "low")},
}
PROTOCOLS = tuple(_METAS)
_SPECIES = ("photo", "poster", "a4", "face-mask", "upper-body-mask", "region-mask")
_SPECIES_BY_CODE = dict(enumerate((*_SPECIES, "pc", "pad", "phone", "3d-mask"), 1))
_LIGHT = {1: "normal", 2: "strong", 3: "back", 4: "dark"}
_ENVIRONMENT = {1: "indoor", 2: "outdoor"}
_SPLITS: tuple[Split, ...] = ("train", "test")
_Labels = dict[str, Annotated[tuple[int, ...], msgspec.Meta(min_length=44, max_length=44)]]


def recognises(root: Path) -> bool:
    """The picture and label folders."""
    return (root / "Data").is_dir() and (root / "metas").is_dir()


def read(root: Path, protocol: str) -> Dataset:
    """Read the label files of one protocol."""
    samples = []
    for split in _SPLITS:
        path = root / "metas" / _METAS[protocol or "intra"] / f"{split}_label.json"
        try:
            labels = msgspec.json.decode(path.read_bytes(), type=_Labels)
        except (OSError, ValueError) as error:
            raise DataError(f"cannot read {path}: {error}") from None
        samples += [_sample(root / name, codes, split) for name, codes in labels.items()]
    require_files(samples)
    note = "The live pictures come from the web, not from the cameras that shot the attacks."
    return Dataset("celeba-spoof", samples, [note], root)


def _sample(file: Path, codes: tuple[int, ...], split: Split) -> Sample:
    kind, light, environment, spoof = codes[40:]
    subject = file.parent.parent.name
    if spoof == 0:
        return Sample(file, "bona_fide", subject=subject, split=split)
    if spoof != 1:
        raise DataError(f"{file}: unknown label {spoof}; CelebA-Spoof uses 0 and 1")
    columns = {"light": _LIGHT.get(light, ""), "environment": _ENVIRONMENT.get(environment, "")}
    species = _SPECIES_BY_CODE.get(kind, "")
    return Sample(file, "attack", species, subject, split=split, columns=columns)
