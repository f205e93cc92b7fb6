"""CSV files as spreadsheets save them: the one reader behind manifests and score files."""

import csv
import io
import json
import re
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from facepad.datasets.names import plain
from facepad.runtime.errors import DataError

MAX_TABLE_BYTES = 1024**3
MAX_COLUMNS = 256
_HEADER_WITHIN_LINES = 50

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    """Trimmed cells by column. Known columns have their standard name, others their own."""

    path: Path
    columns: dict[str, list[str]]
    lines: Sequence[int]
    titles: dict[str, str]
    """What the file calls each column."""

    def text(self, name: str) -> list[str]:
        """One column's cells, all empty if the file has no such column."""
        return self.columns.get(name) or [""] * len(self.lines)

    def parsed(self, name: str, parse: Callable[[str], T | None], hint: str) -> list[T]:
        """One column through `parse`, which returns None for a cell that it does not know."""
        cells, values = self.text(name), {}
        for cell in dict.fromkeys(cells):
            if (value := parse(cell)) is None:
                title = self.titles.get(name, name).lower()
                problem = f"unknown {title} {cell[:80]!r}" if cell else f"the {title} is empty"
                raise self.error(cells.index(cell), f"{problem}; {hint}")
            values[cell] = value
        return [values[cell] for cell in cells]

    def error(self, row: int, problem: str) -> DataError:
        """An error that names the file and the line of `row`."""
        return DataError(f"{self.path}, line {self.lines[row]}: {problem}")


def read_table(
    path: Path, known: Mapping[str, Sequence[str]], required: Sequence[str], ranked: bool = False
) -> Table:
    """Read a CSV file. `known` maps each standard column name to the other names it may have.

    Two names for one column are an error. If they are `ranked`, the later is a further column.
    """
    standard = {plain(name): key for key, others in known.items() for name in (key, *others)}
    stream = _open(path)
    head = list(islice(stream, _HEADER_WITHIN_LINES))
    skipped, delimiter, header = _find_header(path, head, standard, required)
    names = _column_names(path, header, _preferred(standard, header) if ranked else standard)
    width, needed = len(names), max(names.index(name) for name in required) + 1

    cells: list[str] = []
    lines = array("q")
    first, plain_header = header[0], [plain(cell) for cell in header]
    body = chain(head[skipped:], stream)
    reader = csv.reader(body, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            if len(row) != width or not row[0] or row[0] == first:
                if not "".join(row).strip() or [plain(cell) for cell in row] == plain_header:
                    continue
                if len(row) < needed or "".join(row[width:]).strip():
                    raise DataError(
                        f"{path}, line {skipped + reader.line_num}: {len(row)} cells where the "
                        f"header has {width}: {delimiter.join(row)[:80]!r}"
                    )
                row = row[:width] + [""] * (width - len(row))
            cells += row
            lines.append(skipped + reader.line_num)
    except csv.Error as error:
        after = lines[-1] if lines else skipped
        raise DataError(f"{path}: check the quotation marks after line {after} ({error})") from None
    if not lines:
        raise DataError(f"{path} has a header and no rows")
    columns = {
        name: list(map(str.strip, cells[at::width])) for at, name in enumerate(names) if name
    }
    return Table(path, columns, lines, dict(zip(names, map(str.strip, header), strict=False)))


def _open(path: Path) -> io.TextIOWrapper:
    try:
        with path.open("rb") as file:
            too_big = path.stat().st_size > MAX_TABLE_BYTES
            data = b"" if too_big else file.read()
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    if too_big:
        raise DataError(f"{path} is larger than the limit of {MAX_TABLE_BYTES:,} bytes")
    encoding = json.detect_encoding(data)
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        raise DataError(f'{path} is not Unicode text; save it as "CSV UTF-8"') from None
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="")


def _find_header(
    path: Path, head: list[str], standard: Mapping[str, str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """Pass over any title lines. The delimiter is the one that shows the required columns."""
    missing = set(required)
    for delimiter in ",;\t|":
        reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            for cells in reader:
                absent = set(required) - {standard.get(plain(cell)) for cell in set(cells)}
                if not absent:
                    return reader.line_num, delimiter, cells
                missing = min(missing, absent, key=len)
    raise DataError(
        f"{path} has no column named {' or '.join(sorted(missing))}; "
        f"it must be a CSV file whose header row holds {' and '.join(required)}"
    )


def _preferred(standard: Mapping[str, str], header: list[str]) -> dict[str, str]:
    """Of the names in `header` that stand for one column, only the first in `standard`."""
    present, chosen = set(map(plain, header)), dict[str, str]()
    for name, key in standard.items():
        if name in present:
            chosen.setdefault(key, name)
    return {name: key for key, name in chosen.items()}


def _column_names(path: Path, header: list[str], standard: Mapping[str, str]) -> list[str]:
    names = [standard.get(plain(cell), re.sub(r"\s+", " ", cell).strip()) for cell in header]
    while not names[-1]:
        names.pop()
    if len(names) > MAX_COLUMNS:
        raise DataError(f"{path} has {len(names):,} columns, past the limit of {MAX_COLUMNS}")
    for at, name in enumerate(names):
        if name and name in names[:at]:
            twice = f"{header[names.index(name)].strip()!r} and {header[at].strip()!r}"
            raise DataError(f"{path} has two columns for {name}: {twice}")
    return names
