"""The corpus lists, shared by the recipes."""

import argparse
import csv
import gzip
import json
from dataclasses import dataclass
from pathlib import Path

OPEN = ("open",)
TRAINABLE = ("open", "share_alike", "unstated")
"""The values of the `rights` column that a shipped weight may learn from."""


@dataclass(frozen=True)
class Entry:
    """One file. `faces` is model-labelled: rows of x, y, w, h and five landmarks."""

    path: Path
    source: str
    kind: str
    fold: str
    rights: str
    label: str
    species: str
    subject: str
    group: str
    faces: list[list[int]]


def corpus_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("lists", type=Path, help="the folder with sources.csv and files.csv.gz")
    parser.add_argument("data", type=Path, help="the folder that the corpus was built in")
    return parser


def read_sources(lists: Path) -> dict[str, dict[str, str]]:
    with (lists / "sources.csv").open(newline="") as text:
        return {row["source"]: row for row in csv.DictReader(text)}


def read_corpus(lists: Path, data: Path) -> list[Entry]:
    """Every labelled file. NUAA's test set is the fold `nuaa`."""
    sources = read_sources(lists)
    with gzip.open(lists / "files.csv.gz", "rt", newline="") as text:
        return [
            Entry(
                data / row["path"],
                row["source"],
                sources[row["source"]]["kind"],
                "nuaa" if row["split"] == "test" else sources[row["source"]]["fold"],
                sources[row["source"]]["rights"],
                row["label"],
                row["species"],
                row["subject"],
                row["group"],
                json.loads(row["faces"] or "[]"),
            )
            for row in csv.DictReader(text)
            if row["label"]
        ]


def permitted(entries: list[Entry], rights: tuple[str, ...] = TRAINABLE) -> list[Entry]:
    return [entry for entry in entries if entry.rights in rights]


def by_source_and_label(entries: list[Entry]) -> list[list[Entry]]:
    groups: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.source, entry.label), []).append(entry)
    return list(groups.values())
