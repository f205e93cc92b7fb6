"""`facepad cross-test`."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

import typer

from facepad.cli.common import (
    FacesOption,
    ForceOption,
    SchedulerOption,
    ThreadsOption,
    printable,
    track,
)
from facepad.cli.data_options import (
    PerFrameOption,
    TargetApcerOption,
    TargetBpcerOption,
    chosen_target,
    print_notes,
    read_datasets,
)
from facepad.cli.train import OPTIONS, Name
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.datasets import Dataset
    from facepad.evaluation import Summary
    from facepad.model.pipeline import Model

_NAME_OR_PATH = ("model", "locator", "backbone")


@OPTIONS.added_to
def cross_test(
    data: Annotated[list[Path], typer.Argument(help="Two or more folders or CSV manifests.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report and models go.")],
    method: Annotated[Name, typer.Option(help="What to train.")],
    target_apcer: TargetApcerOption = None,
    target_bpcer: TargetBpcerOption = None,
    faces: FacesOption = "all",
    per_frame: PerFrameOption = False,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
    **options: Any,
) -> None:
    """Train on all data sets but one, and test on that one, for each in turn.

    The threshold is fixed without the one left out. Run it again to resume.
    """
    target = chosen_target(target_apcer, target_bpcer, False)
    given = {name: _absolute(name, value) for name, value in OPTIONS.given(method, options).items()}
    settings = OPTIONS.methods[method].Settings(**given, name=str(method))
    require("fit")

    from facepad.evaluation.origin import Origin
    from facepad.evaluation.report import prepare_folder, write_report
    from facepad.model.archive import model_digest
    from facepad.model.loading import load
    from facepad.workflows import cross_test as workflow
    from facepad.workflows.scoring import Scoring

    datasets = read_datasets(data, None, None)
    folder = prepare_folder(
        out, [*data, *(s.path for d in datasets for s in d.samples)], force=force
    )
    if not scheduler:
        settings = replace(settings, scratch=out, track=track)
    recipe = sorted(item for item in given.items() if item[0] not in ("checkpoints", "device"))
    base = model_digest(load(settings.model or "default"))
    fit = partial(_fit, str(method), settings)
    trainer = workflow.Trainer(str(method), fit, repr((recipe, base)), settings.device)
    scoring = Scoring(faces, per_frame, threads, scheduler, track)
    runs = workflow.cross_test(trainer, datasets, out / "turns", target, scoring)
    sections = write_report(runs, folder, origin=Origin.of_this_command())
    _print([section.summaries[0] for section in sections])
    print(printable(f"Report: {out / 'report.html'}"))


def _absolute(field: str, value: Any) -> Any:
    """Dask workers run in another folder. Some options take either a name or a path."""
    from facepad.model.loading import SHIPPED

    if field in _NAME_OR_PATH and value not in SHIPPED and Path(value).exists():
        return str(Path(value).absolute())
    return value.absolute() if isinstance(value, Path) else value


def _fit(method: str, settings: Any, data: "Dataset") -> "Model":
    if folder := getattr(settings, "checkpoints", None):
        turn = hashlib.sha256(ascii(data.name).encode()).hexdigest()[:8]
        settings = replace(settings, checkpoints=folder / turn)
    return OPTIONS.methods[method].fit(data, settings)


def _print(summaries: Sequence["Summary"]) -> None:
    from facepad.evaluation.wording import merged_notes, percent

    titles = "HTER", "AUC", "APCER", "BPCER", "EER"
    rows = [(s.dataset, (s.hter, s.auc, s.apcer_pooled, s.bpcer, s.eer)) for s in summaries]
    means = [fmean(column) for column in zip(*(rates for _, rates in rows), strict=True)]
    print(*(f"{title:>7}" for title in titles), " LEFT OUT")
    for name, rates in (*rows, ("(mean)", means)):
        print(*(f"{percent(rate):>7}" for rate in rates), "", printable(name))
    turns = [replace(summary, system=f"without {summary.dataset}") for summary in summaries]
    # How a data set was cut is said once, though it holds in several turns.
    cuts = tuple(f"{summary.dataset} has no dev split" for summary in summaries)
    print_notes(dict.fromkeys(n for one in turns for n in one.notes if n.startswith(cuts)))
    rest = [replace(one, notes=[n for n in one.notes if not n.startswith(cuts)]) for one in turns]
    print_notes(merged_notes(rest))
