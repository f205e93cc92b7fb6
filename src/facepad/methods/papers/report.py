"""A reproduction's tables, written as Markdown and JSON beside its DET curves."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch

import msgspec
import numpy as np
from numpy.typing import NDArray

from facepad.evaluation.plots import det_png
from facepad.evaluation.scores import Run, Scores
from facepad.methods.papers.frames import Frame
from facepad.runtime.arrays import Floats
from facepad.runtime.report_folder import ReportFolder

Cell = str | float | tuple[float, ...] | None
MARKDOWN, JSON = "report.md", "report.json"


def is_report_file(name: str) -> bool:
    """Whether any paper's report could hold a file of this name."""
    return name.lower() in (MARKDOWN, JSON) or fnmatch(name.lower(), "det-*.png")


@dataclass(frozen=True)
class Table:
    """Every row has the same columns. A column with nothing in it is not shown."""

    title: str
    caption: str
    rows: Sequence[Mapping[str, Cell]]

    def markdown(self) -> str:
        names = [name for name in self.rows[0] if any(r[name] is not None for r in self.rows)]
        cells = [names, ["---"] * len(names), *([_show(r[n]) for n in names] for r in self.rows)]
        body = "\n".join(f"| {' | '.join(line)} |" for line in cells)
        return f"## {self.title}\n\n{_show(self.caption)}\n\n{body}"


@dataclass(frozen=True)
class Report:
    """`facts` say what ran. The first table is the summary."""

    title: str
    facts: Sequence[str]
    tables: Sequence[Table]
    plots: Mapping[str, bytes] = field(repr=False)

    def write(self, folder: ReportFolder) -> None:
        sections = [
            f"# {_show(self.title)}",
            "\n".join(f"- {_show(fact)}" for fact in self.facts),
            *(table.markdown() for table in self.tables),
            "## DET curves",
            *(f"![{name}]({name})" for name in self.plots),
        ]
        data = {"title": self.title, "facts": self.facts, "tables": self.tables}
        files = {
            **self.plots,
            JSON: msgspec.json.format(msgspec.json.encode(data)),
            MARKDOWN: ("\n\n".join(sections) + "\n").encode(errors="replace"),
        }
        folder.write(files)


def det_plot(title: str, curves: Mapping[str, tuple[Floats, NDArray[np.bool_]]]) -> bytes:
    """One curve for each system's margins and labels, with the attacks pooled."""
    return det_png(
        [Run(name, title, Scores(live, one), 0.0, "") for name, (one, live) in curves.items()]
    )


def with_missed(margins: Floats, frames: Sequence[Frame]) -> Floats:
    """Spread the margins of the frames with faces over all `frames`. NaN counts as rejected."""
    spread = np.full(len(frames), np.nan)
    spread[[frame.points is not None for frame in frames]] = margins
    return spread


def count_frames(name: str, frames: Iterable[Frame]) -> str:
    labels = [(frame.sample.label == "bona_fide", frame.points is None) for frame in frames]
    live = sum(is_live for is_live, _ in labels)
    missed = [is_live for is_live, is_missed in labels if is_missed]
    return (
        f"{name}: {live:,} live and {len(labels) - live:,} attack frames; no face was found in "
        f"{sum(missed):,} and {len(missed) - sum(missed):,} of them."
    )


def _show(cell: Cell) -> str:
    """Names from a data set stay text: none of their characters is read as Markdown or HTML."""
    if cell is None:
        return ""
    if isinstance(cell, str):
        line = "".join(char if char.isprintable() else " " for char in cell)
        return re.sub(r"[\\`*\[\]<>|&]", r"\\\g<0>", line)
    return " / ".join(f"{value:.3f}" for value in np.atleast_1d(cell))
