"""One system's scores on one set of presentations."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.names import codes
from facepad.datasets.sample import UNNAMED_SPECIES
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError

MAX_SPECIES = 200
MAX_RUNS = 100

KEY, SPECIES, SUBJECT, SOURCE = "test_label", "attack_type", "claimed_id", "source"
CLIP, VIDEO, FRAME, REASON = "clip", "video_key", "frame_id", "reason"
SYSTEM, DATASET, THRESHOLD, SPLIT = "system", "dataset", "threshold", "split"


@dataclass(frozen=True, eq=False)
class Scores:
    """One row a presentation. `score` is NaN where the system gave no response."""

    is_live: NDArray[np.bool_]
    score: Floats
    columns: dict[str, list[str]] = field(default_factory=dict)
    """Text columns, under their names in a score file."""
    notes: Sequence[str] = ()
    negated: bool | None = False
    """The system scores attacks higher, so `score` holds the negatives of its own numbers.
    None if nobody said, and higher is taken for bona fide."""
    labelled: bool = True
    """False until a data set gives `is_live`, for a score file that does not."""

    def text(self, name: str) -> list[str]:
        """One column's cells, all empty if there is no such column."""
        return self.columns.get(name) or [""] * self.score.size

    @property
    def files(self) -> list[str]:
        """The name of the picture or video that each row is from."""
        return [video or key for video, key in zip(self.text(VIDEO), self.text(KEY), strict=True)]

    def take(self, rows: Sequence[int]) -> Self:
        """Only `rows`, in their order."""
        at = np.asarray(rows, np.intp)
        if np.array_equal(at, np.arange(self.score.size)):
            return self
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, is_live=self.is_live[at], score=self.score[at], columns=columns)

    def threshold_from_own(self, value: float) -> float:
        """The system's own threshold, for `score`. Where attacks are higher, a tie is one."""
        return math.nextafter(-value, math.inf) if self.negated else value

    def own_threshold(self, threshold: float) -> float:
        """The reverse of `threshold_from_own`."""
        return 0.0 - math.nextafter(threshold, -math.inf) if self.negated else threshold

    @property
    def own_score(self) -> Floats:
        """The scores as the system gave them."""
        return -self.score if self.negated else self.score

    @cached_property
    def species_rows(self) -> dict[str, NDArray[np.intp]]:
        """The rows of each attack species, by name."""
        cells = self.text(SPECIES)
        rows = np.flatnonzero(~self.is_live)
        kind, names = codes([cells[row] or UNNAMED_SPECIES for row in rows.tolist()])
        if len(names) > MAX_SPECIES:
            raise DataError(f"there are {len(names):,} attack species; the limit is {MAX_SPECIES}")
        return {name: rows[kind == names.index(name)] for name in sorted(names)}

    @property
    def live(self) -> Floats:
        """The bona fide scores."""
        return self.score[self.is_live]

    @property
    def attacks(self) -> dict[str, Floats]:
        """The scores of each species."""
        return {name: self.score[rows] for name, rows in self.species_rows.items()}

    def accepted(self, threshold: float) -> NDArray[np.bool_]:
        """Which rows pass as bona fide."""
        return self.score >= threshold


@dataclass(frozen=True)
class Run:
    """A system's test scores on a data set, and the threshold that they are judged at."""

    system: str
    dataset: str
    scores: Scores
    threshold: float
    threshold_from: str
    """Completes "The threshold is ..."."""
    dev: Scores | None = None
    notes: Sequence[str] = ()
