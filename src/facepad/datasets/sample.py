"""What every layout is read into."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from facepad.runtime.arrays import Box

Label = Literal["bona_fide", "attack"]
Split = Literal["train", "dev", "test", ""]

UNNAMED_SPECIES = "attack"


@dataclass(frozen=True, slots=True)
class Sample:
    """One picture or video. A field that the layout does not give is empty."""

    path: Path
    label: Label
    species: str = ""
    """The kind of attack; empty for bona fide."""
    subject: str = ""
    source: str = ""
    """The camera or collection."""
    split: Split = ""
    clip: str = ""
    """Shared by the frames of one recording, and unique within the data set."""
    box_xyxy: Box | None = None
    columns: dict[str, str] = field(default_factory=dict, hash=False)
    """Further properties to group errors by."""


@dataclass(frozen=True)
class Dataset:
    """Samples in a stable order, with `notes` that the user should be shown."""

    name: str
    samples: Sequence[Sample]
    notes: Sequence[str] = ()
    root: Path = Path()

    def split(self, name: Split) -> list[Sample]:
        """The samples of one split; "" gives those of a data set that has no splits."""
        return [sample for sample in self.samples if sample.split == name]

    def key(self, sample: Sample) -> str:
        """The name of a sample in messages and score files."""
        inside = sample.path.is_relative_to(self.root)
        return (sample.path.relative_to(self.root) if inside else sample.path).as_posix()
