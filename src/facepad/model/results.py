"""What a check returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from facepad.faces.quality import Flaw
from facepad.runtime.arrays import Box

Verdict = Literal["bona_fide", "attack", "undecided"]
Reason = Flaw | Literal["no_face", "not_scored", "too_few_frames"]

ADVICE: dict[Reason, str] = {
    "no_face": "no face found; face the camera, upright",
    "face_too_small": "move closer",
    "too_dark": "more light on the face",
    "overexposed": "less light on the face",
    "blurred": "hold still, or clean the lens",
    "face_cut_off": "fit the whole head in the picture, with room around it",
    "face_unclear": "face the camera, upright and uncovered",
    "face_covered": "take any mask or hand away from the face",
    "no_colour": "use a colour picture",
    "not_scored": "the model gave no score; try another picture",
    "too_few_frames": "keep the face in view for longer",
}


@dataclass(frozen=True, slots=True)
class FaceResult:
    """One face. It is true only if `bona_fide`. `score` is None for an undecided face."""

    box_xyxy: Box
    verdict: Verdict
    score: float | None
    reasons: tuple[Reason, ...] = ()

    def __bool__(self) -> bool:
        return self.verdict == "bona_fide"


@dataclass(frozen=True)
class Result:
    """One input. It is true only if `bona_fide`, so `if result:` lets nothing else in.

    `score` runs from 0 to 1, higher is more likely live, and it is None when undecided.
    `source` is the path, if the input was one. `faces` is largest first.
    """

    source: str | None
    verdict: Verdict
    score: float | None
    threshold: float
    reasons: tuple[Reason, ...]
    faces: tuple[FaceResult, ...]

    def __bool__(self) -> bool:
        return self.verdict == "bona_fide"

    def to_dict(self) -> dict[str, Any]:
        """The object that `facepad check --json` prints."""
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


@dataclass(frozen=True, slots=True)
class TrackedFace(FaceResult):
    """A face in a clip. It keeps its `track` number from frame to frame."""

    track: int = field(kw_only=True)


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
class ClipResult(Result):
    """A video or animated picture. `faces` has each track once, with its largest box."""

    faces: tuple[TrackedFace, ...]
    timeline: tuple[FrameResult, ...] = field(repr=False)


def summarise(source: str | None, faces: Sequence[FaceResult], threshold: float) -> Result:
    """A picture is what its largest face is, unless any face in it is an attack."""
    if not faces:
        return Result(source, "undecided", None, threshold, ("no_face",), ())
    attacked = any(face.verdict == "attack" for face in faces)
    if not attacked and not faces[0]:
        return Result(source, "undecided", None, threshold, faces[0].reasons, tuple(faces))
    score = min(face.score for face in faces if face.score is not None)
    return Result(source, "attack" if attacked else "bona_fide", score, threshold, (), tuple(faces))
