"""Training examples: the surroundings of each face, kept on disk while a model trains."""

import math
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from facepad.faces.crops import cut, window_box
from facepad.faces.face import Face, scale_box
from facepad.media.resize import shrink_to
from facepad.runtime.arrays import Floats, Pixels

_KEPT_SCALE = 3.0
_KEPT_SIDE = 512
_FULL_GROUP = 200


@dataclass(frozen=True)
class Example:
    """`live` is None for a picture that only a teacher labels. `group` names its camera."""

    image_rgb: Pixels
    face: Face
    live: bool | None
    group: str


def keep_examples(examples: Iterable[Example]) -> list[Example]:
    """Cut each picture down to its face's surroundings, in an unnamed temporary file."""
    rows = []
    with tempfile.TemporaryFile() as file:
        for example in examples:
            window = window_box(example.face, _KEPT_SCALE, example.image_rgb.shape)
            kept = shrink_to(cut(example.image_rgb, window), _KEPT_SIDE)
            zoom = len(kept) / (window[3] - window[1])
            box = example.face.moved(-window[0], -window[1]).box_xyxy
            face = Face(scale_box(box, zoom))
            rows.append((file.tell(), kept.shape, face, example.live, example.group))
            file.write(kept.tobytes())
        file.flush()
        store = np.asarray(np.memmap(file, np.uint8, "r")) if rows else np.empty(0, np.uint8)
    return [
        Example(store[start : start + math.prod(shape)].reshape(shape), face, live, group)
        for start, shape, face, live, group in rows
    ]


def balanced_weights(examples: Sequence[Example], boosts: dict[str, float]) -> Floats:
    """Sampling weights under which the classes are equal, and no camera drowns the others.

    A camera's share grows with the root of its count, up to a cap, times its entry in `boosts`.
    """
    counts = Counter((example.group, example.live) for example in examples)
    share = {key: min(n, _FULL_GROUP) ** 0.5 * boosts.get(key[0], 1) for key, n in counts.items()}
    weights: Floats = np.array([share[e.group, e.live] / counts[e.group, e.live] for e in examples])
    for label in (True, False, None):
        chosen = np.array([example.live is label for example in examples])
        weights[chosen] /= weights[chosen].sum()
    return weights / float(weights.sum())


def fingerprint(examples: Sequence[Example]) -> int:
    """A checksum that changes with any picture, box or label."""
    checksum = 0
    for example in examples:
        facts = repr((example.face.box_xyxy, example.live, example.group)).encode()
        checksum = zlib.crc32(example.image_rgb.data, zlib.crc32(facts, checksum))
    return checksum
