"""Train the network that sees a hand or a mask before a face. Every cover is simulated."""

from pathlib import Path

import cv2
import numpy as np
from corpus import corpus_parser, permitted, read_corpus
from store import labelled_shot
from torch import nn

from facepad.cli.common import track
from facepad.faces.crops import WindowCrop
from facepad.faces.quality import Cover
from facepad.methods.finetune.encoder import Settings
from facepad.methods.finetune.examples import Example, keep_examples
from facepad.methods.finetune.fitting import finetune
from facepad.methods.finetune.pools import Answers, Pool
from facepad.methods.finetune.views import Views, jittered, restyle
from facepad.runtime.arrays import Pixels
from facepad.runtime.files import atomic_write
from facepad.runtime.network import Network
from facepad.training.devices import pick_device
from facepad.training.export import export
from facepad.training.loop import Run
from facepad.training.simulation import covers

SETTINGS = Settings("timm/mobilenetv3_small_100.lamb_in1k", 64, steps=1200, frozen_stages=1)
CROP = WindowCrop(1.25, SETTINGS.size, brighten=True)
LEAST_MARGIN = 0.0


def load_cover(work: Path) -> Cover:
    return Cover(CROP, Network((work / "cover.onnx").read_bytes()), LEAST_MARGIN)


def cover_view(pool: Pool, size: int, rng: np.random.Generator) -> tuple[Pixels, Answers]:
    """Hands and masks appear in both classes, so that the hidden features decide."""
    shot, kind = pool.draw(rng)[0].at_most(size), rng.random()
    if kind < 0.15:
        shot = covers.with_hand_over(shot, rng)
    elif kind < 0.22:
        shot = covers.with_thing_over(shot, rng)
    elif kind < 0.47:
        shot = covers.with_mask(shot, rng, over_nose=kind < 0.35)
    elif kind < 0.6:
        shot = covers.with_hand_beside(shot, rng)
    shot = shot.turned(rng.normal(0, 10), cv2.BORDER_REFLECT)
    view = restyle(CROP(shot.image, jittered(shot, rng)), rng)
    return view[:, :: rng.choice([-1, 1])], (float(kind >= 0.35), np.nan)


def train_cover(examples: list[Example], work: Path) -> None:
    pools = [Pool(examples, 1)]
    encoder = finetune(
        pools, cover_view, SETTINGS, Run(pick_device("auto"), 0, work, track), "cover"
    )
    views = Views(pools, cover_view, SETTINGS.size, 8)(np.random.default_rng(0))[0]
    with atomic_write(work / "cover.onnx") as file:
        file.write(export(nn.Sequential(encoder, encoder.head), views, "float16").onnx)


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder for checkpoints and cover.onnx")
    args = parser.parse_args()
    entries = permitted(read_corpus(args.lists, args.data))
    people = [entry for entry in entries if entry.kind == "people" and entry.faces]
    faces = ((labelled_shot(e).around(1.5), True, e.source) for e in track(people, "Reading faces"))
    train_cover(keep_examples(faces), args.work)


if __name__ == "__main__":
    main()
