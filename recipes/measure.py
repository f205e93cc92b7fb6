"""Measure the shipped models on the folds that they never saw, and write recipes/results.json."""

import json
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from benchmark import (
    FOLDS,
    Case,
    error_counts,
    model_file,
    of_kind,
    rates,
    read_benchmark,
    webcam_acer_interval,
    webcam_rates,
)
from changes import DISGUISES, ORDINARY, Change
from corpus import OPEN, corpus_parser
from matplotlib.figure import Figure
from store import labelled_shot

import facepad
from facepad.cli.common import track
from facepad.model.card import Strictness
from facepad.model.loading import SHIPPED
from facepad.runtime.arrays import evenly
from facepad.runtime.parallel import map_in_order

RESULTS = Path(__file__).with_name("results.json")
PLOT = Path(__file__).parents[1] / "docs" / "reliability.png"
LIVE_PICTURES, ATTACK_PICTURES = 150, 700
Row = dict[str, Any]


def run_check(model: Path, fold: str, cases: Sequence[Case]) -> list[Row]:
    """The lines of `facepad check`, which are kept beside the model for a later run."""
    output = model.with_suffix(f".{fold}.jsonl")
    if not output.exists() or output.stat().st_mtime < model.stat().st_mtime:
        options = ["--faces", "largest"] if fold == "nuaa" else []  # Bystanders appear there.
        command = [sys.executable, "-m", "facepad", "check", "--model", str(model), *options]
        paths = [str(case.entry.path) for case in cases]
        done = subprocess.run([*command, "--output", str(output), "--force", *paths], check=False)
        if done.returncode not in (0, 1):
            sys.exit(f"facepad check failed with {model}")
    return [json.loads(line) for line in output.read_text().splitlines()]


def accuracy(cases: list[Case], accepted: list[bool]) -> Row:
    counts = error_counts(cases, accepted)
    folds = {case.entry.source: case.entry.fold for case in cases}
    return {
        **{kind: rates(counts, of_kind(counts, kind)) for kind in ("webcam", "door", "nuaa")},
        "webcam_acer_interval": webcam_acer_interval(counts),
        "webcam_by_fold": {
            fold: rates(counts, [source for source in of_kind(counts) if folds[source] == fold])
            for fold in FOLDS
        },
        "webcam_in_b_and_c": rates(counts, [s for s in of_kind(counts) if folds[s] != "A"]),
        "errors_and_files": {name: "{} of {}".format(*row) for name, row in counts.items()},
    }


def undecided(cases: list[Case], rows: list[Row]) -> Row:
    """Live files that were not judged, by source and first reason."""
    pairs = zip(cases, rows, strict=True)
    found = (f"{c.entry.source} {r['reasons'][0]}" for c, r in pairs if c.live and r["reasons"])
    return dict(sorted(Counter(found).items()))


def by_strictness(models: dict[str, facepad.Model], cases: list[Case], rows: list[Row]) -> Row:
    def accepted(case: Case, row: Row, strictness: Strictness) -> bool:
        model = models[case.entry.fold]
        if len(row["faces"]) > 1 or "timeline" in row:  # The score alone does not settle these.
            return bool(model.check(case.entry.path, strictness=strictness))
        return row["score"] is not None and row["score"] >= model.threshold_for(strictness)

    pairs = [pair for pair in zip(cases, rows, strict=True) if pair[0].entry.kind == "webcam"]
    return {
        name: webcam_rates([case for case, _ in pairs], [accepted(*pair, name) for pair in pairs])
        for name in models["A"].thresholds
    }


def robustness(models: dict[str, facepad.Model], cases: list[Case]) -> Row:
    """How many pictures pass once changed. They are thinned evenly."""

    def passes(changes: dict[str, Change], case: Case) -> dict[str, bool]:
        image, face = labelled_shot(case.entry)
        check = models[case.entry.fold].check
        changed = {name: change(image, face.box_xyxy) for name, change in changes.items()}
        return {name: bool(check(new, box_xyxy=box)) for name, (new, box) in changed.items()}

    result = {}
    stills = [case for case in cases if case.entry.faces]
    for name, chosen, changes in (
        ("live", evenly([case for case in stills if case.live], LIVE_PICTURES), ORDINARY),
        ("attacks", evenly([c for c in stills if not c.live], ATTACK_PICTURES), DISGUISES),
    ):
        rows = list(track(map_in_order(partial(passes, changes), chosen), name, len(chosen)))
        result[name] = {"pictures": len(rows)} | {n: sum(row[n] for row in rows) for n in changes}
    return result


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


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder with the trained models")
    parser.add_argument("--only-open", action="store_true", help="keep the others' results")
    args = parser.parse_args()
    everything = read_benchmark(args.lists, args.data)
    peer = [case.silent_face >= 0.5 for case in everything]
    results = json.loads(RESULTS.read_text()) if args.only_open else {}
    results["silent_face"] = accuracy(everything, peer)
    figure = Figure((5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], "--", color="grey")
    for name in ["open"] if args.only_open else SHIPPED:
        new = [case for case in everything if name != "open" or case.entry.rights not in OPEN]
        folds = {f: [c for c in new if c.entry.fold == f] for f in (*FOLDS, "test", "nuaa")}
        cases = [case for fold in folds.values() for case in fold]
        unseen = [case for fold in FOLDS for case in folds[fold]]
        files = {fold: model_file(args.work, name, fold) for fold in folds}
        models = {fold: facepad.load(files[fold]) for fold in FOLDS}
        rows = [row for f, part in folds.items() if part for row in run_check(files[f], f, part)]
        results[name] = accuracy(cases, [row["verdict"] == "bona_fide" for row in rows]) | {
            "live_undecided": undecided(cases, rows),
            "strictness": by_strictness(models, unseen, rows[: len(unseen)]),
        }
        if name != "open":  # Its score is set by a share of live faces, and is not a chance.
            results[name] |= {
                "calibration_error": reliability(unseen, rows[: len(unseen)], axes, name),
                "changed_pictures_that_pass": robustness(models, unseen),
            }
    if not args.only_open:
        axes.set(xlabel="Mean score", ylabel="Share that is live", title="Scores on unseen cameras")
        axes.legend()
        figure.savefig(PLOT, dpi=110)
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
