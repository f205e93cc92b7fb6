"""Nearest-neighbour decisions by Manhattan distance, and the majority vote over them."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.linear import Features
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.part import Part

_GAIN = 20.0  # From the relative gap between the two distances to something like log-odds.
_SLICE = 96
_TIE = 1e-9  # A tie counts as an attack.


class Gallery(Part, frozen=True, tag="gallery"):
    """(M, D) training vectors, taken from a feature's columns from `first_column` on.

    With a `step` they are bytes that count steps up from `low`: a search then reads a quarter
    of the memory. `unit` is the distance that counts as 1, so that galleries can be summed.
    """

    feature: str
    vectors: np.ndarray
    unit: float = 1.0
    first_column: int = 0
    low: float = 0.0
    step: float | None = None

    def distances(self, features: Features) -> Floats:
        """The (N, M) Manhattan distances. A vector that is not finite has none: NaN."""
        values = features[self.feature][:, self.first_column :][:, : self.vectors.shape[1]]
        if self.step is None:
            found = _manhattan(np.ascontiguousarray(values, np.float32), self.vectors, cv2.CV_32F)
        else:
            found = _manhattan(to_steps(values, self.low, self.step), self.vectors, cv2.CV_32S)
        found[~np.isfinite(values).all(axis=1)] = np.nan
        return found / np.float32(self.unit)


def to_steps(values: Floats, low: float, step: float) -> Pixels:
    """Round to bytes. Clipping shortens every distance alike, so it changes no neighbour."""
    return np.nan_to_num(np.rint((values - low) / step)).clip(0, 255).astype(np.uint8)


def _manhattan(queries: Floats | Pixels, vectors: Floats | Pixels, depth: int) -> Floats:
    distances = np.empty((len(queries), len(vectors)), np.float32)
    # From Python, OpenCV gives distances only in sorted order. Short slices keep its sort cheap.
    for start in range(0, len(vectors), _SLICE):
        part = vectors[start : start + _SLICE]
        try:
            found, order = cv2.batchDistance(
                queries, part, depth, None, None, cv2.NORM_L1, len(part)
            )
        except cv2.error as error:
            raise ValueError("the gallery does not fit its feature") from error
        np.put_along_axis(distances, start + order.astype(np.intp), found, axis=1)
    return distances


def nearest_margin(distances: Floats, live: NDArray[np.bool_]) -> Floats:
    """Positive where the nearest of the M vectors is live, from (N, M) distances."""
    to_live = distances[:, live].min(axis=1).astype(np.float64)
    to_attack = distances[:, ~live].min(axis=1).astype(np.float64)
    margin: Floats = _GAIN * (to_attack - to_live) / np.maximum(to_attack + to_live, _TIE) - _TIE
    return margin


def weighted(distances: Sequence[Floats], weight: float) -> Floats:
    """The weighted sum rule for two matchers; `weight` is the first one's."""
    first, second = distances
    return weight * first + (1 - weight) * second


def vote(margins: Sequence[Floats]) -> Floats:
    """The median margin. At any threshold it decides as the majority of an odd number does."""
    median: Floats = np.median(margins, axis=0)
    return median


class MajorityVote(Part, frozen=True, tag="majority_vote"):
    """The vote of three nearest neighbours: in each gallery, and by their weighted distance.

    Both galleries hold the same M faces, and `live` (M,) says which are bona fide.
    """

    galleries: tuple[Gallery, Gallery]
    weight: float
    live: np.ndarray

    def margin(self, features: Features) -> Floats:
        distances = [gallery.distances(features) for gallery in self.galleries]
        distances.append(weighted(distances, self.weight))
        return vote([nearest_margin(one, self.live) for one in distances])
