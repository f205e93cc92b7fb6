"""`facepad evaluate`."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from facepad.cli.common import (
    Device,
    DeviceOption,
    Faces,
    FacesOption,
    ForceOption,
    LocatorOption,
    SchedulerOption,
    ThreadsOption,
    printable,
    track,
)
from facepad.cli.data_options import (
    LayoutOption,
    PerFrameOption,
    ProtocolOption,
    TargetApcerOption,
    TargetBpcerOption,
    TargetEerOption,
    chosen_target,
    print_notes,
)
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.evaluation import Summary


class Split(StrEnum):
    train = "train"
    dev = "dev"
    test = "test"


def evaluate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    data: Annotated[list[Path] | None, typer.Argument(help="Folders or CSV manifests.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="default, fast, or a model file. Repeat to compare.")
    ] = None,
    scores: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Judge a score file instead. Repeat to compare."),
    ] = None,
    dev_scores: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Fixes the threshold for --scores.")
    ] = None,
    threshold: Annotated[float | None, typer.Option(help="Accept scores from this one up.")] = None,
    target_apcer: TargetApcerOption = None,
    target_bpcer: TargetBpcerOption = None,
    target_eer: TargetEerOption = False,
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    split: Annotated[Split, typer.Option(help="The split to report on.")] = Split.test,
    faces: FacesOption = Faces.all,
    per_frame: PerFrameOption = False,
    gallery: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Embed the faces of each class's N worst errors."),
    ] = 0,
    locator: LocatorOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = Device.auto,
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
) -> None:
    """Measure error rates, and write scores.csv, metrics.json and report.html.

    The threshold is each model's own, unless one is given or fixed on the dev split.
    """
    target = chosen_target(target_apcer, target_bpcer, target_eer)
    if threshold is not None and (target or not math.isfinite(threshold)):
        raise InputError("--threshold takes a finite number, and cannot go with a target")
    rule = target or threshold
    if bool(data) == bool(scores) or (dev_scores and not scores):
        raise InputError("name either DATA or --scores FILE; --dev-scores goes with --scores")
    for_data = model, layout, protocol, per_frame, gallery, locator, scheduler
    if scores and (any(for_data) or split != Split.test or faces != Faces.all):
        raise InputError("--scores takes only --dev-scores, --threshold, a target, --out, --force")
    require("fit")

    from facepad.evaluation.report import prepare_folder, write_report

    if scores:
        from facepad.workflows.judge_scores import runs_of_score_files

        runs = runs_of_score_files(scores, dev_scores or [], rule)
        folder = prepare_folder(out, [*scores, *(dev_scores or [])], with_scores=False, force=force)
        summaries = write_report(runs, folder, with_scores=False)
    else:
        from facepad.datasets import read_dataset
        from facepad.model.loading import load
        from facepad.workflows import evaluate as workflow
        from facepad.workflows.scoring import Scoring

        paths, sources = list(dict.fromkeys(data or [])), list(dict.fromkeys(model or ["default"]))
        names = _distinct([Path(source).stem for source in sources], sources)
        models = {
            n: load(source, locator=locator, device=device.value)
            for n, source in zip(names, sources, strict=True)
        }
        read = [read_dataset(path, layout, protocol) for path in paths]
        names = _distinct([dataset.name for dataset in read], paths)
        datasets = [replace(dataset, name=n) for n, dataset in zip(names, read, strict=True)]
        files = (sample.path for dataset in datasets for sample in dataset.samples)
        folder = prepare_folder(out, [*paths, *map(Path, sources), *files], force=force)
        scoring = Scoring(faces.value, per_frame, threads, scheduler, track)
        runs = workflow.evaluate(models, datasets, rule, split.value, scoring)
        galleries = workflow.galleries(runs, datasets, gallery) if gallery else []
        summaries = write_report(runs, folder, galleries=galleries)
    _print(summaries)
    print(printable(f"Report: {out / 'report.html'}"))


def _distinct(names: list[str], paths: Sequence[str | Path]) -> list[str]:
    """Each short name, or the whole path where two share one."""
    return [n if names.count(n) == 1 else str(p) for n, p in zip(names, paths, strict=True)]


def _print(summaries: Sequence["Summary"]) -> None:
    from facepad.evaluation.wording import merged_notes, percent

    for dataset in dict.fromkeys(summary.dataset for summary in summaries):
        here = [summary for summary in summaries if summary.dataset == dataset]
        live, attacks = here[0].bona_fide, sum(here[0].attacks.values())
        print(printable(f"{dataset}: {live:,} bona fide and {attacks:,} attack presentations"))
        titles = "APCER", "BPCER", "ACER", "HTER", "EER", "AUC"
        print(*(f"{title:>7}" for title in titles), " THRESHOLD  SYSTEM")
        for s in here:
            rates = s.apcer_max, s.bpcer, s.acer, s.hter, s.eer, s.auc
            cells = (f"{percent(rate):>7}" for rate in rates)
            print(*cells, f"{s.threshold:>10.4g} ", printable(s.system))
        print_notes(merged_notes(here))
        print()
