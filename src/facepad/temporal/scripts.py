"""The scripts that a challenge is drawn from. No movement of a head answers two of one set.

A script is a run of moves: turn to a side, face forward, and so on. Before each move the head
holds still for some beats, and the move must start within the beat after that. So two moves
that differ in direction or beats exclude each other, and since no script begins with another,
frames that ignore the prompts answer one script at most.
"""

from functools import cache
from itertools import filterfalse, islice, pairwise, product
from typing import Literal, NamedTuple

Prompt = Literal["face_forward", "turn_left", "turn_right"]
_FORWARD: tuple[Prompt, ...] = ("face_forward",)
_SIDES: tuple[Prompt, ...] = ("turn_left", "turn_right")
_MOVE_SECONDS = 1.15  # About what a person takes. It only ranks scripts.


class Move(NamedTuple):
    beats: int
    """How long the pose before it is held."""
    prompt: Prompt


Script = tuple[Move, ...]


class Pace(NamedTuple):
    scripts: int
    beat: float
    """Seconds."""
    longest_hold: int
    """Beats."""


PACES = (Pace(160, 1.2, 2), Pace(1000, 2.2, 1), Pace(1000, 2.2, 1))
"""One for each try. The chances of guessing add up to 1/160 + 2/1000, which is under 1%."""


@cache
def scripts_for(pace: Pace) -> tuple[Script, ...]:
    """A set that is quick on average: its quickest script grows a move for as long as that pays."""

    @cache
    def seconds(script: Script) -> float:
        return sum(_MOVE_SECONDS + move.beats * pace.beat for move in script)

    def grown(script: Script) -> list[Script]:
        prompts = _FORWARD if len(script) % 2 else _SIDES
        return [(*script, Move(*move)) for move in product(range(pace.longest_hold + 1), prompts)]

    is_to_and_fro = cache(_is_to_and_fro)
    ends: list[Script] = [()]
    best: list[Script] = []
    while True:
        ends = sorted([*ends[1:], *grown(ends[0])], key=seconds)
        chosen = list(islice(filterfalse(is_to_and_fro, ends), pace.scripts))
        if len(best) == pace.scripts and sum(map(seconds, chosen)) > sum(map(seconds, best)):
            return tuple(best)
        best = chosen


def _is_to_and_fro(script: Script) -> bool:
    """Whether a head that swings steadily could answer it, as it can any single turn."""
    turns, returns = script[::2], script[1::2]
    alternates = all(a.prompt != b.prompt for a, b in pairwise(turns))
    return alternates and all(
        len({move.beats for move in run}) <= 1 for run in (turns[1:], returns)
    )
