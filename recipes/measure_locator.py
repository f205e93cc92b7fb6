"""Measure a model's locator on sources that it never saw, against YuNet's boxes and landmarks."""

import json
from collections import defaultdict

import cv2
import numpy as np
from corpus import Entry, by_source_and_label, corpus_parser, read_corpus
from locator import is_empty, is_held_out, turn
from pools import labelled_shot

import facepad
from facepad.faces.face import Face, iou
from facepad.faces.finding import Locate
from facepad.media.pictures import load_picture
from facepad.media.resize import resize
from facepad.runtime.arrays import evenly
from facepad.training.simulation.shot import Shot

HALF_TURNED = 0.15
"""At 45 degrees the nose lies about this many face widths to the side of the eyes and mouth."""


def match(locate: Locate, shot: Shot) -> Face | None:
    return next((f for f in locate(shot.image) if iou(f.box_xyxy, shot.face.box_xyxy) >= 0.5), None)


def in_1080p(shot: Shot, width: int, room: Entry, rng: np.random.Generator) -> Shot:
    """The picture, shrunk until its face is `width` pixels wide, laid on a face-free one."""
    small = shot.around(3).zoomed(width / shot.face.width)
    frame = resize(load_picture(room.path, enough=960).rgb, 1920, 1080)
    x, y = rng.integers(((1920, 1080) - small.extent).astype(int)).tolist()
    frame[y : y + len(small.image), x : x + small.image.shape[1]] = small.image
    return Shot(frame, small.face.moved(x, y))


def measure(locate: Locate, entries: list[Entry]) -> dict[str, object]:
    """Counts are [hits, tries]. A landmark's error is in face widths."""
    hits, errors = defaultdict(list), defaultdict(list)
    rooms, rng = (
        [e for e in entries if is_empty(e) and e.kind == "scenes"],
        np.random.default_rng(0),
    )
    for entry in filter(is_empty, entries):
        faces = locate(load_picture(entry.path, enough=640).rgb)
        hits[f"phantoms in {entry.kind}"].append(bool(faces))
    for group in by_source_and_label([entry for entry in entries if len(entry.faces) == 1]):
        for index, entry in enumerate(evenly(group, 750 if group[0].kind == "people" else 120)):
            shot = labelled_shot(entry)
            name = entry.source if entry.kind == "people" else entry.kind
            hits[f"found in {name}"].append(bool(face := match(locate, shot)))
            if shot.face.width >= 32:
                hits[f"found in {name}, 32 pixels or wider"].append(bool(face))
            pose = "turned" if turn(entry.faces) > HALF_TURNED else "frontal"
            hits[f"found, {pose}"].append(bool(face))
            if face:
                hits[f"unclear in {name}"].append(face.unclear)
                distances = np.linalg.norm(
                    Shot(shot.image, face).landmarks - shot.landmarks, axis=1
                )
                errors[pose].append(distances.mean() / shot.face.width)
            if index % 8 == 0 and shot.face.width >= 80 and entry.kind != "door":
                for width in (80, 60):
                    far = in_1080p(shot, width, rooms[rng.integers(len(rooms))], rng)
                    hits[f"found at {width} pixels in 1080p"].append(bool(match(locate, far)))
    counts = {name: [int(sum(row)), len(row)] for name, row in sorted(hits.items())}
    return counts | {
        f"landmark error, {pose}: median and 95th centile": np.percentile(row, [50, 95]).tolist()
        for pose, row in errors.items()
    }


def main() -> None:
    parser = corpus_parser(__doc__)
    parser.add_argument("--model", default="default")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    entries = [entry for entry in read_corpus(args.lists, args.data) if is_held_out(entry)]
    if (locator := facepad.load(args.model).locator) is None:
        parser.error(f"{args.model} has no locator")
    for name, value in measure(locator, entries).items():
        print(name, json.dumps(value))


if __name__ == "__main__":
    main()
