"""Train `open`, whose every network descends from open sources and Apache-2.0 backbones alone."""

import json
from dataclasses import replace
from pathlib import Path

import cover
import locator_network
import numpy as np
from cards import BACKBONES, CONSENT, UNCOVERED
from corpus import OPEN, Entry, corpus_parser, permitted, read_corpus, read_sources
from designs import open_design
from locator import load_locator, training_scenes
from locator_scenes import Labelled, Scenes
from pools import open_pools
from rights import CREDITS, require_apache, require_open
from store import labelled_shot, read_examples

from facepad.cli.common import track
from facepad.faces.quality import Gate
from facepad.methods.finetune.assembly import ENOUGH_PIXELS, thresholds
from facepad.methods.finetune.encoder import Settings
from facepad.methods.finetune.examples import Keeping
from facepad.methods.finetune.fitting import exported, finetune
from facepad.methods.finetune.views import scene_view
from facepad.model.card import Card
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.runtime.files import atomic_write
from facepad.training.devices import pick_device
from facepad.training.loop import Run
from facepad.training.simulation.rooms import room

SETTINGS, LOCATOR_STEPS = Settings(steps=500), 4000
KEEPING = Keeping(largest_face=90, quality=88, subsampling="420")
REJECTED = 0.02
"""The share of the held-out live faces that the threshold turns away."""
HELD_OUT_EVERY = 7


def split(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Files to learn from, and people whom no network sees. Each of those is in one picture."""
    held_out = [e for e in entries if e.kind == "people" and len(e.faces) == 1][::HELD_OUT_EVERY]
    paths = {entry.path for entry in held_out}
    return [entry for entry in entries if entry.path not in paths], held_out


def claim(folder: Path, sources: list[str]) -> None:
    """A run resumes from the files in `folder`, so they must be from a run on these sources."""
    record = folder / "sources.json"
    if not folder.exists() or not any(folder.iterdir()):
        folder.mkdir(exist_ok=True)
        record.write_text(json.dumps(sources))
    if not record.exists() or json.loads(record.read_text()) != sources:
        raise DataError(f"{folder} holds files that may descend from other sources; empty it")


def with_rooms(scenes: Scenes) -> Scenes:
    """The open sources have few rooms, so drawn ones stand in."""
    rng = np.random.default_rng(0)
    rooms = [Labelled(room((240, 320), rng), np.empty((0, 7, 2))) for _ in scenes.empty]
    return replace(scenes, empty=[*scenes.empty, *rooms])


def train_locator(scenes: Scenes, folder: Path) -> None:
    run = Run(pick_device("auto"), 0, folder, track)
    [locator] = locator_network.train_locator([(with_rooms(scenes), LOCATOR_STEPS)], run)
    with atomic_write(folder / "locator.onnx") as file:
        file.write(locator.network.onnx)


def card(sources: list[str]) -> Card:
    return Card(
        "open",
        "finetune",
        tuple(f"{source}: {CREDITS[source]}" for source in sources),
        (
            "The weights of `open` are under Apache-2.0, which allows commercial use. "
            "Pass on the credits of their training data.",
            CONSENT,
            BACKBONES,
        ),
        notes=(
            "The face boxes that it learnt from are model-labelled, by YuNet.",
            "Every attack that it learnt from is simulated.",
            UNCOVERED,
        ),
    )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="gets open.facepad, and a folder `open` to resume")
    args = parser.parse_args()
    entries, held_out = split(permitted(read_corpus(args.lists, args.data), OPEN))
    known, used = read_sources(args.lists), sorted({e.source for e in entries + held_out})
    require_open(used, known, "the recipe")
    require_apache([SETTINGS.backbone, cover.SETTINGS.backbone, locator_network.BACKBONE])
    claim(folder := args.work / "open", used)

    if not (folder / "locator.onnx").exists():
        train_locator(training_scenes(entries), folder)
    locator, stored = load_locator(folder), folder / "examples.pickle"
    examples = read_examples([e for e in entries if e.kind != "objects"], locator, KEEPING, stored)
    require_open((example.group for example in examples), known, str(stored))
    if not (folder / "cover.onnx").exists():
        cover.train_cover(examples, folder)
    pools, run = open_pools(examples), Run(pick_device("auto"), 0, folder, track)
    scene = finetune(pools, scene_view, SETTINGS, run, "scene network")

    gate = Gate(needs_colour=True, cover=cover.load_cover(folder))
    live = [shot for shot in map(labelled_shot, held_out) if not gate(*shot)]
    design = open_design(exported(scene, pools), live, REJECTED)
    data = f"{len(live)} open live pictures that no network trained on"
    fixed = thresholds(0.5, data, f"{REJECTED:.0%} of them rejected")
    Model(locator, *design, fixed, card(used), gate, ENOUGH_PIXELS).save(args.work / "open.facepad")


if __name__ == "__main__":
    main()
