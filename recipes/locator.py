"""Train the face locator, and measure it on the sources that it never saw."""

import json
from pathlib import Path

import numpy as np
from corpus import Entry, by_source_and_label, corpus_parser, read_corpus

from facepad.cli.common import track
from facepad.faces.face import iou
from facepad.faces.locator import Locator
from facepad.media.pictures import load_picture
from facepad.media.resize import shrink_to
from facepad.runtime.arrays import evenly
from facepad.runtime.files import atomic_write
from facepad.training.devices import pick_device
from facepad.training.locator.network import train_locator
from facepad.training.locator.scenes import Labelled, Scenes
from facepad.training.loop import Run

STEPS = 6500
HELD_OUT_EMPTY = ("objects01", "scenes10", "scenes11", "scenes12")


def is_held_out(entry: Entry) -> bool:
    return entry.fold in ("A", "nuaa") or entry.source in HELD_OUT_EMPTY


def is_empty(entry: Entry) -> bool:
    return entry.kind in ("objects", "scenes") and not entry.faces


def load(entry: Entry, long_side: int = 320) -> Labelled:
    picture = load_picture(entry.path, enough=long_side)
    image = shrink_to(picture.rgb, long_side)
    faces = np.array(entry.faces, float).reshape(-1, 7, 2)
    faces[:, :2] = np.stack([faces[:, 1], faces[:, 0] + faces[:, 1] / 2], axis=1)
    return Labelled(image, faces * image.shape[1] / picture.rgb.shape[1] / picture.reduction)


def training_scenes(entries: list[Entry]) -> Scenes:
    cameras = [e for e in entries if e.faces and e.kind not in ("web", "scenes")]
    groups = [[load(e) for e in evenly(group, 500)] for group in by_source_and_label(cameras)]
    return Scenes(
        frames=[group for group in groups for _ in range(1 + min(len(group) // 100, 4))],
        crops=[load(e, 160) for e in entries if e.kind == "web" and e.faces],
        empty=[load(e) for e in entries if is_empty(e)],
        batch_size=32,
    )


def measure(locator: Locator, entries: list[Entry]) -> dict[str, dict[str, list[int]]]:
    """By source: [found, YuNet's faces] and [pictures with a face seen, face-free pictures]."""
    found: dict[str, list[bool]] = {}
    false: dict[str, list[bool]] = {}
    for entry in track([e for e in entries if e.faces or is_empty(e)], "Measuring"):
        picture = load_picture(entry.path, enough=640)
        boxes = [np.array(face.box_xyxy) * picture.reduction for face in locator(picture.rgb)]
        if is_empty(entry):
            false.setdefault(entry.source, []).append(bool(boxes))
        for x, y, w, h, *_ in entry.faces:
            if 8 * w >= max(picture.rgb.shape) * picture.reduction:
                hit = any(iou((x, y, x + w, y + h), tuple(box)) >= 0.5 for box in boxes)
                found.setdefault(entry.source, []).append(hit)
    return {
        name: {source: [int(sum(hits)), len(hits)] for source, hits in table.items()}
        for name, table in (("faces_found", found), ("face_free_with_a_face", false))
    }


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("work", type=Path, help="the folder for checkpoints and locator.onnx")
    args = parser.parse_args()
    entries = read_corpus(args.lists, args.data)
    scenes = training_scenes([entry for entry in entries if not is_held_out(entry)])
    locator = train_locator(scenes, STEPS, Run(pick_device("auto"), 0, args.work, track))
    with atomic_write(args.work / "locator.onnx") as file:
        file.write(locator.network.onnx)
    print(json.dumps(measure(locator, [entry for entry in entries if is_held_out(entry)])))


if __name__ == "__main__":
    main()
