"""What the shipped models learn from, and in what shares."""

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
from facepad.methods.finetune.examples import Example, keep_examples
from facepad.methods.finetune.pools import Pool, with_recaptured, with_simulated
from facepad.runtime.arrays import evenly
from facepad.runtime.files import atomic_write
from facepad.training.simulation.shot import Shot, as_box

LIVE_SHARES = {
    ("webcam",): 0.38,
    ("people01",): 0.25,
    ("people03",): 0.15,
    ("door",): 0.11,
    ("portrait", "studio", "phone"): 0.11,
}
"""By the start of the sources' names."""
MOST_FRAMES = 500
GROUPS_ON_SCREENS = {"webcam05": 2, "webcam09": 3, "webcam12": 1, "webcam13": 2}
"""An attack frame with several faces may show a live person too, so such frames are left out.
In these sources, this many of the largest faces are on the screen (model-labelled)."""


def read_examples(entries: list[Entry], locate: Locate, cache: Path) -> list[Example]:
    """The faces that the `rights` column lets a shipped model learn from, kept in `cache`."""
    if not cache.exists():
        usable = [entry for entry in permitted(entries) if _is_usable(entry)]
        chosen = [
            entry
            for group in by_source_and_label(usable)
            for entry in (group if group[0].kind == "people" else evenly(group, MOST_FRAMES))
        ]
        examples = keep_examples(
            (shot, entry.label in ("bona_fide", "direct"), entry.source)
            for entry in track(chosen, "Reading faces")
            for shot in _shots(entry, locate)
        )
        with atomic_write(cache) as file:
            pickle.dump(examples, file)
    with cache.open("rb") as file:
        return pickle.load(file)


def scene_pools(examples: list[Example]) -> list[Pool]:
    attacks, things = _others(examples)
    if not attacks:
        return with_simulated(_live(examples), [Pool(things, 0.12)], amount=2.2)
    return with_simulated(_live(examples), [Pool(attacks, 0.55), Pool(things, 0.14)])


def texture_pools(examples: list[Example]) -> list[Pool]:
    attacks, things = _others(examples)
    return with_recaptured(_live(examples), [Pool(attacks, 0.7), Pool(things, 1.4, anywhere=True)])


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


def _live(examples: list[Example]) -> list[Pool]:
    pools = [
        Pool([x for x in examples if x.live and x.group.startswith(names)], share)
        for names, share in LIVE_SHARES.items()
    ]
    return [pool for pool in pools if pool.examples]


def _others(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Real attacks, and photos of things and of screens that show things."""
    things = [x for x in examples if x.group.startswith("scenes")]
    return [x for x in examples if not x.live and not x.group.startswith("scenes")], things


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
        faces = entry.faces[: GROUPS_ON_SCREENS.get(entry.source, 1)]
        yield labelled_shot(
            replace(entry, faces=[faces[zlib.crc32(entry.path.name.encode()) % len(faces)]])
        )
