"""report.html, metrics.json, the plots and the score files, written as one set."""

import base64
import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from facepad.evaluation.gallery import Mistake
from facepad.evaluation.plots import det_png, histogram_png
from facepad.evaluation.score_file import scores_as_csv
from facepad.evaluation.scores import Run
from facepad.evaluation.summary import Summary, summarise
from facepad.evaluation.wording import merged_notes, percent, percent_range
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
    galleries: Sequence[Sequence[Mistake]] = (),
) -> list[Summary]:
    """Replace the report in `folder`. One that shows faces is for its owner alone."""
    summaries = [summarise(run) for run in runs]
    datasets = list(dict.fromkeys(run.dataset for run in runs))
    dets = [det_png([run for run in runs if run.dataset == name]) for name in datasets]
    histograms = [histogram_png(run) for run in runs]
    page = _page(summaries, dict(zip(datasets, dets, strict=True)), histograms, galleries)
    figures = summaries[0] if len(runs) == 1 else {"results": summaries}
    contents = {
        "report.html": page.encode(errors="backslashreplace"),
        "metrics.json": json.dumps(figures, default=vars, indent=2).encode() + b"\n",
        **_numbered("det", ".png", dets),
        **_numbered("histogram", ".png", histograms),
    }
    if with_scores:
        contents |= _score_files("scores", runs, dev=False)
    if with_scores and any(run.dev for run in runs):
        contents |= _score_files("scores-dev", runs, dev=True)
    folder.write(contents, private=["report.html"] if any(galleries) else [])
    return summaries


def _numbered(stem: str, suffix: str, contents: Sequence[bytes]) -> dict[str, bytes]:
    if len(contents) == 1:
        return {stem + suffix: contents[0]}
    return {f"{stem}-{number}{suffix}": content for number, content in enumerate(contents, 1)}


def _score_files(stem: str, runs: Sequence[Run], dev: bool) -> dict[str, bytes]:
    """bob.pad takes a file for one system, so several runs also get one each."""
    each = [scores_as_csv([run], dev) for run in runs] if len(runs) > 1 else []
    return {f"{stem}.csv": scores_as_csv(runs, dev), **_numbered(stem, ".csv", each)}


def _page(
    summaries: Sequence[Summary],
    dets: dict[str, bytes],
    histograms: Sequence[bytes],
    galleries: Sequence[Sequence[Mistake]],
) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        percent=percent,
        percent_range=percent_range,
        count=lambda number: f"{number:,}",
        base64=lambda data: base64.b64encode(data).decode(),
    )
    source = files(__package__).joinpath("report.html.jinja").read_text(encoding="utf-8")
    return environment.from_string(source).render(
        summaries=summaries,
        systems=list(dict.fromkeys(summary.system for summary in summaries)),
        dets=dets,
        histograms=histograms,
        galleries=galleries,
        notes_of=merged_notes,
    )
