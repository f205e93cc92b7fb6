"""What the shipped models learn from, and in what shares."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from corpus import Entry, by_source_and_label

from facepad.cli.common import track
from facepad.faces.face import Face
from facepad.faces.finding import Locate, find_faces
from facepad.media.discovery import is_video
from facepad.media.pictures import load_picture
from facepad.media.video import sample_frames
from facepad.runtime.arrays import evenly
from facepad.training.drawing import simulate_artwork, simulate_drawing
from facepad.training.finetune.assembly import ENOUGH_PIXELS
from facepad.training.finetune.examples import Example, keep_examples
from facepad.training.finetune.retouching import move, retouch
from facepad.training.finetune.views import Pool
from facepad.training.recapture import simulate_held_photo, simulate_recapture

# NUAA has the only prints; the others have the most people or the most frame-filling attacks.
BOOSTS = {"nuaa": 2.5, "phone01": 2.0, "phone02": 1.5, "phone03": 1.5, "webcam11": 2.0}
# Artwork is crisp, as few webcams are.
CRISP_BOOSTS = BOOSTS | {"studio01": 4.0}


def teacher_pools(entries: list[Entry], locate: Locate) -> list[Pool]:
    cameras = [e for e in entries if e.kind in ("nuaa", "phone", "studio", "webcam")]
    # An attack frame with several faces may show a live person too.
    usable = [e for e in cameras if len(e.faces) == 1 or is_video(e.path)]
    chosen = [e for group in by_source_and_label(usable) for e in evenly(group, 400)]
    faces = keep_examples(x for e in track(chosen, "Reading faces") for x in _faces(e, locate))
    live = [example for example in faces if example.live]
    rng = np.random.default_rng(0)
    scenes = track([e for e in entries if e.kind == "scenes"], "Reading scenes")
    patches = keep_examples(x for e in scenes for x in _patches(e, rng))
    rooms = [example.image_rgb for example in live + patches if example.live]
    held = partial(simulate_held_photo, rooms=rooms)
    return [
        Pool(faces, 0.745, BOOSTS),
        Pool(patches, 0.12, subject="thing"),
        Pool(live, 0.045, BOOSTS, simulate_recapture),
        Pool(faces, 0.07, BOOSTS | {"nuaa": 10}, held, least_scale=1.8),
        Pool(live, 0.02, BOOSTS, simulate_drawing, subject="drawing"),
    ]


def student_pools(entries: list[Entry], locate: Locate, taught: list[Pool]) -> list[Pool]:
    """The teacher's pools, and more people, artwork and photos that resemble artwork.

    Web portraits are poor evidence of liveness, so only the teacher labels them.
    """
    listed = evenly([e for e in entries if e.kind == "web" and len(e.faces) == 1], 3000)
    web = keep_examples(replace(x, live=None) for e in listed for x in _faces(e, locate))
    faces, patches = taught[0].examples, taught[1].examples
    live = Pool([example for example in faces if example.live], 1, CRISP_BOOSTS)
    rng = np.random.default_rng(0)
    people = [*(live.draw(rng) for _ in range(1400)), *evenly(web, 700)]
    places = [patch.image_rgb for patch in patches if patch.live]
    moved = keep_examples(move(x, rng, places) for x in [*people[::2], *web[1::4]])
    retouched = keep_examples(retouch(x, rng) for x in [*people, *moved[::2]])
    altered = partial(Pool, teaches_liveness=False)
    drawn = partial(altered, simulate=simulate_artwork, subject="drawing")
    return [
        *taught,
        Pool(web, 0.22),
        Pool(web, 0.02, simulate=simulate_recapture),
        Pool(web, 0.02, simulate=simulate_drawing, subject="drawing"),
        altered(moved, 0.05),
        altered(retouched, 0.15),
        drawn(live.examples, 0.18, CRISP_BOOSTS),
        drawn(web, 0.08),
        drawn(moved, 0.06),
    ]


def _faces(entry: Entry, locate: Locate) -> Iterator[Example]:
    live = entry.label == "bona_fide"
    if is_video(entry.path):
        for frame in sample_frames(entry.path, per_second=3, long_side=1280):
            if len(faces := find_faces(locate, frame.rgb)) == 1:
                yield Example(frame.rgb, faces[0], live, entry.source)
    else:
        picture = load_picture(entry.path, enough=ENOUGH_PIXELS)
        x, y, w, h = (value // picture.reduction for value in entry.faces[0][:4])
        yield Example(picture.rgb, Face((x, y, x + w, y + h)), live, entry.source)


def _patches(entry: Entry, rng: np.random.Generator) -> Iterator[Example]:
    """Two places near a scene's middle stand in for faces."""
    image = load_picture(entry.path, enough=ENOUGH_PIXELS).rgb
    for _ in range(2):
        half = int(min(image.shape[:2]) * rng.uniform(0.07, 0.22))
        y, x = (rng.uniform(0.35, 0.65, 2) * image.shape[:2]).astype(int).tolist()
        face = Face((x - half, y - half, x + half, y + half))
        yield Example(image, face, entry.label == "direct", entry.source)
