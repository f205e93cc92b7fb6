"""A model: picture -> faces -> quality gate -> crops -> features -> classifier -> verdict."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal, overload

import numpy as np
from msgspec import Meta
from PIL import Image

from facepad.classifiers.fusion import Classifier
from facepad.faces.aligned import AlignedCrop
from facepad.faces.detector import Detector
from facepad.faces.face import Face
from facepad.faces.finding import BoxLike, Locate
from facepad.faces.locator import Locator
from facepad.faces.observation import Observation, observe, observe_face
from facepad.faces.quality import Gate
from facepad.features.feature import Feature
from facepad.media.pictures import (
    Color,
    File,
    Picture,
    PictureSource,
    decode,
    is_animated,
    load_picture,
    name_of,
    open_file,
)
from facepad.media.sampling import shown_frames
from facepad.media.sources import checked_batch, detached
from facepad.media.video import CLIP_LIMITS, ClipLimits, open_still
from facepad.model.archive import write_archive
from facepad.model.card import Card, Strictness, Threshold
from facepad.model.parts import networks_in
from facepad.model.results import (
    ClipResult,
    FaceResult,
    Failure,
    Reason,
    Result,
    Verdict,
    summarise,
)
from facepad.runtime.arrays import Floats, Pixels, sigmoid
from facepad.runtime.errors import FacepadError, InputError, ModelFileError
from facepad.runtime.parallel import map_in_order
from facepad.runtime.part import Part
from facepad.runtime.watching import checkpoint
from facepad.temporal.clips import judge_clip
from facepad.temporal.evidence import STEP
from facepad.temporal.following import Memory, follow
from facepad.temporal.session import ChallengeKind, Session
from facepad.temporal.stream import Stream

FacePolicy = Literal["all", "largest"]
_BLANK = np.zeros((1, 1, 3), np.uint8)


class Model(Part, frozen=True, tag="model"):
    """Everything that judging a face takes. Immutable, and safe to share between threads."""

    locator: Locate | None
    """None for a model that is given a box with every picture, and takes it on trust.
    `load` can put a `Detector` here, which no file holds."""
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
        boxes_xyxy: Iterable[BoxLike] | None = None,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
    ) -> Result:
        """Judge a picture: a path, bytes, a binary file, a PIL image or an (H, W, 3) uint8 array.

        `color` is an array's channel order. With `box_xyxy`, only the face in that box is judged.
        With `boxes_xyxy`, `faces` has one verdict for each box, in their order.
        A video or animated picture, whatever its name, goes to `check_video`.
        An input that cannot be read raises `InputError`.
        """
        named = boxes_xyxy is not None

        def check_clip(clip: File | Image.Image) -> Result:
            if named:
                raise InputError("boxes_xyxy is for one picture; give a stream each frame's boxes")
            judged = self.check_video(clip, box_xyxy=box_xyxy, faces=faces, strictness=strictness)
            return replace(judged, source=name_of(source))

        if isinstance(source, Image.Image) and is_animated(source):
            return check_clip(source)
        if isinstance(source, Image.Image | np.ndarray):
            picture = load_picture(source, color)
        else:
            with open_file(source) as file:
                if (still := open_still(file)) is None:
                    return check_clip(file)
                with still:
                    is_whole = named or box_xyxy is not None
                    picture = decode(still, None if is_whole else self.enough_pixels)
        judged = self.judge(picture, box_xyxy, faces, strictness, boxes_xyxy=boxes_xyxy)
        return summarise(name_of(source), judged, self.threshold_for(strictness), named=named)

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
        judge = partial(self.judge, box_xyxy=box_xyxy, faces=faces, strictness=strictness)
        frames = shown_frames(source, STEP, limits)
        judged = judge_clip(frames, judge, self.threshold_for(strictness), enough)
        return replace(judged, source=name_of(source))

    def stream(
        self, *, faces: FacePolicy = "all", strictness: Strictness = "normal", window: int = 5
    ) -> Stream:
        """An object that takes a camera's frames one at a time and gives a steady verdict."""
        judge = partial(self.judge_frame, faces=faces, strictness=strictness)
        return Stream(judge, self.threshold_for(strictness), window, self.enough_pixels)

    def session(
        self,
        *,
        challenge: ChallengeKind = "turn",
        strictness: Strictness = "normal",
        mirrored: bool = False,
        seed: int | None = None,
    ) -> Session:
        """An object that takes a camera's frames, gives prompts, and passes one live person.

        `mirrored` says that the frames are flipped, as in a mirror. `seed` is for tests alone.
        """
        judge = partial(self.judge_frame, strictness=strictness)
        return Session(judge, self.threshold_for(strictness), challenge, mirrored, seed)

    @overload
    def check_many(
        self,
        sources: Iterable[PictureSource],
        *,
        color: Color = ...,
        faces: FacePolicy = ...,
        strictness: Strictness = ...,
        threads: int | None = ...,
        errors: Literal["raise"] = ...,
    ) -> list[Result]: ...

    @overload
    def check_many(
        self,
        sources: Iterable[PictureSource],
        *,
        color: Color = ...,
        faces: FacePolicy = ...,
        strictness: Strictness = ...,
        threads: int | None = ...,
        errors: Literal["return"],
    ) -> list[Result | Failure]: ...

    def check_many(
        self,
        sources: Iterable[PictureSource],
        *,
        color: Color = "rgb",
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
        threads: int | None = None,
        errors: Literal["raise", "return"] = "raise",
    ) -> Sequence[Result | Failure]:
        """`check` each source, on all cores unless `threads` says otherwise, in input order.

        With `errors="return"`, a source that cannot be read gives a `Failure` and stops nothing.
        """
        if errors not in ("raise", "return"):
            raise InputError(f"errors must be 'raise' or 'return', not {errors!r}")
        # A wrong option is the caller's fault, and must not pass for one of every file.
        self.check(_BLANK, color=color, boxes_xyxy=(), faces=faces, strictness=strictness)

        def check(source: PictureSource | Result | Failure) -> Result | Failure:
            if isinstance(source, Result | Failure):
                return source
            try:
                return self.check(source, color=color, faces=faces, strictness=strictness)
            except InputError as error:
                if errors == "raise":
                    raise
                return Failure.of(name_of(source), error)

        return list(map_in_order(check, detached(checked_batch(sources), check), threads))

    def judge(
        self,
        picture: Picture,
        box_xyxy: BoxLike | None = None,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
        *,
        boxes_xyxy: Iterable[BoxLike] | None = None,
    ) -> list[FaceResult]:
        """The verdict on each face of a decoded picture, largest first, or on each box."""
        if box_xyxy is not None and boxes_xyxy is not None:
            raise InputError("pass box_xyxy or boxes_xyxy, not both")
        threshold, most = self.threshold_for(strictness), _most(faces)
        boxes = boxes_xyxy if box_xyxy is None else [box_xyxy]
        seen = observe(picture, self.locator, self.gate, boxes_xyxy=boxes, most=most)
        checkpoint(faces=len(seen))
        return [
            self._judge_face(one, self.classifier, threshold, boxes is not None or one is seen[0])
            for one in seen
            if one.face or boxes_xyxy is not None
        ]

    def judge_frame(
        self,
        picture: Picture,
        time: float,
        memory: Memory,
        *,
        faces: FacePolicy = "all",
        strictness: Strictness = "normal",
        boxes_xyxy: Iterable[BoxLike] | None = None,
    ) -> list[FaceResult]:
        """`judge` a camera's next frame, with less work where `memory` shows that little changed.

        `memory` starts as `Memory()` and is updated in place. `time` is in seconds.
        """
        if boxes_xyxy is not None or not isinstance(self.locator, Locator):
            memory.forget()
            return self.judge(picture, None, faces, strictness, boxes_xyxy=boxes_xyxy)
        threshold = self.threshold_for(strictness)
        followed = follow(memory, picture, time, self.locator, self.gate, _most(faces))
        checkpoint(faces=len(followed))
        return [
            self._judge_face(one.seen, one.scorer(self.classifier, threshold), threshold, not rank)
            for rank, one in enumerate(followed)
        ]

    def _judge_face(
        self, seen: Observation, classifier: Classifier, threshold: float, is_main: bool
    ) -> FaceResult:
        if seen.face is None or (seen.flaws and is_main):
            return _described(seen, "undecided", None, seen.flaws or ("no_face",))
        # A further face is scored however poor it is, or a small photo would slip past the gate.
        score = self._score(classifier, seen.picture.rgb, seen.face)
        if score < threshold:
            return _described(seen, "attack", score)
        if seen.flaws or math.isnan(score):
            return _described(seen, "undecided", None, seen.flaws or ("not_scored",))
        return _described(seen, "bona_fide", score)

    def score(self, image_rgb: Pixels, face: Face) -> float:
        """One face's score with no quality gate; NaN if the classifier gives no finite margin."""
        return self._score(self.classifier, image_rgb, face)

    def _score(self, classifier: Classifier, image_rgb: Pixels, face: Face) -> float:
        try:
            margin = classifier.margin(self.features_of(image_rgb, face))
            return sigmoid(margin).item() if math.isfinite(margin.item()) else math.nan
        except FacepadError:
            raise
        except (KeyError, IndexError, ValueError) as error:
            raise ModelFileError(f"the model's parts do not fit together: {error!r}") from error

    def features_of(self, image_rgb: Pixels, face: Face) -> Mapping[str, Floats]:
        """One face's (1, D) features by name, each computed when it is first read."""
        return _LazyFeatures(self.features, image_rgb, face)

    def warm_up(self) -> None:
        """Open and try every network now, so that no picture waits for one."""
        for network in networks_in(self):
            network.open()
        blank = np.zeros((128, 128, 3), np.uint8)
        landmarks = np.array([[52, 56], [76, 56], [64, 68], [54, 80], [74, 80]], np.float32)
        face = Face((32, 32, 96, 96), landmarks)
        observe_face(Picture(blank), face, self.gate)
        if self.locator is not None and not isinstance(self.locator, Detector):
            self.locator(blank)
        self.score(blank, face)
        dict(self.features_of(blank, face))  # A cascade may not have asked for all.

    def save(self, path: str | os.PathLike[str]) -> None:
        if isinstance(self.locator, Detector):
            raise ModelFileError("a model file cannot hold your detector; load it without one")
        write_archive(self, Path(path))


def _most(faces: FacePolicy) -> int | None:
    if faces not in ("all", "largest"):
        raise InputError(f"faces must be 'all' or 'largest', not {faces!r}")
    return 1 if faces == "largest" else None


def _described(
    seen: Observation, verdict: Verdict, score: float | None, reasons: tuple[Reason, ...] = ()
) -> FaceResult:
    """A judged face, with its measurements rounded to what they are good for."""
    points = None
    if (landmarks := seen.landmarks_xy) is not None:
        points = tuple((round(x, 1), round(y, 1)) for x, y in landmarks.tolist())
    yaw = None if seen.yaw is None else round(seen.yaw, 1)
    return FaceResult(seen.box_xyxy, verdict, score, reasons, points, yaw, round(seen.quality, 3))


class _LazyFeatures(Mapping[str, Floats]):
    def __init__(self, features: dict[str, Feature], image_rgb: Pixels, face: Face) -> None:
        self._features, self._image, self._face = features, image_rgb, face
        self._values: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            feature = self._features[name]
            if isinstance(crop := getattr(feature, "crop", None), AlignedCrop):
                self._face = crop.landmarker.mark(self._image, self._face)
            self._values[name] = feature(self._image, self._face)
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)
