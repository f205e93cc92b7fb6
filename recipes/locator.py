"""Train the face locator."""

from pathlib import Path

import numpy as np
from corpus import (
    OPEN,
    TRAINABLE,
    Entry,
    by_source_and_label,
    corpus_parser,
    permitted,
    read_corpus,
)
from locator_network import as_locator, train_locator
from locator_scenes import Labelled, Scenes

from facepad.cli.common import track
from facepad.faces.locator import Locator
from facepad.media.pictures import load_picture
from facepad.media.resize import shrink_to
from facepad.runtime.arrays import evenly
from facepad.runtime.files import atomic_write
from facepad.runtime.network import Network
from facepad.training.devices import pick_device
from facepad.training.loop import Run

STAGES = {"locator-open.onnx": (OPEN, 6000), "locator.onnx": (TRAINABLE, 2600)}
"""The open sources have few rooms and no distant people, so the first stage misses many."""
TURNED = 0.12
HELD_OUT_EMPTY = ("objects01", "scenes10", "scenes11", "scenes12")


def is_held_out(entry: Entry) -> bool:
    return entry.fold == "A" or entry.rights == "test_only" or entry.source in HELD_OUT_EMPTY


def is_empty(entry: Entry) -> bool:
    return entry.kind in ("objects", "scenes") and not entry.faces


def load(entry: Entry, long_side: int = 320) -> Labelled:
    picture = load_picture(entry.path, enough=long_side)
    image = shrink_to(picture.rgb, long_side)
    faces = np.array(entry.faces, float).reshape(-1, 7, 2)
    faces[:, :2] = np.stack([faces[:, 1], faces[:, 0] + faces[:, 1] / 2], axis=1)
    return Labelled(image, faces * image.shape[1] / picture.rgb.shape[1] / picture.reduction)


def turn(faces: list[list[int]]) -> float:
    """How far the nose lies to the side of the eyes and mouth, in face widths."""
    points = np.reshape(faces, (-1, 7, 2))[0, 2:]
    return float(abs(points[2, 0] - points[[0, 1, 3, 4], 0].mean()) / np.ravel(faces)[2])


def training_scenes(entries: list[Entry]) -> Scenes:
    """Collections of many people count for more than one camera, and turned heads for double."""
    frames, crowd = [], []
    for group in by_source_and_label([e for e in entries if e.faces and e.kind != "scenes"]):
        if group[0].kind == "people":
            pictures = [load(e) for e in group]
            pictures += [p for p, e in zip(pictures, group, strict=True) if turn(e.faces) > TURNED]
            frames += [pictures] * 24
            crowd += pictures
        else:
            frames += [[load(e) for e in evenly(group, 200)]] * (1 + (len(group) >= 100))
    crops = crowd + [picture for group in frames for picture in evenly(group, 40)]
    return Scenes(frames, crops, [load(e) for e in entries if is_empty(e)], batch_size=32)


def load_locator(work: Path) -> Locator:
    return as_locator(Network((work / "locator.onnx").read_bytes()))


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder for checkpoints and locator.onnx")
    args = parser.parse_args()
    entries = [entry for entry in read_corpus(args.lists, args.data) if not is_held_out(entry)]
    stages = ((training_scenes(permitted(entries, rights)), n) for rights, n in STAGES.values())
    run = Run(pick_device("auto"), 0, args.work, track)
    for name, locator in zip(STAGES, train_locator(stages, run), strict=True):
        with atomic_write(args.work / name) as file:
            file.write(locator.network.onnx)


if __name__ == "__main__":
    main()
