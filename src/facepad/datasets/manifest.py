"""A CSV file with one row for each picture or video."""

import re
from pathlib import Path
from unicodedata import normalize

from facepad.datasets.names import (
    LABEL_HINT,
    PATH_COLUMNS,
    SPECIES_COLUMNS,
    SUBJECT_COLUMNS,
    label_of,
    one_spelling,
    some,
    split_of,
)
from facepad.datasets.sample import Dataset, Sample, Split
from facepad.datasets.table import Table, read_table
from facepad.runtime.arrays import Box

_CORNERS = {"left": ("x1", "xmin"), "top": ("y1", "ymin")}
_CORNERS |= {"right": ("x2", "xmax"), "bottom": ("y2", "ymax")}
_COLUMNS: dict[str, tuple[str, ...]] = {
    "path": PATH_COLUMNS,
    "label": (),
    "species": SPECIES_COLUMNS,
    "subject": SUBJECT_COLUMNS,
    "source": (),
    "split": (),
    "clip": (),
    "box": ("box_xyxy",),
    **_CORNERS,
}
_NUMBER = r"-?\d{1,9}(?:\.\d{1,20})?"


def recognises(path: Path) -> bool:
    """Any file is taken for a manifest."""
    return not path.is_dir()


def read(path: Path, protocol: str) -> Dataset:
    """Paths are absolute, or relative to the manifest's folder."""
    table = read_table(path, _COLUMNS, required=("path", "label"))
    labels = table.parsed("label", label_of, LABEL_HINT)
    splits: list[Split] = [""] * len(labels)
    if any(table.text("split")):
        splits = table.parsed("split", split_of, "give every row train, dev or test")
    species, subjects, sources, clips = (
        one_spelling(table.text(name)) for name in ("species", "subject", "source", "clip")
    )
    boxes = _boxes(table)
    further = {n: one_spelling(cells) for n, cells in table.columns.items() if n not in _COLUMNS}
    samples = [
        Sample(
            path=file,
            label=labels[row],
            species=species[row] if labels[row] == "attack" else "",
            subject=subjects[row],
            source=sources[row],
            split=splits[row],
            clip=clips[row],
            box_xyxy=boxes[row],
            columns={name: cells[row] for name, cells in further.items()},
        )
        for row, file in enumerate(_files(table))
    ]
    return Dataset(path.stem, samples, root=path.parent)


def _files(table: Table) -> list[Path]:
    cells = table.parsed("path", lambda cell: cell or None, "name a picture or a video")
    found = [_find(table.path.parent, cell) for cell in cells]
    if missing := [row for row, file in enumerate(found) if file is None]:
        raise table.error(
            missing[0],
            f"missing file {some(repr(cells[row][:200]) for row in missing)}; "
            f"paths are relative to {table.path.absolute().parent}",
        )
    return [file for file in found if file]


def _find(folder: Path, cell: str) -> Path | None:
    """The file, also where Windows wrote the separators or macOS the accents."""
    slashed = cell.replace("\\", "/")
    for name in (cell, slashed, normalize("NFKC", slashed), normalize("NFD", slashed)):
        try:
            if (folder / name).is_file():
                return folder / name
        except OSError:
            return None
    return None


def _boxes(table: Table) -> list[Box | None]:
    cells = table.text("box")
    if "box" not in table.columns:
        corners = zip(*(table.text(name) for name in _CORNERS), strict=True)
        cells = [" ".join(four).replace(",", ".").strip() for four in corners]
    boxes: list[Box | None] = []
    for row, cell in enumerate(cells):
        numbers = re.split(r"[\s,;]+", cell.strip("[]() "))
        if numbers == [""]:
            boxes.append(None)
            continue
        if len(numbers) == 4 and all(re.fullmatch(_NUMBER, number) for number in numbers):
            left, top, right, bottom = (round(float(number)) for number in numbers)
            if right - left > 1 and bottom - top > 1:
                boxes.append((left, top, right, bottom))
                continue
        raise table.error(
            row, f"the box {cell[:80]!r} is not left, top, right and bottom in pixels"
        )
    return boxes
