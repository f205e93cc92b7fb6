"""Whether a head follows a script. It sees only times and angles."""

from itertools import pairwise
from typing import Literal

from facepad.temporal.scripts import Prompt, Script

Miss = Literal["wrong_way", "too_early", "too_late"]

TURNED, RETURNED = 22, 12
"""Degrees from the pose at rest. Between the two, the head counts as where it last was."""
_LEFTWARD: dict[Prompt, int] = {"turn_left": 1, "face_forward": 0, "turn_right": -1}
# A move is timed by its start, a third of the way along, since people differ less in that.
_START = 1 / 3
_REACTION = 0.3  # Seconds from a prompt. Nobody starts sooner, so the beat for it opens then.
_LONGEST_MOVE = 1.2


class Challenge:
    """One try at one script, by a head that faces forward at `time`.

    What counts as a move, and when it started, depends on the frames alone and never on the
    script. The bound in `scripts.py` rests on that.
    """

    def __init__(self, script: Script, beat: float, time: float) -> None:
        self._script, self._beat = script, beat
        self._made = 0
        self._pose: Prompt = "face_forward"
        self._since = self._time = time
        self._recent = [(time, 0.0)]

    @property
    def is_done(self) -> bool:
        return self._made == len(self._script)

    @property
    def progress(self) -> float:
        return self._made / len(self._script)

    @property
    def is_holding(self) -> bool:
        return self.is_done or self._time < self._asked_at

    @property
    def prompt(self) -> Prompt:
        return self._pose if self.is_holding else self._script[self._made].prompt

    @property
    def _asked_at(self) -> float:
        return self._since + self._script[self._made].beats * self._beat

    def update(self, time: float, leftward: float | None) -> Miss | None:
        """Take the next frame's turn in degrees, or None if unknown. A miss is final."""
        self._time = time
        if self.is_done:
            return None
        if time - self._asked_at > _REACTION + self._beat + _LONGEST_MOVE:
            return "too_late"
        if leftward is None:
            return None
        lately = [seen for seen in self._recent if time - seen[0] <= _LONGEST_MOVE]
        self._recent = [*(lately or self._recent[-1:]), (time, leftward)]
        return None if (pose := self._pose_at(leftward)) == self._pose else self._move_to(pose)

    def _move_to(self, pose: Prompt) -> Miss | None:
        move, waited = self._script[self._made], self._start_of_move(pose) - self._asked_at
        if move.beats and waited <= _REACTION:
            return "too_early"
        if pose != move.prompt:
            return "wrong_way"
        if waited > _REACTION + self._beat:
            return "too_late"
        self._made, self._pose, self._since = self._made + 1, pose, self._time
        self._recent = self._recent[-1:]
        return None

    def _start_of_move(self, pose: Prompt) -> float:
        """When the head last passed the start of its way from where it lately was to `pose`."""
        direction = _LEFTWARD[pose] - _LEFTWARD[self._pose]
        way = [(time, direction * leftward) for time, leftward in self._recent]
        origin, goal = min(at for _, at in way), TURNED if _LEFTWARD[pose] else -RETURNED
        start = origin + _START * (goal - origin)
        for (later, to), (earlier, at) in pairwise(reversed(way)):
            if at <= start < to:
                return earlier + (later - earlier) * (start - at) / (to - at)
        return way[0][0]

    def _pose_at(self, leftward: float) -> Prompt:
        if side := _LEFTWARD[self._pose]:
            return self._pose if side * leftward > RETURNED else "face_forward"
        if abs(leftward) < TURNED:
            return "face_forward"
        return "turn_left" if leftward > 0 else "turn_right"
