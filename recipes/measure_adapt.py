"""Measure `adapt` with base models that never saw the camera.

Webcams: for each source with 100 or more files of each class, adapt on the first third and test on
the last, and on the attacks of the fold's other sources. NUAA: adapt on the training split and test
on the test split. Every part is thinned evenly. Any verdict but bona_fide is a rejection.
"""

import argparse
import dataclasses
import hashlib
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from benchmark import FOLDS, model_file
from corpus import Entry, by_source_and_label, corpus_parser, read_corpus
from networks import with_networks

import facepad
from facepad.datasets import Dataset, Sample, read_dataset
from facepad.faces.aligned import AlignedCrop
from facepad.faces.crops import WindowCrop
from facepad.faces.landmarks import DEBIAN_FILE, read_landmarker
from facepad.features.feature import Crop
from facepad.media.discovery import is_video
from facepad.methods.adapt.method import TEXTURE_CROP, Adaptation, adapt
from facepad.model.pipeline import FacePolicy
from facepad.runtime.arrays import evenly
from facepad.runtime.errors import DataError
from facepad.runtime.network import Network

CHOICES = (*FOLDS, "nuaa")
LEAST_FILES = 100
ADAPT_FILES, TEST_FILES, OTHER_FILES = 50, 80, 20
NUAA_ADAPT_FILES, NUAA_TEST_FILES = 100, 400
"""Files of each class, or attacks of each other source."""


class Remembering(Network):
    """Runs each crop once, since every adapted model shares its base's networks."""

    def __init__(self, onnx: bytes) -> None:
        super().__init__(onnx)
        self._outputs: dict[bytes, list[Any]] = {}

    def run(self, batch: Any) -> list[Any]:
        key = hashlib.sha256(batch.tobytes() + repr(batch.shape).encode()).digest()
        if key not in self._outputs:
            self._outputs[key] = super().run(batch)
        return self._outputs[key]


def load_base(path: Path) -> facepad.Model:
    remembering = cache(Remembering)
    return with_networks(facepad.load(path), lambda network: remembering(network.onnx))


def read_crop(text: str) -> Crop:
    kind, size = text.split(":")
    if kind == "aligned":
        return AlignedCrop(read_landmarker(DEBIAN_FILE), "landmarks", int(size))
    if kind != "window":
        raise ValueError(kind)
    return WindowCrop(1.0, int(size))


def error(
    model: facepad.Model, files: Sequence[Entry | Sample], faces: FacePolicy = "all"
) -> float:
    """The percentage of wrong verdicts."""
    results = model.check_many([file.path for file in files], faces=faces)
    wrong = [bool(r) != (f.label == "bona_fide") for r, f in zip(results, files, strict=True)]
    return 100 * float(np.mean(wrong))


def show(name: str, figures: Sequence[Sequence[float]], done: Adaptation | None) -> None:
    """The figures before and after are APCER, BPCER and, for a webcam, others' APCER."""
    rows = [[a, b, (a + b) / 2, *rest] for a, b, *rest in figures]
    cells = "".join(f"{old:8.2f} ->{new:6.2f}" for old, new in zip(*rows, strict=True))
    kept = f"  kept the base: {done.objection}" if done and done.objection else ""
    print(f"{name:10}{cells}{kept}", flush=True)


def measure_webcams(
    base: facepad.Model, fold: list[Entry], most: int, crop: Crop
) -> list[list[list[float]]]:
    """For each source, its figures before and after."""
    stills = by_source_and_label([entry for entry in fold if not is_video(entry.path)])
    groups = {(group[0].source, group[0].label): group for group in stills}
    attacks = {
        s: evenly(group, OTHER_FILES) for (s, label), group in groups.items() if label == "attack"
    }
    figures = []
    for source in attacks:
        classes = [groups.get((source, label), []) for label in ("attack", "bona_fide")]
        if classes[0][0].kind != "webcam" or min(map(len, classes)) < LEAST_FILES:
            continue
        first = [e for files in classes for e in evenly(files[: len(files) // 3], most)]
        samples = [Sample(e.path, e.label, e.species) for e in first]  # type: ignore[arg-type]
        try:
            done = adapt(base, Dataset(source, samples), source, crop=crop)
        except DataError as refusal:  # Its user is left with the base.
            print(refusal)
            done = None
        tests = [evenly(files[-(len(files) // 3) :], TEST_FILES) for files in classes]
        tests.append([e for other, files in attacks.items() if other != source for e in files])
        figures.append(
            [
                [error(model, files) for files in tests]
                for model in (base, done.model if done else base)
            ]
        )
        show(source, figures[-1], done)
    return figures


def measure_borrowing(
    base: facepad.Model, fold: list[Entry], most: int, pair: list[str], crop: Crop
) -> None:
    """For a camera with too few attacks: its live faces, and the attacks of another."""
    labels = dict(zip(("bona_fide", "attack"), pair, strict=True))
    borrowed = [
        dataclasses.replace(entry, source="+".join(pair), kind="webcam")
        for entry in fold
        if labels[entry.label] == entry.source
    ]
    others = [e for e in fold if e.label == "attack" and e.source not in pair]
    if borrowed:
        measure_webcams(base, borrowed + others, most, crop)


def measure_nuaa(base: facepad.Model, folder: Path, crop: Crop) -> None:
    """Only the largest face is judged, since bystanders appear."""
    nuaa = read_dataset(folder)
    train, test = (
        [
            evenly([s for s in nuaa.samples if (s.split, s.label) == (split, label)], most)
            for label in ("attack", "bona_fide")
        ]
        for split, most in (("train", NUAA_ADAPT_FILES), ("test", NUAA_TEST_FILES))
    )
    done = adapt(base, Dataset("nuaa", [*train[0], *train[1]]), "nuaa", crop=crop)
    figures = [[error(m, files, "largest") for files in test] for m in (base, done.model)]
    show("nuaa", figures, done)


def measure(
    bases: dict[str, facepad.Model], corpus: list[Entry], crop: Crop, args: argparse.Namespace
) -> None:
    print(
        f"{'%':10}" + "".join(f"{name:>17}" for name in ("APCER", "BPCER", "ACER", "others' APCER"))
    )
    figures = []
    for fold, base in bases.items():
        entries = [entry for entry in corpus if entry.fold == fold]
        if args.pair:
            measure_borrowing(base, entries, args.files, args.pair, crop)
        elif fold == "nuaa":
            measure_nuaa(base, args.data / "nuaa", crop)
        else:
            figures += measure_webcams(base, entries, args.files, crop)
    if figures:
        show(f"mean of {len(figures)}", np.mean(figures, axis=0).tolist(), None)
        rise = max(after[2] - before[2] for before, after in figures)
        print(f"Largest rise in the other sources' APCER: {rise:.2f} points")


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("models", type=Path, help="the folder with NAME-without-FOLD.facepad")
    parser.add_argument("--name", default="default")
    parser.add_argument("--fold", nargs="+", choices=CHOICES, default=CHOICES)
    parser.add_argument("--files", type=int, default=ADAPT_FILES, help="of each class, to adapt on")
    parser.add_argument("--pair", nargs=2, metavar=("LIVE", "ATTACKS"), help="two sources as one")
    parser.add_argument(
        "--crop",
        type=read_crop,
        nargs="+",
        default=[TEXTURE_CROP],
        help="MLBP's crops to measure in turn, such as window:128 or aligned:288",
    )
    args = parser.parse_args()
    paths = {fold: model_file(args.models, args.name, fold) for fold in args.fold}
    if missing := [str(path) for path in paths.values() if not path.is_file()]:
        parser.error(f"missing {', '.join(missing)}")
    cv2.setNumThreads(1)
    corpus = read_corpus(args.lists, args.data)

    bases = {fold: load_base(path) for fold, path in paths.items()}
    for crop in args.crop:
        print(f"MLBP of {type(crop).__name__}, {crop.size} pixels")
        measure(bases, corpus, crop, args)
    print(f"{time.process_time():.0f} s of CPU time")


if __name__ == "__main__":
    main()
