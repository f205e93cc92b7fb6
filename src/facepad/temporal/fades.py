"""Telling a cross-fade from movement. Neither makes a sudden change."""

from collections import deque

import numpy as np

from facepad.runtime.arrays import Floats, Pixels
from facepad.temporal.appearance import pattern_of, scene_of

_SECONDS = 2.0
_LEAST_CHANGE = 0.15  # The unlikeness of a fade's two ends.
_LEAST_SHARE = 0.25  # Of each end, in the frame between them.
_MOST_UNEXPLAINED = 0.08  # Of the change. Movement leaves 0.13 or more.


class Fades:
    """Halfway through a move, things are in a third place. Halfway through a fade, in both."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, Floats]] = deque()

    def update(self, image_rgb: Pixels, time: float) -> bool:
        """Whether a recent frame is a mixture of an earlier one and this one, which differ."""
        self._recent.append((time, pattern_of(scene_of(image_rgb))))
        while time - self._recent[0][0] > _SECONDS:
            self._recent.popleft()
        scenes = np.array([scene for _, scene in self._recent])
        cosine = scenes @ scenes.T
        first, middle = np.triu_indices(len(scenes) - 1, 1)
        ends, before, after = cosine[first, -1], cosine[first, middle], cosine[middle, -1]
        # The middle frame's least-squares weights for the two ends, times `spanned`.
        old, new, spanned = before - ends * after, after - ends * before, 1 - ends**2
        unexplained = spanned - old * before - new * after
        return bool(
            np.any(
                (1 - ends >= _LEAST_CHANGE)
                & (np.minimum(old, new) >= _LEAST_SHARE * (old + new))
                & (unexplained < _MOST_UNEXPLAINED * (1 - ends) * spanned)
            )
        )
