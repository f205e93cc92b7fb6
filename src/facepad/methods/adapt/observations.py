"""What a base model sees in each of the user's faces, and in simulated recaptures of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.linear import Features
from facepad.datasets import Sample
from facepad.faces.crops import cut, window_box
from facepad.faces.face import Face
from facepad.media.discovery import is_video
from facepad.model.pipeline import Model
from facepad.model.results import Reason
from facepad.runtime.arrays import Floats, Pixels, evenly
from facepad.runtime.parallel import map_in_order
from facepad.runtime.progress import Track
from facepad.training.labelled_faces import labelled_faces
from facepad.training.recapture import simulate_recapture

MOST_FILES = 1500
"""Of each class. Its clips share as many frames again, which bounds time and memory."""
_SURROUNDINGS = 4.0
_ENOUGH_RECAPTURES, _MOST_RECAPTURES_EACH = 200, 4

Mask = NDArray[np.bool_]


class Observation(NamedTuple):
    """One face. A `simulated` one is a recapture of its sample's live face."""

    sample: Sample
    simulated: bool
    margin: float
    features: Features


@dataclass(frozen=True)
class Observations:
    """N faces, in the order of their samples and frames."""

    rows: Sequence[Observation]

    def where(self, chosen: Mask) -> "Observations":
        return Observations([row for row, kept in zip(self.rows, chosen, strict=True) if kept])

    @property
    def margins(self) -> Floats:
        return np.array([row.margin for row in self.rows])

    @property
    def features(self) -> Features:
        names = self.rows[0].features
        return {name: np.concatenate([row.features[name] for row in self.rows]) for name in names}

    @property
    def simulated(self) -> Mask:
        return np.array([row.simulated for row in self.rows], bool)

    @property
    def attack(self) -> Mask:
        """The real attacks."""
        return np.array([row.sample.label == "attack" for row in self.rows], bool)

    @property
    def live(self) -> Mask:
        return ~self.attack & ~self.simulated


class Seen(NamedTuple):
    """The faces, why others were left out, and whether there was more data than is read."""

    faces: Observations
    left_out: Counter[Reason]
    thinned: bool


def observe(
    model: Model, names: Sequence[str], samples: Sequence[Sample], seed: int, track: Track
) -> Seen:
    """Take `model`'s margin and its features called `names` from each face that its gate passes."""
    chosen = _thin(samples)
    clips = Counter(sample.label for sample in chosen if is_video(sample.path))
    # With few live pictures each is recaptured several times, or chance would decide the trial.
    live = sum(sample.label == "bona_fide" for sample in chosen)
    each = min(max(_ENOUGH_RECAPTURES // max(live, 1), 1), _MOST_RECAPTURES_EACH)

    def read(task: tuple[int, Sample]) -> Seen:
        index, sample = task
        most = max(MOST_FILES // max(clips[sample.label], 1), 1)
        found = labelled_faces(sample, model.locator, model.enough_pixels)
        rng = np.random.default_rng([seed, index])
        recaptures = 0 if sample.label == "attack" else 1 if is_video(sample.path) else each
        rows: list[Observation] = []
        left_out: Counter[Reason] = Counter()
        for image, face in islice(found, most):
            if flaws := model.gate(image, face) if model.gate else ():
                left_out[flaws[0]] += 1
                continue
            for simulated, view in enumerate(_views(image, face, recaptures, rng)):
                features = model.features_of(*view)
                margin = model.classifier.margin(features).item()
                kept = {name: features[name] for name in names}
                if np.isfinite(margin) and all(np.isfinite(v).all() for v in kept.values()):
                    rows.append(Observation(sample, bool(simulated), margin, kept))
        if not rows and not left_out:
            left_out["no_face"] += 1
        return Seen(Observations(rows), left_out, next(found, None) is not None)

    parts = list(track(map_in_order(read, enumerate(chosen)), "Reading faces", len(chosen)))
    return Seen(
        Observations([row for part in parts for row in part.faces.rows]),
        sum((part.left_out for part in parts), Counter()),
        len(chosen) < len(samples) or any(part.thinned for part in parts),
    )


def _views(
    image: Pixels, face: Face, recaptures: int, rng: np.random.Generator
) -> Iterator[tuple[Pixels, Face]]:
    """The face as it is and as simulated recaptures."""
    yield image, face
    for _ in range(recaptures):
        window = window_box(face, _SURROUNDINGS, image.shape)
        moved = face.moved(-window[0], -window[1])
        yield simulate_recapture(cut(image, window), moved.box_xyxy, rng), moved


def _thin(samples: Sequence[Sample]) -> list[Sample]:
    """Evenly spaced files, with a class's allowance shared equally by its species."""
    rows = defaultdict(list)
    for row, sample in enumerate(samples):
        rows[sample.label, sample.species].append(row)
    files, kinds = Counter(s.label for s in samples), Counter(label for label, _ in rows)
    kept = []
    for (label, _), group in rows.items():
        share = max(MOST_FILES // kinds[label], 1) if files[label] > MOST_FILES else len(group)
        kept += evenly(group, share)
    return [samples[row] for row in sorted(kept)]
