"""Train `default` and `fast` on the corpus, or on all of it but one fold."""

from pathlib import Path

from benchmark import FOLDS
from cards import BACKBONES, CONSENT, UNCOVERED, UNSTATED_TERMS
from corpus import Entry, corpus_parser, permitted, read_corpus, read_sources
from cover import load_cover
from designs import designs
from encoders import make_banks, train_networks
from locator import load_locator
from store import read_store, write_store

from facepad.faces.quality import Gate
from facepad.methods.finetune.assembly import ENOUGH_PIXELS, thresholds
from facepad.model.card import Card
from facepad.model.pipeline import Model

VIEWS_OF_A_FOLD = 50_000


def sources_of(entries: list[Entry], fold: str) -> set[str]:
    """A fold's bank shows its own cameras, and the sources that are in no fold."""
    return {entry.source for entry in entries if entry.fold in (fold, "")}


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
    parser.add_argument("--without", choices=FOLDS, help="the fold to leave out")
    args = parser.parse_args()
    suffix = f"-without-{args.without}" if args.without else ""
    entries = permitted(read_corpus(args.lists, args.data))
    folds = [fold for fold in FOLDS if fold != args.without]
    locator, stored = load_locator(args.work), args.work / "store.pickle"

    trained = args.work / f"networks{suffix}.pickle"
    if not trained.exists():
        if not stored.exists():
            write_store(entries, locator, stored)
        store = read_store(stored)
        for fold in folds:
            make_banks(store.of(sources_of(entries, fold)), args.work / fold, VIEWS_OF_A_FOLD)
    networks = train_networks([args.work / fold for fold in folds], trained)

    # Grey attacks would pass far more often than the same ones in colour.
    gate = Gate(needs_colour=True, cover=load_cover(args.work))
    kept = [entry for entry in entries if entry.fold != args.without]
    for name, design in designs(**networks).items():
        about = card(name + suffix, args.lists, kept)
        model = Model(locator, *design, thresholds(), about, gate, ENOUGH_PIXELS)
        model.save(args.work / f"{name}{suffix}.facepad")


if __name__ == "__main__":
    main()
