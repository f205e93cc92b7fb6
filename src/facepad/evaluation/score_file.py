"""Score files in bob.pad's CSV format."""

import csv
import io
import math
import re
from collections.abc import Sequence
from itertools import repeat
from pathlib import Path

import numpy as np

from facepad.datasets.names import label_of, one_spelling, plain
from facepad.datasets.table import Table, read_table
from facepad.evaluation.scores import (
    CLIP,
    FRAME,
    KEY,
    REASON,
    SOURCE,
    SPECIES,
    SUBJECT,
    VIDEO,
    Run,
    Scores,
)
from facepad.runtime.arrays import Floats

SYSTEM, DATASET, THRESHOLD, SPLIT = "system", "dataset", "threshold", "split"
_BOB = (SUBJECT, KEY, "is_bonafide", SPECIES, "score")
_OURS = (VIDEO, FRAME, SOURCE, CLIP, REASON, SYSTEM, DATASET, THRESHOLD, SPLIT)
_KNOWN: dict[str, tuple[str, ...]] = dict.fromkeys(_BOB + _OURS, ())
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
    names = list(dict.fromkeys([*_BOB, *used, SYSTEM, DATASET, THRESHOLD]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_text, names))
    for run, scores in chosen:
        made = {
            "is_bonafide": scores.is_live.tolist(),
            "score": scores.score.tolist(),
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


def read_scores(path: Path) -> Scores:
    """Read every row. Only `is_bonafide` and `score` are required."""
    table = read_table(path, _KNOWN, required=("is_bonafide", "score"))
    is_live = np.array(table.parsed("is_bonafide", _truth, "use True or False"))
    columns = {
        _from_text(name): list(map(_from_text, cells)) if "'" in "".join(cells) else cells
        for name, cells in table.columns.items()
        if name not in ("is_bonafide", "score")
    }
    if SPECIES in columns:
        columns[SPECIES] = one_spelling(columns[SPECIES])
    if THRESHOLD in columns:
        table.parsed(THRESHOLD, _number, "use a number")
    return Scores(is_live, _scores(table), columns)


def recorded_threshold(scores: Scores) -> float | None:
    """The threshold in the file's own column, if all of these rows give the same one."""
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
