"""A corpus of a few generated pictures, in the layout that the recipes read."""

import csv
import gzip
import json
import sys
from importlib import import_module

import numpy as np
import pytest
from scripted import swaying, video
from tiny import write_backbone

# Source, kind, fold, rights, and the number of files of each label.
SOURCES = [
    ("webcam01", "webcam", "A", "unstated", {"bona_fide": 24, "attack": 24}),
    ("webcam02", "webcam", "B", "open", {"bona_fide": 2, "attack": 2}),
    ("webcam03", "webcam", "C", "share_alike", {"bona_fide": 2, "attack": 2}),
    ("phone01", "phone", "A", "test_only", {"bona_fide": 1, "attack": 1}),
    ("people01", "people", "", "open", {"bona_fide": 3}),
    ("objects02", "objects", "", "open", {"bona_fide": 2}),
    ("scenes01", "scenes", "", "unstated", {"bona_fide": 1, "attack": 1}),
    ("scenes10", "scenes", "", "unstated", {"bona_fide": 1, "attack": 1}),
]
FACE = np.array([(120, 66), (92, 112), (143, 101), (187, 104), (164, 126), (142, 143), (185, 146)])


def write_table(file, rows):
    with file:
        table = csv.DictWriter(file, rows[0])
        table.writeheader()
        table.writerows(rows)


@pytest.fixture(scope="session")
def corpus(portrait, blue_portrait, save_picture, tmp_path_factory):
    """The `lists` and `data` folders. Attacks are blue, as `toy_model` expects."""
    lists, data = (tmp_path_factory.mktemp(name) for name in ("lists", "data"))
    rng, pictures = np.random.default_rng(0), {"bona_fide": portrait, "attack": blue_portrait}
    sources, files = [], []

    def add(source, path, label, faces):
        species = "screen" if label == "attack" else ""
        row = {"source": source, "path": path, "label": label, "species": species}
        files.append(row | {"subject": "", "group": "", "split": "", "faces": json.dumps(faces)})

    for source, kind, fold, rights, counts in SOURCES:
        about = {"repo": f"generated/{source}", "commit": "", "terms": "none"}
        sources.append({"source": source, "kind": kind, "fold": fold, "rights": rights} | about)
        for label, count in counts.items():
            for take in range(count):
                shift, path = 4 * (take % 6) - 10, f"{source}/{label}-{take:02}.jpg"
                moved = FACE + np.array([(shift, 0), (0, 0), *[(shift, 0)] * 5])
                image, faces = np.roll(pictures[label], shift, 1), [moved.ravel().tolist()]
                if kind in ("objects", "scenes"):
                    image = rng.integers(0, 256, (8, 8, 3), np.uint8).repeat(40, 0).repeat(40, 1)
                    faces = []
                save_picture(image, data / path, quality=95)
                add(source, path, label, faces)
    for label, image in pictures.items():
        (data / f"webcam02/{label}.mp4").write_bytes(video(swaying(image, 15)))
        add("webcam02", f"webcam02/{label}.mp4", label, [])

    in_folds = {source["source"] for source in sources if source["fold"]}
    cases = [{"path": f["path"], "silent_face": 0.5} for f in files if f["source"] in in_folds]
    write_table((lists / "sources.csv").open("w", newline=""), sources)
    write_table(gzip.open(lists / "files.csv.gz", "wt", newline=""), files)  # noqa: SIM115
    write_table((lists / "benchmark.csv").open("w", newline=""), cases)
    return lists, data


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("backbone"))


@pytest.fixture
def run_recipe(monkeypatch, capsys):
    """Run a recipe's `main` in this process, so that a test can shorten it, and return its text."""

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        import_module(name).main()
        return capsys.readouterr().out

    return run
