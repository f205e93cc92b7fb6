"""The evidence that a session has on one track since its last miss."""

import math

from facepad.temporal.clips import RULE
from facepad.temporal.evidence import STEP, Decision, Sample, weigh
from facepad.temporal.head import Head
from facepad.temporal.subject import Found

_STEADY = 8  # Degrees within which a head is at rest.


class Attempt:
    """Weighs one frame of each step, as a clip does, so that the frame rate changes no verdict."""

    def __init__(self, threshold: float) -> None:
        self.track: int | None = None
        self.judged_at = math.inf
        self.live_steps = 0
        self.evidence = Decision("undecided", None)
        self._threshold = threshold
        self._samples: list[Sample] = []
        self._heads: list[Head | None] = []
        self._started, self._step = 0.0, -1

    def add(self, found: Found | None, time: float) -> None:
        """Take the next frame. Those before the first that is judged are left out."""
        if found and found.face.score is not None:
            self.judged_at = time
            if self.track is None:
                self.track, self._started = found.sighting.track, time
        if self.track is None or (step := round((time - self._started) / STEP)) == self._step:
            return
        samples = self._samples
        if samples:
            samples[-1] = samples[-1]._replace(steps=step - self._step)
        samples.append(
            Sample.of(*found) if found else Sample(None, ("no_face",), samples[-1].sighting)
        )
        self._heads.append(Head.of(found.face) if found and found.is_live else None)
        self.live_steps += bool(found and found.is_live)
        self._step, self.evidence = step, weigh(samples, self._threshold, RULE)

    @property
    def rest(self) -> Head | None:
        """The pose in which the head has lately been at rest, if it has."""
        heads = sorted(filter(None, self._heads[-RULE.quorum :]))
        is_steady = len(heads) == RULE.quorum and heads[-1].yaw - heads[0].yaw <= _STEADY
        return heads[len(heads) // 2] if is_steady else None
