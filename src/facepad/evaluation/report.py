"""report.html, metrics.json, the plots and the score files, written as one set."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from facepad.evaluation.comparison import FIGURES, Section, sections
from facepad.evaluation.gallery import Mistake
from facepad.evaluation.origin import Origin
from facepad.evaluation.plots import Palette, det_plot, histogram_plot
from facepad.evaluation.score_file import scores_as_csv
from facepad.evaluation.scores import Run
from facepad.evaluation.wording import (
    merged_notes,
    percent,
    percent_range,
    points,
    points_range,
    tally,
)
from facepad.runtime.report_folder import ReportFolder

_REPORT_FILE = re.compile(r"report\.html|metrics\.json|(det|histogram)(-\d+)?\.png", re.IGNORECASE)
_SCORE_FILE = re.compile(r"scores(-dev)?(-\d+)?\.csv", re.IGNORECASE)


def prepare_folder(
    out: Path, inputs: Sequence[Path], with_scores: bool = True, force: bool = False
) -> ReportFolder:
    """Before the long work, stop if the report cannot be written to `out` without a loss."""

    def may_write(name: str) -> bool:
        return bool(_REPORT_FILE.fullmatch(name) or (with_scores and _SCORE_FILE.fullmatch(name)))

    def also_stale(name: str) -> bool:  # Score files stay while the report is made from one.
        return bool(_SCORE_FILE.fullmatch(name)) and not any(
            path.resolve().parent == out.resolve() for path in inputs
        )

    folder = ReportFolder(out, may_write, force, also_stale)
    folder.prepare(inputs)
    return folder


def write_report(
    runs: Sequence[Run],
    folder: ReportFolder,
    with_scores: bool = True,
    mistakes_of: Callable[[Run], Sequence[Mistake]] | None = None,
    origin: Origin | None = None,
) -> list[Section]:
    """Replace the report in `folder`. One that shows faces is for its owner alone."""
    found, origin = sections(runs), origin or Origin.now()
    runs = [run for section in found for run in section.runs]
    palette = Palette(runs)
    dets = [det_plot(section.runs, palette) for section in found]
    histograms = [[histogram_plot(run, palette) for run in section.runs] for section in found]
    galleries = [[*map(mistakes_of, section.runs)] if mistakes_of else [] for section in found]
    page = _page(
        sections=found,
        systems=palette.systems,
        colours={name: palette.system(name)[0]["color"] for name in palette.systems},
        dets=dets,
        histograms=histograms,
        galleries=galleries,
        origin=origin,
    )
    contents = {
        "report.html": page.encode(errors="backslashreplace"),
        "metrics.json": json.dumps(_figures(found, origin), default=vars, indent=2).encode()
        + b"\n",
        **_numbered("det", ".png", [plot.png for plot in dets]),
        **_numbered("histogram", ".png", [plot.png for row in histograms for plot in row]),
    }
    if with_scores:
        contents |= _score_files("scores", runs, dev=False)
    if with_scores and any(run.dev for run in runs):
        contents |= _score_files("scores-dev", runs, dev=True)
    folder.write(contents, private=["report.html"] if any(map(any, galleries)) else [])
    return found


def _figures(found: Sequence[Section], origin: Origin) -> dict[str, object]:
    summaries = [summary for section in found for summary in section.summaries]
    if len(summaries) == 1:
        return {**vars(summaries[0]), "made": origin}
    differences = [one for section in found for one in section.differences]
    return {"results": summaries, "differences": differences, "made": origin}


def _numbered(stem: str, suffix: str, contents: Sequence[bytes]) -> dict[str, bytes]:
    if len(contents) == 1:
        return {stem + suffix: contents[0]}
    return {f"{stem}-{number}{suffix}": content for number, content in enumerate(contents, 1)}


def _score_files(stem: str, runs: Sequence[Run], dev: bool) -> dict[str, bytes]:
    """bob.pad takes a file for one system, so several runs also get one each."""
    each = [scores_as_csv([run], dev) for run in runs] if len(runs) > 1 else []
    return {f"{stem}.csv": scores_as_csv(runs, dev), **_numbered(stem, ".csv", each)}


def _page(**content: object) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        percent=percent,
        percent_range=percent_range,
        points=points,
        points_range=points_range,
        tally=tally,
        count=lambda number: f"{number:,}",
        base64=lambda data: base64.b64encode(data).decode(),
    )
    source = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(content, figures=FIGURES, notes_of=merged_notes)
