"""What a network is shown, and how often: real pictures, and attacks simulated from live ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from facepad.methods.finetune.examples import Example, balanced_weights
from facepad.runtime.arrays import Box, Floats, Pixels
from facepad.training.drawing import simulate_artwork, simulate_drawing
from facepad.training.simulation.attacks import HoldUp, fill_frame
from facepad.training.simulation.rooms import in_a_room
from facepad.training.simulation.shot import Shot

Simulate = Callable[[Shot, float, np.random.Generator], Shot]
"""From a live shot, and the width in faces of the view that will be taken, to a false one."""
Answers = tuple[float, float]
"""Is it live? Is it a photo and not artwork? NaN teaches nothing."""


@dataclass(frozen=True)
class Pool:
    """Examples that make up `share` of the draws. `answers` holds for those simulated."""

    examples: Sequence[Example]
    share: float
    simulate: Simulate | None = None
    answers: Answers = (0, np.nan)
    anywhere: bool = False
    """The pictures show things, so any place in them can stand in for a face."""
    photos: bool = False
    """They are a photographer's, so most views give them a webcam's look, and many a room."""

    @cached_property
    def _cumulative(self) -> Floats:
        return balanced_weights(self.examples).cumsum()

    def draw(self, rng: np.random.Generator) -> tuple[Shot, Answers]:
        """A shot that is not yet simulated, and the answers for it once it is."""
        example = self.examples[int(np.searchsorted(self._cumulative[:-1], rng.random()))]
        real = (1, 1) if example.live else (0, np.nan)
        shot = example.shot()
        if self.anywhere:
            move = shot.extent * rng.uniform(0.25, 0.75, 2) - shot.face.centre
            shot = Shot(shot.image, shot.face.moved(*move.astype(int).tolist()))
        return shot, self.answers if self.simulate else real

    def draw_scene(self, rng: np.random.Generator) -> tuple[Shot, Answers]:
        shot, answers = self.draw(rng)
        return in_a_room(shot, rng) if self.photos and rng.random() < 0.5 else shot, answers


def pick(pools: Sequence[Pool], rng: np.random.Generator) -> Pool:
    shares = np.array([pool.share for pool in pools])
    return pools[rng.choice(len(pools), p=shares / shares.sum())]


def with_simulated(live: Sequence[Pool], others: Sequence[Pool], amount: float = 1) -> list[Pool]:
    """All the pools, and attacks and artwork made from the `live` ones in their proportions.

    The classes are even if the real attacks' share is 0.55 of the live share, or if there are
    none and `amount` is 2.2.
    """
    kinds: list[tuple[float, Simulate, Answers]] = [
        (0.28, HoldUp(partial(_any_shot, live)), (0, np.nan)),
        (0.14, fill_frame, (0, np.nan)),
        (0.03, partial(_drawn, simulate_drawing), (0, 0)),
        (0.03, partial(_drawn, simulate_artwork), (np.nan, 0)),
    ]
    made = [
        replace(one, share=one.share * part * amount, simulate=simulate, answers=answers)
        for part, simulate, answers in kinds
        for one in live
    ]
    return [*live, *others, *made]


def with_recaptured(live: Sequence[Pool], others: Sequence[Pool]) -> list[Pool]:
    """The same for texture, where the real attacks' share should be 0.7 of the live faces'."""
    made = (replace(one, share=one.share * 0.3, simulate=fill_frame) for one in live)
    return [*live, *others, *made]


def _any_shot(pools: Sequence[Pool], rng: np.random.Generator) -> Shot:
    return pick(pools, rng).draw_scene(rng)[0]


def _drawn(
    draw: Callable[[Pixels, Box, np.random.Generator], Pixels],
    shot: Shot,
    view: float,
    rng: np.random.Generator,
) -> Shot:
    near = shot.around(min(view / 2, 1.5) * rng.uniform(0.8, 1.1, 4))
    return near.showing(draw(near.image, near.face.box_xyxy, rng))
