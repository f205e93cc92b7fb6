"""`facepad evaluate`."""

import math
from itertools import cycle, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from facepad.cli.common import (
    DeviceOption,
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
    distinct_names,
    print_notes,
    read_datasets,
)
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require

if TYPE_CHECKING:
    from facepad.evaluation.comparison import Section


def evaluate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")],
    data: Annotated[list[Path] | None, typer.Argument(help="Folders or CSV manifests.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(help="default, fast, or a model file. Repeat to compare.")
    ] = None,
    scores: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Any system's score file. Repeat to compare."),
    ] = None,
    dev_scores: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Fixes the threshold for --scores.")
    ] = None,
    higher_is_attack: Annotated[
        bool | None,
        typer.Option("--higher-is-attack/--higher-is-live", help="Which way score files run."),
    ] = None,
    threshold: Annotated[
        list[float] | None,
        typer.Option(help="Accept scores from this one up. With --scores, it is for those alone."),
    ] = None,
    target_apcer: TargetApcerOption = None,
    target_bpcer: TargetBpcerOption = None,
    target_eer: TargetEerOption = False,
    layout: LayoutOption = None,
    protocol: ProtocolOption = None,
    split: Annotated[
        Literal["train", "dev", "test"], typer.Option(help="The split to report on.")
    ] = "test",
    trained_on: Annotated[
        list[Path] | None,
        typer.Option(metavar="DATA", help="Note the files and subjects that this data shares."),
    ] = None,
    faces: FacesOption = "all",
    per_frame: PerFrameOption = False,
    gallery: Annotated[
        int,
        typer.Option(min=0, metavar="N", help="Embed the faces of each class's N worst errors."),
    ] = 0,
    locator: LocatorOption = None,
    threads: ThreadsOption = None,
    device: DeviceOption = "auto",
    scheduler: SchedulerOption = None,
    force: ForceOption = False,
) -> None:
    """Measure error rates, and write scores.csv, metrics.json and report.html.

    The threshold is each model's own, unless one is given or fixed on the dev split.
    """
    target = chosen_target(target_apcer, target_bpcer, target_eer)
    files, thresholds = scores or [], threshold or []
    if thresholds and (target or not all(map(math.isfinite, thresholds))):
        raise InputError("--threshold takes a finite number, and cannot go with a target")
    if len(thresholds) not in (0, 1, len(files)):
        raise InputError("give one --threshold, or one for each --scores in the same order")
    if dev_scores and len(dev_scores) != len(files):
        raise InputError("give one --dev-scores for each --scores, in the same order")
    if not files and (not data or higher_is_attack is not None):
        raise InputError("name DATA, --scores FILE or both; --higher-is-attack is for --scores")
    sources = list(dict.fromkeys(model or ([] if files else ["default"])))
    if not data and (model or layout or protocol or gallery or trained_on or split != "test"):
        raise InputError(
            "--model, --layout, --protocol, --split, --gallery and --trained-on need DATA"
        )
    if not sources and (per_frame or locator or scheduler or faces != "all"):
        raise InputError("--faces, --per-frame, --locator and --scheduler need a --model")
    require("fit")

    from facepad.evaluation.origin import Origin
    from facepad.evaluation.report import prepare_folder, write_report
    from facepad.workflows.judge_scores import ScoreFile, runs_of_score_files

    rules = cycle(thresholds or [target])
    score_files = [
        ScoreFile(path, dev, next(rules), higher_is_attack)
        for path, dev in zip_longest(files, dev_scores or [])
    ]
    inputs, origin = [*files, *(dev_scores or [])], Origin.of_this_command()
    if data:
        from facepad.model.loading import load
        from facepad.workflows import evaluate as workflow
        from facepad.workflows.exhibits import Gallery
        from facepad.workflows.scoring import Scoring

        names = distinct_names([Path(source).stem for source in sources], sources)
        models = {
            n: load(source, locator=locator, device=device)
            for n, source in zip(names, sources, strict=True)
        }
        datasets = read_datasets(data, layout, protocol)
        learnt = read_datasets(trained_on or [], None, None)
        inputs += [
            *data,
            *(trained_on or []),
            *map(Path, sources),
            *(s.path for d in datasets for s in d.samples),
        ]
        folder = prepare_folder(out, inputs, force=force)
        scoring = Scoring(faces, per_frame, threads, scheduler, track)
        rule = thresholds[0] if thresholds and not files else target
        runs = workflow.evaluate(models, datasets, rule, split, scoring, score_files, learnt)
        shown = {workflow.name_of_split(dataset, split): dataset for dataset in datasets}
        mistakes_of = Gallery(gallery, models, shown, faces) if gallery else None
        sections = write_report(runs, folder, mistakes_of=mistakes_of, origin=origin)
    else:
        runs = runs_of_score_files(score_files)
        folder = prepare_folder(out, inputs, with_scores=False, force=force)
        sections = write_report(runs, folder, with_scores=False, origin=origin)
    for section in sections:
        _print(section)
    print(printable(f"Report: {out / 'report.html'}"))


def _print(section: "Section") -> None:
    from facepad.evaluation.comparison import FIGURES
    from facepad.evaluation.wording import merged_notes, percent, points, points_range, tally

    here = section.summaries
    live, attacks = here[0].bona_fide, sum(here[0].attacks.values())
    print(printable(f"{section.dataset}: {live:,} bona fide and {attacks:,} attack presentations"))
    titles = "APCER", "BPCER", "ACER", "HTER", "EER", "AUC"
    print(*(f"{title:>7}" for title in titles), " THRESHOLD  SYSTEM")
    for s in here:
        cells = (f"{percent(getattr(s, name)):>7}" for name in FIGURES)
        print(*cells, f"{s.threshold:>10.4g} ", printable(s.system))
    for d in section.differences:
        gap = f"{points(d.figures['hter'])} points ({points_range(d.intervals.hter)})"
        print(printable(f"HTER of {d.system} less {d.baseline}: {gap}. {tally(d)}"))
    print_notes(merged_notes(here))
    print()
