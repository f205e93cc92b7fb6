"""Collecting a clip of training frames, in the folders that `facepad train` reads."""

import hashlib
import itertools
import math
import re
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from facepad.datasets import Label
from facepad.faces.crops import cut
from facepad.faces.face import Face, clip_box
from facepad.faces.observation import observe
from facepad.features.lbp import to_gray
from facepad.media.jpeg import write_jpeg
from facepad.media.pictures import Picture
from facepad.media.resize import resize
from facepad.media.video import Frame
from facepad.model.pipeline import Model
from facepad.model.results import ADVICE, Reason
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError
from facepad.runtime.files import PRIVATE, make_private_folder
from facepad.training.labelled_faces import FRAMES_PER_SECOND

Skip = Reason | Literal["several_faces", "near_duplicate"]
SKIP_ADVICE: dict[str, str] = {
    **{str(reason): text for reason, text in ADVICE.items()},
    "several_faces": "keep one face in view",
    "near_duplicate": "move, turn or change the light",
}
_NOT_IN_NAMES = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.|\.$')
_THUMBNAIL = 128
_REMEMBERED = 300
_LEAST_CHANGE = 3.0  # Mean grey levels over the face. Sensor noise is far less in a thumbnail.


def clip_folder(root: Path, label: Label, species: str, subject: str, video: Path | None) -> Path:
    """A folder that does not exist yet. A video's is named by its content, and only ever once."""
    levels = [_folder_name(species, "species")] if label == "attack" else []
    parent = root.joinpath(label, *levels, _folder_name(subject, "subject"))
    if video is None:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        names = itertools.chain([stamp], (f"{stamp}-{n}" for n in itertools.count(2)))
        return next(parent / name for name in names if not (parent / name).exists())
    with video.open("rb") as file:
        name = f"video-{hashlib.file_digest(file, 'sha256').hexdigest()[:12]}"
    if earlier := next(root.rglob(name), None):
        raise InputError(f"{video} is already recorded in {earlier}; delete that to record it anew")
    return parent / name


def _folder_name(text: str, what: str) -> str:
    if not (name := text.strip()) or _NOT_IN_NAMES.search(name):
        raise InputError(
            f"the {what} {text!r} cannot be a folder's name; use letters, digits, spaces or hyphens"
        )
    return name


@dataclass
class Recorder:
    """Saves the frames that hold one face, which `model` would judge, in a pose not yet saved."""

    model: Model
    folder: Path
    saved: int = 0
    skipped: Counter[Skip] = field(default_factory=Counter)
    _thumbnails: deque[Pixels] = field(default_factory=lambda: deque(maxlen=_REMEMBERED))

    def record(
        self, frames: Iterable[Frame], seconds: float | None = None, most: int | None = None
    ) -> Iterator[Skip | None]:
        """Look at three frames a second. Yield None for each one saved, or why it was not."""
        last = None
        for frame in frames:
            if seconds is not None and frame.time >= seconds:
                return
            if last == (last := math.floor((frame.time + 0.001) * FRAMES_PER_SECOND)):
                continue
            if skip := self._objection(frame.rgb):
                self.skipped[skip] += 1
            else:
                self._save(frame.rgb)
            yield skip
            if self.saved == most:
                return

    def _objection(self, image: Pixels) -> Skip | None:
        if self.model.locator is None:
            raise InputError("this model has no face locator; name another, or pass --locator")
        seen = observe(Picture(image), self.model.locator, self.model.gate)
        if len(seen) != 1 or (face := seen[0].face) is None:
            return "several_faces" if seen else "no_face"
        if flaws := seen[0].flaws:
            return flaws[0]
        return None if self._remember(image, face) else "near_duplicate"

    def _remember(self, image: Pixels, face: Face) -> bool:
        """Whether the frame is new. The same pixels are compared, since a face's box jitters."""
        small = to_gray(resize(image, _THUMBNAIL, _THUMBNAIL))
        box = np.multiply(clip_box(face.box_xyxy, image.shape), _THUMBNAIL)
        left, top, right, bottom = (box // (image.shape[1::-1] * 2)).tolist()
        region = (left, top, right + 1, bottom + 1)
        for earlier in self._thumbnails:
            if cv2.absdiff(cut(small, region), cut(earlier, region)).mean() < _LEAST_CHANGE:
                return False
        self._thumbnails.append(small)
        return True

    def _save(self, image: Pixels) -> None:
        if not self.saved:
            make_private_folder(self.folder, exist_ok=False)  # Never join another run's clip.
        # Fine texture is evidence, so it must be the camera's and not the encoder's.
        write_jpeg(self.folder / f"{self.saved + 1:06}.jpg", image, quality=100, mode=PRIVATE)
        self.saved += 1
