"""What a check returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Literal, Self

import msgspec

from facepad.faces.quality import Flaw
from facepad.runtime.arrays import Box, Pixels
from facepad.runtime.errors import InputError

Verdict = Literal["bona_fide", "attack", "undecided"]
Reason = Flaw | Literal["no_face", "not_scored", "too_few_frames", "frozen"]

ADVICE: dict[Reason, str] = {
    "no_face": "no face found; face the camera, upright",
    "face_too_small": "move closer",
    "too_dark": "more light on the face",
    "overexposed": "less light on the face",
    "blurred": "hold still, or clean the lens",
    "face_cut_off": "fit the whole head in the picture, with room around it",
    "face_unclear": "face the camera, upright and uncovered",
    "no_colour": "use a colour picture",
    "not_scored": "the model gave no score; try another picture",
    "too_few_frames": "keep the face in view for longer",
    "frozen": "move a little; the picture is not changing",
}


@dataclass(frozen=True, slots=True)
class FaceResult:
    """One face. It is true only if `bona_fide`. `score` is None for an undecided face."""

    box_xyxy: Box
    verdict: Verdict
    score: float | None
    reasons: tuple[Reason, ...] = ()
    landmarks_xy: tuple[tuple[float, float], ...] | None = None
    """The eyes, the nose tip and the mouth's corners, left of the picture first."""
    yaw: float | None = None
    """Degrees; positive when people turn to their own left, in an unmirrored picture."""
    quality: float = 0.0
    """From 0 to 1: how fit the face is for recognition."""

    def __bool__(self) -> bool:
        return self.verdict == "bona_fide"

    @classmethod
    def of(cls, face: "FaceResult", **more: Any) -> Self:
        """`face` with the further fields of a subclass."""
        return cls(*(getattr(face, each.name) for each in fields(FaceResult)), **more)


@dataclass(frozen=True)
class Result:
    """One input. It is true only if `bona_fide`, so `if result:` lets nothing else in.

    `score` runs from 0 to 1, higher is more likely live, and it is None when undecided.
    `source` is the path, if the input was one. `faces` is largest first, or in the order of
    the boxes given.
    """

    source: str | None
    verdict: Verdict
    score: float | None
    threshold: float
    reasons: tuple[Reason, ...]
    faces: tuple[FaceResult, ...]

    def __bool__(self) -> bool:
        return self.verdict == "bona_fide"

    @property
    def error(self) -> None:
        """Only a `Failure` has one."""
        return None

    def to_dict(self) -> dict[str, Any]:
        """The object that `facepad check --json` prints."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return plain


@dataclass(frozen=True)
class Failure:
    """An input that could not be checked. Like any result but `bona_fide`, it is false."""

    source: str | None
    error: InputError
    verdict: Literal["error"] = "error"
    score: None = None
    reasons: tuple[()] = ()
    faces: tuple[()] = ()

    @classmethod
    def of(cls, source: str | None, error: InputError) -> Self:
        """Keep a copy of the error, since its traceback holds the input."""
        return cls(source, type(error)(str(error)))

    def __bool__(self) -> bool:
        return False

    @property
    def message(self) -> str:
        return str(self.error)

    def to_dict(self) -> dict[str, Any]:
        named = {"source": self.source, "message": self.message, "verdict": self.verdict}
        return named | {"score": None, "reasons": [], "faces": []}


@dataclass(frozen=True, slots=True)
class TrackedFace(FaceResult):
    """A face in a clip. It keeps its `track` number from frame to frame."""

    track: int = field(kw_only=True)


class Steady(StrEnum):
    """A verdict that equals its name, and is true only if `bona_fide`."""

    BONA_FIDE = "bona_fide"
    ATTACK = "attack"
    UNDECIDED = "undecided"

    def __bool__(self) -> bool:
        return self is Steady.BONA_FIDE


@dataclass(frozen=True, slots=True)
class StreamFace(TrackedFace):
    """A face in a stream. `verdict` is this frame's, and `steady` that of its recent frames."""

    steady: Steady = field(kw_only=True)


@dataclass(frozen=True)
class StreamResult(Result):
    """A stream's steady verdict on the whole view, with the faces of its latest frame."""

    faces: tuple[StreamFace, ...]


@dataclass(frozen=True, slots=True)
class FrameResult:
    """One sampled frame, judged alone, `time` seconds into a clip. True only if `bona_fide`."""

    time: float
    verdict: Verdict
    score: float | None
    reasons: tuple[Reason, ...]
    faces: tuple[TrackedFace, ...]

    def __bool__(self) -> bool:
        return self.verdict == "bona_fide"


@dataclass(frozen=True)
class BestFrame:
    """The live frame of a clip that is fittest for recognition, and its face."""

    time: float
    box_xyxy: Box

    @classmethod
    def showing(cls, rgb: Pixels, time: float, box_xyxy: Box) -> Self:
        best = cls(time, box_xyxy)
        vars(best)["_rgb"] = rgb
        return best

    @property
    def rgb(self) -> Pixels:
        """The whole upright frame. It is no field, so that JSON and logs never hold it."""
        pixels: Pixels = vars(self)["_rgb"]
        return pixels


@dataclass(frozen=True)
class ClipResult(Result):
    """A video or animated picture. `faces` has each track once, with its largest box."""

    faces: tuple[TrackedFace, ...]
    timeline: tuple[FrameResult, ...] = field(repr=False)
    best_frame: BestFrame | None = None
    """None unless `bona_fide`."""


def summarise(
    source: str | None, faces: Sequence[FaceResult], threshold: float, *, named: bool = False
) -> Result:
    """A picture is what its largest face is, unless any face in it is an attack.

    If the caller `named` the faces by their boxes, every one of them must be live.
    """
    if not faces:
        return Result(source, "undecided", None, threshold, ("no_face",), ())
    attacked = any(face.verdict == "attack" for face in faces)
    doubted = [face for face in (faces if named else faces[:1]) if not face]
    if doubted and not attacked:
        return Result(source, "undecided", None, threshold, doubted[0].reasons, tuple(faces))
    score = min(face.score for face in faces if face.score is not None)
    return Result(source, "attack" if attacked else "bona_fide", score, threshold, (), tuple(faces))
