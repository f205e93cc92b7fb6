"""Measure both models on the folds that they never saw, and write recipes/results.json."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from benchmark import FOLDS, Case, error_counts, read_benchmark, webcam_acer_interval, webcam_rates
from changes import DISGUISES, HARMLESS, Change, tight
from corpus import corpus_parser
from matplotlib.figure import Figure

import facepad
from facepad.cli.common import track
from facepad.media.pictures import read_picture
from facepad.metrics import error_rates
from facepad.model.loading import SHIPPED
from facepad.runtime.parallel import map_in_order

RESULTS = Path(__file__).with_name("results.json")
PLOT = Path(__file__).parents[1] / "docs" / "reliability.png"
Row = dict[str, Any]


def run_check(model: Path, cases: Sequence[Case], *options: str) -> list[Row]:
    """The lines of `facepad check`, which are kept beside the model."""
    output = model.with_suffix(".jsonl")
    command = [sys.executable, "-m", "facepad", "check", "--model", model, *options]
    paths = [case.entry.path for case in cases]
    done = subprocess.run([*command, "--output", output, "--force", *paths], check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"facepad check failed with {model}")
    return [json.loads(line) for line in output.read_text().splitlines()]


def accuracy(cases: list[Case], accepted: list[bool]) -> Row:
    counts = error_counts(cases, accepted)
    groups: dict[str, list[int]] = {}
    for case, passed in zip(cases, accepted, strict=True):
        if case.entry.kind == "studio":
            errors, files = groups.get(case.entry.group, (0, 0))
            groups[case.entry.group] = [errors + (not passed), files + 1]
    by_fold = {
        fold: webcam_rates(
            [case for case in cases if case.entry.fold == fold],
            [
                passed
                for case, passed in zip(cases, accepted, strict=True)
                if case.entry.fold == fold
            ],
        )
        for fold in FOLDS
    }
    return {
        "webcam": webcam_rates(cases, accepted),
        "webcam_acer_interval": webcam_acer_interval(counts),
        "webcam_by_fold": by_fold,
        "errors_and_files": counts,
        "studio_errors_and_files": groups,
    }


def by_strictness(models: dict[str, facepad.Model], cases: list[Case], rows: list[Row]) -> Row:
    def accepted(case: Case, row: Row, strictness: str) -> bool:
        model = models[case.entry.fold]
        if len(row["faces"]) > 1 or "timeline" in row:  # The score alone does not settle these.
            return bool(model.check(case.entry.path, strictness=strictness))
        return row["score"] is not None and row["score"] >= model.threshold_for(strictness)

    return {
        name: webcam_rates(cases, [accepted(*pair, name) for pair in zip(cases, rows, strict=True)])
        for name in models["A"].thresholds
    }


def robustness(models: dict[str, facepad.Model], cases: list[Case]) -> Row:
    """Verdicts on changed copies of the benchmark's pictures."""

    def verdicts(case: Case) -> dict[str, str]:
        image, (x, y, w, h) = read_picture(case.entry.path), case.entry.faces[0][:4]
        changes: dict[str, Change] = {"plain": lambda image, _: (image, None), "tight": tight}
        changes |= HARMLESS | ({} if case.live else DISGUISES)
        changed = {name: change(image, (x, y, x + w, y + h)) for name, change in changes.items()}
        check = models[case.entry.fold].check
        return {name: check(new, box_xyxy=box).verdict for name, (new, box) in changed.items()}

    stills = [case for case in cases if case.entry.faces]
    rows = list(track(map_in_order(verdicts, stills), "Changing pictures", len(stills)))
    attacks = [row for case, row in zip(stills, rows, strict=True) if not case.live]
    return {
        "pictures": len(stills),
        "webcam_acer": {
            name: webcam_rates(stills, [row[name] == "bona_fide" for row in rows])["ACER"]
            for name in ("plain", "tight")
        },
        "same_verdict": {n: float(np.mean([r[n] == r["plain"] for r in rows])) for n in HARMLESS},
        "attacks": len(attacks),
        "attacks_accepted": {
            name: sum(row[name] == "bona_fide" for row in attacks) for name in ("plain", *DISGUISES)
        },
    }


def reliability(cases: list[Case], rows: list[Row], axes: Any, name: str) -> float:
    """Plot the share of live files against the score, and return the expected calibration error.

    The two classes weigh the same, as they do in training.
    """
    pairs = [
        (r["score"], c.live) for c, r in zip(cases, rows, strict=True) if r["score"] is not None
    ]
    score, live = np.array(pairs).T
    weight = np.where(live, 0.5 / live.sum(), 0.5 / (1 - live).sum())
    bins = np.digitize(score, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
    mass = np.bincount(bins, weight)
    said, seen = (np.bincount(bins, weight * values) / mass for values in (score, live))
    error = float(np.nansum(mass * np.abs(said - seen)))
    axes.plot(said, seen, "o-", label=f"{name} (calibration error {error:.3f})")
    return error


def nuaa(model: Path, cases: list[Case]) -> Row:
    rows = run_check(model, cases, "--faces", "largest")
    accepted = np.array([row["verdict"] == "bona_fide" for row in rows], float)
    live = np.array([case.live for case in cases])
    rates = error_rates(accepted[live], accepted[~live], 0.5)
    return {"BPCER": rates.bpcer, "APCER": rates.apcer_max, "ACER": rates.acer}


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder that liveness.py filled")
    args = parser.parse_args()
    everything = read_benchmark(args.lists, args.data)
    folds = {fold: [c for c in everything if c.entry.fold == fold] for fold in (*FOLDS, "nuaa")}
    cases = [case for fold in FOLDS for case in folds[fold]]
    results = {"silent_face": accuracy(cases, [case.silent_face >= 0.5 for case in cases])}
    figure = Figure((5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey")
    for name in SHIPPED:
        files = {fold: args.work / f"{name}-without-{fold}.facepad" for fold in FOLDS}
        models = {fold: facepad.load(path) for fold, path in files.items()}
        rows = [row for fold in FOLDS for row in run_check(files[fold], folds[fold])]
        live = [row for case, row in zip(cases, rows, strict=True) if case.live]
        results[name] = accuracy(cases, [row["verdict"] == "bona_fide" for row in rows]) | {
            "live_undecided_and_files": [sum(r["verdict"] == "undecided" for r in live), len(live)],
            "strictness": by_strictness(models, cases, rows),
            "calibration_error": reliability(cases, rows, axes, name),
            "nuaa": nuaa(args.work / f"{name}.facepad", folds["nuaa"]),
        }
        if name == "default":
            results[name]["robustness"] = robustness(models, cases)
    axes.set(xlabel="Mean score", ylabel="Share that is live", title="Scores on unseen cameras")
    axes.legend()
    figure.savefig(PLOT, dpi=110)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
