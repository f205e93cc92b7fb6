"""A liveness session: is this person at the camera now?"""

import math
import random
import time as clock
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from facepad.faces.face import Face
from facepad.media.pictures import Color, Picture, PictureSource, load_picture
from facepad.model.results import BestFrame, FaceResult, Reason
from facepad.runtime.arrays import Pixels
from facepad.runtime.errors import InputError
from facepad.temporal.attempt import Attempt
from facepad.temporal.challenge import Challenge, Miss
from facepad.temporal.evidence import PER_SECOND
from facepad.temporal.following import Memory
from facepad.temporal.head import Head
from facepad.temporal.portrait import Portrait
from facepad.temporal.scripts import PACES, Prompt, scripts_for
from facepad.temporal.subject import Break, Found, Subject

ChallengeKind = Literal["turn", "none"]
Status = Literal["running", "passed", "failed", "expired"]
SessionReason = Reason | Miss | Break | Literal["attack", "timed_out", "abandoned"]

LONGEST_SESSION = 60.0
"""Seconds from the first frame."""
_SHORTEST_GAP = 0.08  # Seconds. A frame that comes sooner after a judged one is passed over.
_FROZEN_SECONDS = 3.0
_LONGEST_UNJUDGED = 1.8  # Just short of what the evidence rule never forgives.
_PAUSE = 2.0  # Seconds between two tries, in which to read why.
_SMALLEST_FACE = 60  # Pixels. Landmarks are too coarse in a smaller one.
_MOST_YAW: dict[ChallengeKind, float] = {"turn": 15, "none": 30}
_STEPS_WITHOUT_TURNS = 2 * PER_SECOND
_DARK = 35


@dataclass(frozen=True)
class SessionState:
    """Where a session stands. It is true only if `passed`."""

    status: Status = "running"
    prompt: Prompt | None = "face_forward"
    """None once it has ended. Left and right are the person's own."""
    holding: bool = False
    """Whether the head is where `prompt` wants it, and should stay there."""
    progress: float = 0.0
    reasons: tuple[SessionReason, ...] = ()
    """While it runs, what the person should mend. Afterwards, why it did not pass."""
    best_frame: BestFrame | None = None
    """None unless `passed`."""

    def __bool__(self) -> bool:
        return self.status == "passed"


class Session:
    """Takes one camera's frames in order. `Model.session` makes one; use it from one thread."""

    _challenge: Challenge | None

    def __init__(
        self,
        judge: Callable[[Picture, float, Memory], list[FaceResult]],
        threshold: float,
        challenge: ChallengeKind = "turn",
        mirrored: bool = False,
        seed: int | None = None,
    ) -> None:
        if challenge not in get_args(ChallengeKind):
            raise InputError(f"challenge must be 'turn' or 'none', not {challenge!r}")
        self._judge, self._threshold, self._kind = judge, threshold, challenge
        self._leftward = -1 if mirrored else 1
        self._random = random.SystemRandom() if seed is None else random.Random(seed)
        self._subject, self._memory = Subject(), Memory()
        self._misses: list[SessionReason] = []
        self._started, self._time, self._paused_until = math.inf, -math.inf, -math.inf
        self._state = SessionState()
        self._start_afresh()

    @property
    def state(self) -> SessionState:
        """What `update` last returned."""
        return self._state

    def update(
        self, frame: PictureSource, *, color: Color = "rgb", time: float | None = None
    ) -> SessionState:
        """Add a frame, whose `time` is in seconds and is now if left out.

        A session that has ended takes no more frames, and returns its last state.
        """
        if self._state.status != "running":
            return self._state
        time = clock.monotonic() if time is None else time
        if not math.isfinite(time):
            raise InputError(f"time must be a number of seconds, not {time}")
        if time < self._time:
            raise InputError(f"time went backwards, from {self._time} to {time}")
        if time - self._started > LONGEST_SESSION:
            self._state = self._end("expired", "timed_out", *self._state.reasons)
        elif time - self._time >= _SHORTEST_GAP:
            picture = load_picture(frame, color)
            faces = [_near_enough(face) for face in self._judge(picture, time, self._memory)]
            self._started, self._time = min(self._started, time), time
            self._state = self._next(picture, faces, frame if type(frame) is bytes else picture.rgb)
        return self._state

    def _next(
        self, picture: Picture, faces: Sequence[FaceResult], frame: bytes | Pixels
    ) -> SessionState:
        found = self._subject.find(picture, faces, self._time)
        if found == "person_changed":
            return self._end("failed", "person_changed")
        if isinstance(found, str):
            self._subject.release()
            if self._has_begun:
                return self._miss(found)
            self._start_afresh()
            found = None
        self._record(found, faces, frame)
        if self._attempt.evidence.verdict == "attack":
            return self._end("failed", "attack")
        if found and not found.face.reasons and found.sighting.age > _FROZEN_SECONDS:
            return self._end("failed", "frozen")

        advice = _advice(picture, found)
        if self._time - self._attempt.judged_at > _LONGEST_UNJUDGED:
            self._subject.release()
            if self._has_begun:
                return self._miss(*advice or ("face_lost",))
            self._start_afresh()
        if self._time < self._paused_until:
            return SessionState(reasons=advice or (self._misses[-1],))
        if not self._has_begun:
            if not (found and found.is_live and self._begin(found.face)):
                return SessionState(reasons=advice)
            if not self._subject.hold():
                return self._end("failed", "person_changed")
        return self._follow(found, advice)

    def _record(
        self, found: Found | None, faces: Sequence[FaceResult], frame: bytes | Pixels
    ) -> None:
        if found and self._attempt.track not in (None, found.sighting.track):
            self._start_afresh()  # Before a challenge. One face cannot vouch for the next.
        self._attempt.add(found, self._time)
        if not self._has_begun:
            self._portrait.forget()  # Until then, nobody checks that it is the same person.
        if found and found.face:
            self._portrait.add(frame, round(self._time - self._started, 3), found.face, faces)
        else:
            self._portrait.skip()

    def _begin(self, face: FaceResult) -> bool:
        """Draw the challenge, if a live person is at rest and facing the camera."""
        most_yaw = _MOST_YAW[self._kind]
        if self._attempt.evidence.verdict != "bona_fide" or abs(face.yaw or 0) > most_yaw:
            return False
        if self._kind == "turn":
            if (rest := self._attempt.rest) is None or abs(rest.yaw) > most_yaw:
                return False
            pace = PACES[len(self._misses)]
            script = self._random.choice(scripts_for(pace))
            self._challenge, self._rest = Challenge(script, pace.beat, self._time), rest
        self._has_begun = True
        return True

    def _follow(self, found: Found | None, advice: tuple[SessionReason, ...]) -> SessionState:
        live = found.face if found and found.is_live else None
        if challenge := self._challenge:
            head = None if live is None else Head.of(live)
            turn = None if head is None else head.turn_from(self._rest)
            if miss := challenge.update(self._time, turn and self._leftward * turn):
                return self._miss(miss, *advice)
            prompt, holding, progress = challenge.prompt, challenge.is_holding, challenge.progress
        else:
            prompt, holding = "face_forward", True
            progress = min(self._attempt.live_steps / _STEPS_WITHOUT_TURNS, 1.0)
        if progress == 1 and not self._portrait:
            return SessionState(progress=progress, reasons=advice)
        if progress == 1 and live and self._attempt.evidence.verdict == "bona_fide":
            best = self._portrait.best_frame()
            return replace(self._end("passed"), progress=1.0, best_frame=best)
        return SessionState("running", prompt, holding, progress, advice)

    def _miss(self, *reasons: SessionReason) -> SessionState:
        self._misses.append(reasons[0])
        if len(self._misses) == len(PACES):
            return self._end("failed", *self._misses, *reasons)
        self._start_afresh()
        self._paused_until = self._time + _PAUSE
        return SessionState(reasons=reasons)

    def _end(self, status: Status, *reasons: SessionReason) -> SessionState:
        self._subject, self._memory = Subject(), Memory()  # They hold thumbnails.
        self._start_afresh()
        return SessionState(status, None, reasons=tuple(dict.fromkeys(reasons)))

    def _start_afresh(self) -> None:
        """Nothing of a try outlives it, neither its evidence nor its best frame."""
        self._attempt, self._portrait = Attempt(self._threshold), Portrait(_MOST_YAW[self._kind])
        self._has_begun, self._rest = False, Head(0, 1)
        self._challenge = None


def _near_enough(face: FaceResult) -> FaceResult:
    if Face(face.box_xyxy).size >= _SMALLEST_FACE:
        return face
    return replace(face, verdict="undecided", score=None, reasons=("face_too_small", *face.reasons))


def _advice(picture: Picture, found: Found | None) -> tuple[SessionReason, ...]:
    """One thing at a time. Darkness or distance makes a face blurred and unclear too."""
    if found is None:
        is_dark = np.percentile(picture.rgb[::16, ::16], 98) < _DARK
        return ("too_dark" if is_dark else "no_face",)
    return ("too_dark",) if "too_dark" in found.face.reasons else found.face.reasons[:1]
