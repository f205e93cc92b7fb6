"""Train `default` and `fast` on the corpus, or on all of it but one fold."""

import pickle
from dataclasses import replace
from pathlib import Path

import torch
from cards import BACKBONES, CONSENT, UNCOVERED, UNSTATED_TERMS
from corpus import Entry, corpus_parser, permitted, read_corpus, read_sources
from cover import load_cover
from designs import designs
from distilling import distil
from lessons import prepare_lessons
from locator import load_locator
from pools import scene_pools, texture_pools
from store import read_examples

from facepad.cli.common import track
from facepad.faces.quality import Gate
from facepad.methods.finetune.assembly import ENOUGH_PIXELS, thresholds
from facepad.methods.finetune.encoder import TEXTURE, Encoder, Settings
from facepad.methods.finetune.examples import FINELY, Example
from facepad.methods.finetune.fitting import exported, finetune
from facepad.methods.finetune.views import scene_view, texture_view
from facepad.model.card import Card
from facepad.model.pipeline import Model
from facepad.runtime.files import atomic_write
from facepad.training.devices import pick_device
from facepad.training.loop import Run

LARGE = Settings(steps=400)
SMALL = Settings(TEXTURE.backbone, 128, steps=900, rate=5e-4, frozen_stages=3)
TAUGHT_BATCHES, BASE_BATCHES = 180, 260
BASE_LARGE, BASE_SMALL = replace(LARGE, steps=380), replace(SMALL, steps=1800, rate=8e-4)


def train_base(examples: list[Example], work: Path) -> None:
    """A teacher and a student from the sources in no fold, which every run starts from."""
    run = Run(pick_device("auto"), 1, work / "checkpoints-base", track)
    pools = scene_pools(examples)
    large = finetune(pools, scene_view, BASE_LARGE, run, "teacher")
    _save(large, work / "base-large.pt")
    small = distil(prepare_lessons(large, pools, BASE_BATCHES, run), BASE_SMALL, run)
    _save(small, work / "base-small.pt")


def train(examples: list[Example], work: Path, run: Run) -> dict[str, Encoder]:
    texture = finetune(texture_pools(examples), texture_view, TEXTURE, run, "texture")
    pools = scene_pools(examples)
    large = finetune(pools, scene_view, LARGE, run, "teacher", work / "base-large.pt")
    lessons = prepare_lessons(large, pools, TAUGHT_BATCHES, run)
    small = distil(lessons, SMALL, run, work / "base-small.pt")
    return {"texture": texture, "large": large, "small": small}


def _save(encoder: Encoder, path: Path) -> None:
    with atomic_write(path) as file:
        torch.save(encoder.state_dict(), file)


def card(name: str, lists: Path, entries: list[Entry]) -> Card:
    used = {entry.source for entry in entries}
    rows = [row for source, row in read_sources(lists).items() if source in used]
    return Card(
        name,
        "finetune",
        tuple(f"{row['source']}: github.com/{row['repo']} ({row['terms']})" for row in rows),
        (UNSTATED_TERMS, CONSENT, BACKBONES),
        notes=(UNCOVERED,),
    )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder with the locator and cover networks")
    parser.add_argument("--without", choices=("A", "B", "C"), help="the fold to leave out")
    args = parser.parse_args()
    suffix = f"-without-{args.without}" if args.without else ""
    entries = permitted(read_corpus(args.lists, args.data))
    kept = [entry for entry in entries if entry.fold != args.without]
    locator = load_locator(args.work)

    trained = args.work / f"networks{suffix}.pickle"
    if not trained.exists():
        sources = {entry.source for entry in kept}
        examples = read_examples(entries, locator, FINELY, args.work / "examples.pickle")
        if not (args.work / "base-small.pt").exists():
            foldless = {entry.source for entry in entries if not entry.fold}
            train_base([example for example in examples if example.group in foldless], args.work)
        examples = [example for example in examples if example.group in sources]
        run = Run(pick_device("auto"), 0, args.work / f"checkpoints{suffix}", track)
        encoders, pools = train(examples, args.work, run), scene_pools(examples)
        networks = {name: exported(encoder, pools) for name, encoder in encoders.items()}
        with atomic_write(trained) as file:
            pickle.dump(networks, file)

    # Grey attacks would pass far more often than the same ones in colour.
    gate = Gate(needs_colour=True, cover=load_cover(args.work))
    for name, design in designs(**pickle.loads(trained.read_bytes())).items():
        about = card(name + suffix, args.lists, kept)
        model = Model(locator, *design, thresholds(), about, gate, ENOUGH_PIXELS)
        model.save(args.work / f"{name}{suffix}.facepad")


if __name__ == "__main__":
    main()
