"""A model: picture -> faces -> quality gate -> crops -> features -> classifier -> verdict."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from PIL import Image

from facepad.classifiers.fusion import Classifier
from facepad.faces.face import Face, clip_box
from facepad.faces.finding import BoxLike, checked_box, find_face_in, find_faces
from facepad.faces.locator import Locator
from facepad.faces.quality import Gate
from facepad.faces.yunet import YuNet
from facepad.features.feature import Feature
from facepad.media.pictures import (
    Color,
    File,
    Picture,
    PictureSource,
    decode,
    is_animated,
    load_picture,
    open_file,
)
from facepad.media.video import CLIP_LIMITS, ClipLimits, open_still, sample_frames
from facepad.model.archive import write_archive
from facepad.model.card import Card, Strictness, Threshold
from facepad.model.clips import PER_SECOND, JudgedFrame, summarise_clip
from facepad.model.results import ClipResult, FaceResult, Result, summarise
from facepad.model.stream import Stream
from facepad.runtime.arrays import Box, Floats, Pixels, sigmoid
from facepad.runtime.errors import FacepadError, InputError, ModelFileError
from facepad.runtime.parallel import map_in_order
from facepad.runtime.part import Part

FacePolicy = Literal["all", "largest"]


class Model(Part, frozen=True, tag="model"):
    """Everything that judging a face takes. Immutable, and safe to share between threads."""

    locator: Locator | YuNet | None
    """None for a model that is given a box with every picture, and takes it on trust."""
    features: dict[str, Feature]
    classifier: Classifier
    thresholds: dict[Strictness, Threshold]
    card: Card
    gate: Gate | None = None
    enough_pixels: Annotated[int, Meta(gt=0)] | None = None
    """The long side past which a picture holds no more for this model; None to decode it all."""

    def __post_init__(self) -> None:
        if "normal" not in self.thresholds:
            raise ValueError("a model needs a 'normal' threshold")

    def __repr__(self) -> str:
        return f"<facepad.Model {self.card.name!r}, method {self.card.method}>"

    @property
    def threshold(self) -> float:
        return self.threshold_for("normal")

    def threshold_for(self, strictness: Strictness) -> float:
        if strictness not in self.thresholds:
            raise InputError(
                f"this model has no {strictness!r} strictness; it has {', '.join(self.thresholds)}"
            )
        return self.thresholds[strictness].value

    def check(
        self,
        source: PictureSource,
        *,
        color: Color = "rgb",
        box_xyxy: BoxLike | None = None,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
    ) -> Result:
        """Judge a picture: a path, bytes, a binary file, a PIL image or an (H, W, 3) uint8 array.

        `color` is an array's channel order. With `box_xyxy`, only the face in that box is judged.
        A video or animated picture, whatever its name, goes to `check_video`.
        An input that cannot be read raises `InputError`.
        """
        check_clip = partial(
            self.check_video, box_xyxy=box_xyxy, faces=faces, strictness=strictness
        )
        if isinstance(source, Image.Image) and is_animated(source):
            return check_clip(source)
        if isinstance(source, Image.Image | np.ndarray):
            picture = load_picture(source, color)
        else:
            with open_file(source) as file:
                if (still := open_still(file)) is None:
                    return replace(check_clip(file), source=_name(source))
                with still:
                    picture = decode(still, self.enough_pixels if box_xyxy is None else None)
        judged = self.judge(picture, box_xyxy, faces, strictness)
        return summarise(_name(source), judged, self.threshold_for(strictness))

    def check_video(
        self,
        source: File | Image.Image,
        *,
        box_xyxy: BoxLike | None = None,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
        limits: ClipLimits = CLIP_LIMITS,
    ) -> ClipResult:
        """Judge a video or animated picture from five frames of each second.

        A second of attack anywhere makes it `attack`, and too few judged frames `undecided`.
        """
        enough = self.enough_pixels if box_xyxy is None else None
        judged = (
            JudgedFrame(
                frame.time, frame.duration, self.judge(frame.picture, box_xyxy, faces, strictness)
            )
            for frame in sample_frames(source, PER_SECOND, enough=enough, limits=limits)
        )
        return summarise_clip(_name(source), judged, self.threshold_for(strictness))

    def stream(
        self, *, faces: FacePolicy = "all", strictness: Strictness = "normal", window: int = 5
    ) -> Stream:
        """An object that takes a camera's frames one at a time and gives a steady verdict."""
        judge = partial(self.judge, faces=faces, strictness=strictness)
        return Stream(judge, self.threshold_for(strictness), window, self.enough_pixels)

    def check_many(
        self,
        sources: Iterable[PictureSource],
        *,
        color: Color = "rgb",
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
        threads: int | None = None,
    ) -> list[Result]:
        """`check` each source, on all cores unless `threads` says otherwise, in input order."""
        if isinstance(sources, str | bytes | os.PathLike):
            raise InputError("check_many takes a list of pictures; pass a single one to check")

        def check(source: PictureSource) -> Result:
            return self.check(source, color=color, faces=faces, strictness=strictness)

        return list(map_in_order(check, sources, threads))

    def judge(
        self,
        picture: Picture,
        box_xyxy: BoxLike | None = None,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
    ) -> list[FaceResult]:
        """The verdict on each face of a decoded picture, largest first."""
        if faces not in ("all", "largest"):
            raise InputError(f"faces must be 'all' or 'largest', not {faces!r}")
        image, threshold = picture.rgb, self.threshold_for(strictness)
        if box_xyxy is not None:
            box = checked_box(box_xyxy, image.shape)
            face = find_face_in(self.locator, image, box) if self.locator else Face(box)
            return [self._judge_face(picture, face, box, threshold, True)] if face else []
        if self.locator is None:
            raise InputError("this model has no face locator; pass the face's box, or use YuNet")
        found = find_faces(self.locator, image)[: 1 if faces == "largest" else None]
        return [
            self._judge_face(picture, face, _file_box(picture, face), threshold, face is found[0])
            for face in found
        ]

    def _judge_face(
        self, picture: Picture, face: Face, box: Box, threshold: float, is_main: bool
    ) -> FaceResult:
        flaws = self.gate(picture.rgb, face, picture.reduction) if self.gate else ()
        if flaws and is_main:
            return FaceResult(box, "undecided", None, flaws)
        # A further face is scored however poor it is, or a small photo would slip past the gate.
        score = self.score(picture.rgb, face)
        if score < threshold:
            return FaceResult(box, "attack", score)
        if flaws or math.isnan(score):
            return FaceResult(box, "undecided", None, flaws or ("not_scored",))
        return FaceResult(box, "bona_fide", score)

    def score(self, image_rgb: Pixels, face: Face) -> float:
        """One face's score with no quality gate; NaN if the classifier gives no finite margin."""
        try:
            margin = self.classifier.margin(self.features_of(image_rgb, face))
            return sigmoid(margin).item() if np.isfinite(margin).all() else math.nan
        except FacepadError:
            raise
        except (KeyError, IndexError, ValueError) as error:
            raise ModelFileError(f"the model's parts do not fit together: {error!r}") from error

    def features_of(self, image_rgb: Pixels, face: Face) -> Mapping[str, Floats]:
        """One face's (1, D) features by name, each computed when it is first read."""
        return _LazyFeatures(self.features, image_rgb, face)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_archive(self, Path(path))


def _name(source: PictureSource) -> str | None:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def _file_box(picture: Picture, face: Face) -> Box:
    left, top, right, bottom = clip_box(face.box_xyxy, picture.rgb.shape)
    zoom = picture.reduction
    spare = (
        zoom - 1
    )  # A reduced picture's size is rounded up; this keeps the box inside the file's.
    return left * zoom, top * zoom, right * zoom - spare, bottom * zoom - spare


class _LazyFeatures(Mapping[str, Floats]):
    def __init__(self, features: dict[str, Feature], image_rgb: Pixels, face: Face) -> None:
        self._features, self._image, self._face = features, image_rgb, face
        self._values: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            self._values[name] = self._features[name](self._image, self._face)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)
