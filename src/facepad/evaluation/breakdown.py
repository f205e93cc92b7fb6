"""Errors by subject, source and any other column."""

from dataclasses import dataclass

import numpy as np

from facepad.datasets.names import codes
from facepad.evaluation.scores import (
    CLIP,
    FRAME,
    KEY,
    REASON,
    SPECIES,
    SUBJECT,
    THRESHOLD,
    VIDEO,
    Scores,
)

MAX_GROUPS = 100
_NOT_PROPERTIES = {KEY, SPECIES, CLIP, VIDEO, FRAME, REASON, THRESHOLD}


@dataclass(frozen=True)
class Group:
    """The presentations that share one value. Attacks are pooled."""

    bona_fide: int
    rejected: int
    bpcer: float | None
    attacks: int
    accepted: int
    apcer: float | None


@dataclass(frozen=True)
class Breakdown:
    """Of `values` distinct values, `groups` has at most 100: those with the most errors."""

    values: int
    groups: dict[str, Group]


def breakdowns(scores: Scores, threshold: float) -> dict[str, Breakdown]:
    """One breakdown for each column that has more than one value, with subjects last."""
    accepted, live = scores.accepted(threshold), scores.is_live
    masks = live, live & ~accepted, ~live, ~live & accepted
    found = {}
    for column in sorted(scores.columns, key=lambda name: name == SUBJECT):
        if column in _NOT_PROPERTIES:
            continue
        code, names = codes(scores.columns[column])
        if len(names) < 2:
            continue
        counts = np.stack([np.bincount(code[mask], minlength=len(names)) for mask in masks], 1)
        worst = np.argsort(-counts[:, 1] - counts[:, 3], kind="stable")[:MAX_GROUPS]
        groups = {names[at]: _group(*counts[at].tolist()) for at in worst}
        title = "subject" if column == SUBJECT and "subject" not in scores.columns else column
        found[title] = Breakdown(len(names), dict(sorted(groups.items())))
    return found


def _group(live: int, rejected: int, attacks: int, accepted: int) -> Group:
    bpcer, apcer = rejected / live if live else None, accepted / attacks if attacks else None
    return Group(live, rejected, bpcer, attacks, accepted, apcer)
