"""The words that people use for classes and splits, and helpers for columns of names."""

import re
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.sample import Label, Split

T = TypeVar("T", bound=Hashable)

_LIVE = ("bonafide", "real", "live", "genuine")
_ATTACK = ("attack", "attacks", "fake", "spoof")
_LABELS: dict[str, Label] = dict.fromkeys(_LIVE, "bona_fide")
_LABELS.update(dict.fromkeys(_ATTACK, "attack"))
_SPLITS: dict[str, Split] = dict.fromkeys(("train", "training"), "train")
_SPLITS.update(dict.fromkeys(("dev", "devel", "development", "val", "valid", "validation"), "dev"))
_SPLITS.update(dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"))

PATH_COLUMNS = ("path", "file", "filename", "filepath", "image_path")
SPECIES_COLUMNS = ("species", "attack_type")
SUBJECT_COLUMNS = ("subject", "subject_id")
"""What manifests and score files may call these columns."""

LABEL_HINT = "use bona_fide (or real, live, genuine) and attack (or fake, spoof)"


def plain(word: str) -> str:
    """`word` without case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_-]+", "", normalize("NFKC", word)).casefold()


def label_of(word: str) -> Label | None:
    """The class that `word` names, if any."""
    return _LABELS.get(plain(word))


def split_of(word: str) -> Split | None:
    """The split that `word` names, if any."""
    return _SPLITS.get(plain(word))


def folded(value: str) -> str:
    """`value` without differences of case, spacing and Unicode form."""
    return " ".join(normalize("NFKC", value).casefold().split())


def one_spelling(values: Sequence[str]) -> list[str]:
    """Give values that are the same once `folded` the first one's spelling."""
    first: dict[str, str] = {}
    spelling = {value: first.setdefault(folded(value), value) for value in dict.fromkeys(values)}
    return list(values) if len(first) == len(spelling) else [spelling[value] for value in values]


def codes(values: Sequence[T]) -> tuple[NDArray[np.intp], list[T]]:
    """Each value's place among the distinct values, and those in order of first appearance."""
    places = {value: place for place, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(places.__getitem__, values), np.intp, len(values)), list(places)


def some(names: Iterable[object], limit: int = 3) -> str:
    """The first few of `names` for a message, and how many more there are."""
    listed = [str(name) for name in names]
    more = f" and {len(listed) - limit:,} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + more
