"""Train `default` and `fast` on the corpus, or on all of it but one fold."""

import math
from pathlib import Path

import numpy as np
from corpus import corpus_parser, read_corpus, read_sources
from msgspec.structs import replace
from pools import student_pools, teacher_pools

from facepad.classifiers.fusion import Cascade, Classifier, Lowest, WeightedSum
from facepad.classifiers.linear import Linear
from facepad.cli.common import track
from facepad.faces.locator import Locator
from facepad.faces.quality import Gate
from facepad.features.feature import Feature
from facepad.model.card import Card
from facepad.model.loading import SHIPPED_TERMS
from facepad.runtime.network import Network
from facepad.training.devices import pick_device
from facepad.training.finetune.assembly import assemble
from facepad.training.finetune.distilling import distil
from facepad.training.finetune.encoder import Settings
from facepad.training.finetune.fitting import finetune, views_for
from facepad.training.finetune.lessons import prepare_lessons
from facepad.training.locator.network import LONG_SIDE, THRESHOLD
from facepad.training.loop import Run

LARGE = Settings()
SMALL = Settings("timm/mobilenetv3_large_100.ra_in1k", 128, steps=3600, rate=7e-4, frozen_stages=3)
GATE = Gate(needs_colour=True)
"""Grey attacks would pass nearly three times as often as the same ones in colour."""
TAUGHT_VIEWS = 18_700
CLOSE_SCALE = 1.6
"""The window of the small network's second look, which leaves out most of an unfamiliar room."""
UNSURE = {"fast": (-3.1, 3.1), "default": (-3.8, 3.8)}
"""The small network's margins between which a model looks again."""
PRIOR = math.log(0.57 / 0.43)
"""The simulated pools make 57% of the teacher's views attacks; this restores even odds."""
STUDENT_PRIOR = 0.3
"""The small network leans toward attack on cameras that it has not seen."""
GAIN = 1.25
"""Smoothed labels and blended crops leave the margins too timid by about this factor."""
NEEDED = {"fast": (2.5, 1.5), "default": (2.8, 1.5)}
"""What a second look's photo and face margins must reach: real artwork scores above simulated."""
STEEPNESS = 2.0
"""Multiplies what those margins have to spare, so that they seldom cap a live face's score."""
Design = tuple[dict[str, Feature], Classifier]


def log_odds(head: Linear, prior: float = 0.0) -> Linear:
    return replace(head, weights=GAIN * head.weights, bias=GAIN * (head.bias + prior))


def designs(
    small: Feature, small_heads: list[Linear], large: Feature, large_heads: list[Linear]
) -> dict[str, Design]:
    """A face must be live, a photo and a face, so its margin is the lowest of three."""
    wide = [log_odds(small_heads[0], STUDENT_PRIOR), *map(log_odds, small_heads[1:])]
    close = [replace(head, feature="close") for head in wide]
    teacher = [log_odds(large_heads[0], PRIOR), *map(log_odds, large_heads[1:])]
    with_teacher = [WeightedSum(pair, (0.4, 0.6)) for pair in zip(close, teacher, strict=True)]

    def cascade(name: str, live: Classifier, *others: Classifier) -> Cascade:
        spare = [
            WeightedSum((other,), (STEEPNESS,), -STEEPNESS * needed)
            for other, needed in zip(others, NEEDED[name], strict=True)
        ]
        return Cascade(Lowest(tuple(wide)), Lowest((live, *spare)), *UNSURE[name])

    both = {"close": replace(small, crop=replace(small.crop, scale=CLOSE_SCALE)), "small": small}
    return {
        "fast": (both, cascade("fast", WeightedSum((wide[0], close[0]), (0.5, 0.5)), *close[1:])),
        "default": (both | {"large": large}, cascade("default", *with_teacher)),
    }


def card(name: str, lists: Path, sources: set[str]) -> Card:
    rows = [row for source, row in read_sources(lists).items() if source in sources]
    return Card(
        name,
        "finetune",
        tuple(f"{row['source']}: github.com/{row['repo']} ({row['terms']})" for row in rows),
        (SHIPPED_TERMS, "The DINOv2 and MobileNetV3 backbones are under Apache-2.0."),
        notes=("Not covered: 3D masks, and injected or generated video.",),
    )


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder with locator.onnx, and for the models")
    parser.add_argument("--without", choices=("A", "B", "C", "nuaa"), help="what to leave out")
    parser.add_argument("--large-only", action="store_true", help="skip the small network")
    args = parser.parse_args()
    suffix = f"-without-{args.without}" if args.without else ""
    entries = [
        entry
        for entry in read_corpus(args.lists, args.data)
        if entry.fold != "nuaa" and args.without not in (entry.fold, entry.source)
    ]
    locator = Locator(Network((args.work / "locator.onnx").read_bytes()), LONG_SIDE, THRESHOLD)
    run = Run(pick_device("auto"), 0, args.work / f"checkpoints{suffix}", track)

    def save(name: str, features: dict[str, Feature], classifier: Classifier) -> None:
        about = card(name + suffix, args.lists, {entry.source for entry in entries})
        model = assemble(locator, features, classifier, about)
        replace(model, gate=GATE).save(args.work / f"{name}{suffix}.facepad")

    pools = teacher_pools(entries, locator)
    teacher = finetune(pools, LARGE, run)
    examples = views_for(pools, LARGE)(np.random.default_rng(0))[0]
    if args.large_only:
        large, heads = teacher.parts("large", examples)
        save("default", {"large": large}, log_odds(heads[0], PRIOR))
        return
    lessons = prepare_lessons(teacher, student_pools(entries, locator, pools), TAUGHT_VIEWS, run)
    teacher.head = lessons.heads
    student = distil(lessons, SMALL, run)
    small = student.parts("small", views_for(pools, SMALL)(np.random.default_rng(0))[0])
    for name, design in designs(*small, *teacher.parts("large", examples)).items():
        save(name, *design)


if __name__ == "__main__":
    main()
