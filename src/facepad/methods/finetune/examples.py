"""Training examples: the surroundings of each face, kept on disk while a model trains."""

import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import simplejpeg

from facepad.faces.face import Face
from facepad.runtime.arrays import Floats, Pixels
from facepad.training.simulation.shot import Shot

LARGEST_FACE = 320
"""Pixels. A larger face is shrunk to this, in training and in checking."""
_KEPT_REACH = 3.3
_PATCH_REACH = 85  # Pixels that a patch of texture needs, however small the face.
_FULL_GROUP = 200


@dataclass(frozen=True)
class Example:
    """`group` names its camera."""

    jpeg: Pixels
    face: Face
    live: bool
    group: str

    def shot(self) -> Shot:
        return Shot(simplejpeg.decode_jpeg(self.jpeg), self.face)


@dataclass(frozen=True)
class Keeping:
    """How finely a face's surroundings are kept, as a JPEG."""

    largest_face: int = LARGEST_FACE
    quality: int = 97
    subsampling: str = "444"

    def __call__(self, shot: Shot, live: bool, group: str) -> Example:
        reach = max(_KEPT_REACH, _PATCH_REACH / shot.face.size)
        image, face = shot.around(reach).at_most(self.largest_face)
        pixels = np.ascontiguousarray(image)
        jpeg = simplejpeg.encode_jpeg(pixels, self.quality, colorsubsampling=self.subsampling)
        return Example(np.frombuffer(jpeg, np.uint8), face, live, group)


FINELY = Keeping()


def keep_examples(
    labelled: Iterable[tuple[Shot, bool, str]], keep: Keeping = FINELY
) -> list[Example]:
    """Keep each face's surroundings, whether it is live and its camera, in an unnamed file."""
    rows = []
    with tempfile.TemporaryFile() as file:
        for shot, live, group in labelled:
            kept, start = keep(shot, live, group), file.tell()
            file.write(kept.jpeg.data)
            rows.append((slice(start, file.tell()), kept.face, live, group))
        file.flush()
        store = np.asarray(np.memmap(file, np.uint8, "r")) if rows else np.empty(0, np.uint8)
    return [Example(store[span], face, live, group) for span, face, live, group in rows]


def balanced_weights(examples: Sequence[Example]) -> Floats:
    """Sampling weights under which the classes are equal, and no camera drowns the others.

    A camera's share grows with the root of its count, up to a cap.
    """
    counts = Counter((example.group, example.live) for example in examples)
    share = {key: min(n, _FULL_GROUP) ** 0.5 / n for key, n in counts.items()}
    weights: Floats = np.array([share[example.group, example.live] for example in examples])
    live = np.array([example.live for example in examples])
    for chosen in (live, ~live):
        weights[chosen] /= weights[chosen].sum()
    return weights / float(weights.sum())


def fingerprint(examples: Sequence[Example]) -> int:
    """A checksum that changes with any picture, box or label."""
    checksum = 0
    for example in examples:
        facts = repr((example.face.box_xyxy, example.live, example.group)).encode()
        checksum = zlib.crc32(example.jpeg.data, zlib.crc32(facts, checksum))
    return checksum
