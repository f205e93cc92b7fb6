"""The corpus's faces, cut out once and kept in a file."""

import pickle
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from corpus import Entry, by_source_and_label, permitted

from facepad.cli.common import track
from facepad.faces.face import Face
from facepad.faces.finding import Locate, find_faces
from facepad.media.discovery import is_video
from facepad.media.pictures import load_picture
from facepad.media.resize import shrink_to
from facepad.media.video import sample_frames
from facepad.methods.finetune.assembly import ENOUGH_PIXELS
from facepad.methods.finetune.examples import Example, Keeping, keep_examples
from facepad.runtime.arrays import evenly
from facepad.runtime.files import atomic_write
from facepad.training.simulation.shot import Shot, as_box

MOST_FRAMES = 500
GROUPS_ON_SCREENS = {"webcam05": 2, "webcam09": 3, "webcam12": 1, "webcam13": 2}
"""An attack frame with several faces may show a live person too, so such frames are left out.
In these sources, this many of the largest faces are on the screen (model-labelled)."""


def read_examples(entries: list[Entry], locate: Locate, keep: Keeping, path: Path) -> list[Example]:
    """`locate` finds the faces in videos, for which the lists have no boxes."""
    if not path.exists():
        groups = by_source_and_label([entry for entry in permitted(entries) if _is_usable(entry)])
        chosen = [
            entry
            for group in groups
            for entry in (group if group[0].kind == "people" else evenly(group, MOST_FRAMES))
        ]
        labelled = (
            (shot, entry.label in ("bona_fide", "direct"), entry.source)
            for entry in track(chosen, "Reading faces")
            for shot in _shots(entry, locate)
        )
        with atomic_write(path) as file:
            pickle.dump(keep_examples(labelled, keep), file)
    with path.open("rb") as stored:
        examples: list[Example] = pickle.load(stored)
    return examples


def labelled_shot(entry: Entry) -> Shot:
    """A picture's largest face, as the corpus's list gives it."""
    picture = load_picture(entry.path, enough=ENOUGH_PIXELS)
    points = np.reshape(entry.faces[0], (7, 2)) / picture.reduction
    return Shot(picture.rgb, Face(as_box(np.r_[points[0], points[0] + points[1]]), points[2:]))


def _is_usable(entry: Entry) -> bool:
    on_screen = entry.label == "attack" and entry.source in GROUPS_ON_SCREENS and entry.faces
    return bool(
        on_screen or entry.kind == "scenes" or len(entry.faces) == 1 or is_video(entry.path)
    )


def _shots(entry: Entry, locate: Locate) -> Iterator[Shot]:
    if is_video(entry.path):
        for frame in sample_frames(entry.path, per_second=3, long_side=1280):
            if len(faces := find_faces(locate, frame.rgb)) == 1:
                yield Shot(frame.rgb, faces[0])
    elif entry.kind == "scenes":  # The middle of a scene stands in for a face.
        image = shrink_to(load_picture(entry.path, enough=ENOUGH_PIXELS).rgb, 1280)
        middle, half = np.array(image.shape[1::-1]) / 2, min(min(image.shape[:2]) / 5, 160)
        yield Shot(image, Face(as_box(np.r_[middle - half, middle + half])))
    else:
        boxes = entry.faces[: GROUPS_ON_SCREENS.get(entry.source, 1)]
        yield labelled_shot(
            replace(entry, faces=[boxes[zlib.crc32(entry.path.name.encode()) % len(boxes)]])
        )
