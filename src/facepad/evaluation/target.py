"""Fixing a threshold on dev scores."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from facepad.datasets.names import some
from facepad.evaluation.scores import Run, Scores
from facepad.metrics import det_curve, enough_for
from facepad.runtime.errors import DataError


@dataclass(frozen=True)
class Target:
    """An APCER that no species may exceed, a BPCER not to exceed, or equal errors."""

    kind: Literal["apcer", "bpcer", "eer"] = "eer"
    rate: float = 0.0

    def __str__(self) -> str:
        if self.kind == "eer":
            return "equal error rates"
        return f"{self.kind.upper()} at most {self.rate * 100:g}%"

    def threshold(self, dev: Scores) -> float:
        """The threshold that meets the target on `dev` with the least of the other error."""
        curve = det_curve(dev.live, dev.attacks)
        for name, rows in (("bona fide", dev.is_live), ("attack", ~dev.is_live)):
            if np.isnan(dev.score[rows]).all():
                raise DataError(f"no {name} presentation got a score, so no threshold can be fixed")
        if self.kind == "eer":
            return curve.eer_threshold()
        at = curve.threshold_at_apcer if self.kind == "apcer" else curve.threshold_at_bpcer
        return at(self.rate)

    def run(self, system: str, dataset: str, test: Scores, dev: Scores, notes: list[str]) -> Run:
        """`test`, judged at the threshold that `dev` fixes."""
        origin = f"fixed on {dev.score.size:,} dev presentations for {self}"
        notes = [*notes, *self.notes(dev)]
        return Run(system, dataset, test, self.threshold(dev), origin, dev, notes)

    def notes(self, dev: Scores) -> list[str]:
        """The notes of `dev`, and a warning if it is too small to show that the target is met."""
        if shortfall := self.shortfall(dev):
            return [*dev.notes, f"Too few {shortfall}. Expect a higher rate on new data."]
        return list(dev.notes)

    def shortfall(self, dev: Scores) -> str | None:
        """What `dev` has too few of to show that the target is met, if anything."""
        classes = {"apcer": dev.attacks, "bpcer": {"bona fide": dev.live}}.get(self.kind, {})
        few = [f"{s.size:,} {n}" for n, s in classes.items() if not enough_for(self.rate, s.size)]
        if not few:
            return None
        needed = f"{np.ceil(3 / self.rate):,.0f} or more" if self.rate else "infinitely many"
        return f"dev presentations to support {self}: {some(few)}, where it takes {needed}"
