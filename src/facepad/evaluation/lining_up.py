"""Score files on the same presentations, put in one order and described in one way."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facepad.datasets.names import codes, folded
from facepad.evaluation.file_names import FileNames
from facepad.evaluation.scores import CLIP, FRAME, KEY, SOURCE, SPECIES, SUBJECT, VIDEO, Scores
from facepad.runtime.errors import DataError

# These decide the worst species and the intervals, so systems compare only if they share them.
_SHARED = {SPECIES: "species", SUBJECT: "subjects", SOURCE: "sources", CLIP: "clips"}


def lined_up(each: Sequence[Scores], datasets: Sequence[str]) -> tuple[list[Scores], list[str]]:
    """Return the scores, and their data sets' names. One with no name takes that of its match."""
    scores, names = list(each), list(datasets)
    sets: list[list[int]] = []
    for at in sorted(range(len(scores)), key=lambda at: not names[at]):
        found = [
            (members, aligned)
            for members in sets
            if names[at] in ("", names[members[0]])
            and (aligned := _in_order_of(scores[members[0]], scores[at]))
        ]
        if len(found) == 1:
            ((members, scores[at]),) = found
            names[at] = names[members[0]]
            members.append(at)
        else:
            sets.append([at])
    for members in sets:
        for column in _SHARED:
            described = (scores[at].text(column) for at in sorted(members))
            if cells := next(filter(any, described), None):
                for at in members:
                    scores[at] = _described(scores[at], column, cells)
    return scores, names


def _in_order_of(first: Scores, other: Scores) -> Scores | None:
    """`other` with the rows and names of `first`, if it has the same presentations."""
    if first.score.size != other.score.size or first.is_live.sum() != other.is_live.sum():
        return None
    known, names = first.files, other.files
    if not (all(known) and all(names)):
        return None
    note = []
    if set(names) != set(known):
        index, distinct = FileNames(), list(dict.fromkeys(known))
        index.add(distinct)
        try:
            found = index.find(names)
        except DataError:
            return None
        written, names = names, [distinct[found[n]] if n in found else "" for n in names]
        note = [matched_by_ends(written[0], names[0])]
    rows = [list(zip(n, s.text(FRAME), strict=True)) for n, s in ((known, first), (names, other))]
    ours, theirs = np.split(codes(rows[0] + rows[1])[0], 2)
    order = np.empty_like(ours)
    order[np.argsort(ours, kind="stable")] = np.argsort(theirs, kind="stable")
    if not (np.array_equal(theirs[order], ours) and (other.is_live[order] == first.is_live).all()):
        return None
    other = other.take(order.tolist())
    columns = other.columns | {name: first.text(name) for name in (KEY, VIDEO)}
    return replace(other, columns=columns, notes=[*other.notes, *note])


def matched_by_ends(written: str, known: str) -> str:
    """The note that shows a reader what was taken for what."""
    return f"Its names were matched by their ends: {written} is taken for {known}."


def _described(scores: Scores, column: str, cells: list[str]) -> Scores:
    own, notes = scores.text(column), list(scores.notes)
    if own == cells:
        return scores
    if any(a and folded(a) != folded(b) for a, b in set(zip(own, cells, strict=True))):
        notes.append(f"Its {_SHARED[column]} were replaced by those of an earlier score file.")
    return replace(scores, columns=scores.columns | {column: cells}, notes=notes)
