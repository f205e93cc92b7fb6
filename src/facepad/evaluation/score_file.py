"""Score files in bob.pad's CSV format."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from facepad.datasets.names import (
    LABEL_HINT,
    PATH_COLUMNS,
    SPECIES_COLUMNS,
    SUBJECT_COLUMNS,
    label_of,
    one_spelling,
    plain,
)
from facepad.datasets.table import Table, read_table
from facepad.evaluation.scores import (
    CLIP,
    DATASET,
    FRAME,
    KEY,
    REASON,
    SOURCE,
    SPECIES,
    SPLIT,
    SUBJECT,
    SYSTEM,
    THRESHOLD,
    VIDEO,
    Run,
    Scores,
)
from facepad.runtime.arrays import Floats

_BOB = (SUBJECT, KEY, "is_bonafide", SPECIES, "score")
_OURS = (VIDEO, FRAME, SOURCE, CLIP, REASON, SYSTEM, DATASET, THRESHOLD, SPLIT)
_LAST = (SYSTEM, DATASET, THRESHOLD)
_ATTACK_SCORE = ("attack_score", "spoof_score")
_KNOWN: dict[str, tuple[str, ...]] = dict.fromkeys(_BOB + _OURS, ())
_KNOWN |= {SUBJECT: SUBJECT_COLUMNS, KEY: PATH_COLUMNS, SPECIES: SPECIES_COLUMNS}
_KNOWN |= {"is_bonafide": ("label",), "score": ("live_score", *_ATTACK_SCORE)}
_CASE_MATTERS = (KEY, VIDEO, FRAME, *_LAST)
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_NO_RESPONSE = {"", "na", "n/a", "#n/a", "none", "null"}
# A spreadsheet would run such a cell as a formula. Leading apostrophes keep escaping reversible.
_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def free_name(column: str) -> str:
    """A name for a data set's own column that no column of a score file has."""
    return f"data {column}" if plain(column) in map(plain, _KNOWN) else column


def scores_as_csv(runs: Sequence[Run], dev: bool = False) -> bytes:
    """The test scores of `runs`, or their dev scores, with bob.pad's five columns first."""
    chosen = [(run, scores) for run in runs if (scores := run.dev if dev else run.scores)]
    used = (name for _, s in chosen for name, cells in s.columns.items() if any(cells))
    names = list(dict.fromkeys([*_BOB, *(name for name in used if name not in _LAST), *_LAST]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_text, names))
    for run, scores in chosen:
        made = {
            "is_bonafide": scores.is_live.tolist(),
            "score": scores.score.tolist(),
            # bob.pad merges rows by this column, and loses those where it is empty.
            VIDEO: map(_as_text, scores.files),
            SYSTEM: repeat(_as_text(run.system)),
            DATASET: repeat(_as_text(run.dataset)),
            THRESHOLD: repeat(run.threshold),
        }
        columns = (made.get(name) or map(_as_text, scores.text(name)) for name in names)
        writer.writerows(zip(*columns, strict=False))
    return text.getvalue().encode(errors="backslashreplace")


def _as_text(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def _from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def read_scores(
    path: Path, higher_is_attack: bool | None = None, needs_labels: bool = True
) -> Scores:
    """Read every row. Only the score and its class are required.

    `higher_is_attack` is for a file that does not say which way its scores run.
    """
    required = ("is_bonafide" if needs_labels else KEY, "score")
    table = read_table(path, _KNOWN, required, ranked=True)
    columns = {
        _from_text(name): list(map(_from_text, cells)) if "'" in "".join(cells) else cells
        for name, cells in table.columns.items()
        if name not in ("is_bonafide", "score")
    }
    columns |= {n: one_spelling(cells) for n, cells in columns.items() if n not in _CASE_MATTERS}
    if THRESHOLD in columns:
        table.parsed(THRESHOLD, _number, "use a number")
    stated = _stated_direction(table)
    direction = higher_is_attack if stated is None else stated
    values, labelled = _scores(table), "is_bonafide" in table.columns
    is_live = _classes(table) if labelled else np.zeros(values.size, bool)
    score = -values if direction else values
    return Scores(is_live, score, columns, (), direction, labelled)


def _stated_direction(table: Table) -> bool | None:
    """Whether higher means attack, if the column's name says or facepad wrote the file."""
    if (title := plain(table.titles["score"])) != "score":
        return title in map(plain, _ATTACK_SCORE)
    titles = tuple(table.titles.values())
    return False if (titles[: len(_BOB)], titles[-len(_LAST) :]) == (_BOB, _LAST) else None


def _classes(table: Table) -> NDArray[np.bool_]:
    if plain(table.titles["is_bonafide"]) != "label":
        return np.array(table.parsed("is_bonafide", _truth, "use True or False"))
    hint = f"{LABEL_HINT}, or call the column is_bonafide if 1 or True means bona fide"
    return np.isin(table.parsed("is_bonafide", label_of, hint), "bona_fide")


def recorded_threshold(scores: Scores) -> float | None:
    """The threshold in the file's own column and on its scale, if all these rows agree."""
    cells = set(scores.text(THRESHOLD))
    value = _number(cells.pop()) if len(cells) == 1 else None
    return None if value is None or math.isnan(value) else value


def _truth(cell: str) -> bool | None:
    label = label_of(cell)
    return label == "bona_fide" if label else _TRUTH.get(cell.lower())


def _scores(table: Table) -> Floats:
    cells = table.text("score")
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
        if not np.isinf(values).any():
            return values
    except ValueError:
        pass
    if commas := [row for row, cell in enumerate(cells) if "," in cell]:
        grouped = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells[row]) for row in commas)
        if grouped or any("." in cell for cell in cells):
            raise table.error(
                commas[0],
                f"the comma in the score {cells[commas[0]][:80]!r} may mark decimals or "
                "thousands; write all scores with a decimal point and no other mark",
            )
    return np.array(table.parsed("score", _number, "use a finite number, or NaN for no response"))


def _number(cell: str) -> float | None:
    """Also as spreadsheets show numbers: `0,97`, `97%` and with a typographic minus."""
    if cell.lower() in _NO_RESPONSE:
        return math.nan
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        value = float(text[:-1].rstrip() + "e-2" if text.endswith("%") else text)
    except ValueError:
        return None
    return None if math.isinf(value) else value
