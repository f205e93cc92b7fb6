"""`vote`'s matchers, and the margins of each way to combine them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.neighbours import Gallery, MajorityVote, nearest_margin, vote, weighted
from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Feature
from facepad.features.lbp import Ovlbp
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import Extract, Finder, Frame, extract
from facepad.methods.papers.network import Tuned, fine_tune
from facepad.methods.papers.selection import WEIGHTS
from facepad.methods.papers.tuning import Tuning
from facepad.methods.vote.gallery import fit_gallery
from facepad.methods.vote.tuning import VOTE_SCALE
from facepad.runtime.arrays import Floats

Rows = NDArray[np.intp]
CNN, OVLBP, FUSED, VOTED = "CNN", "OVLBP", "CNN + OVLBP, weighted sum", "Majority vote"
_CROP_SIZE = 120
_QUERIES = 256


@dataclass(frozen=True)
class Matcher:
    """One way to compare faces: `columns` of the (N, D) `values` that `extractor` made.

    Matchers with one method and setting are equal, so a choice carries over to a new network.
    """

    method: str
    setting: str
    crop: AlignedCrop = field(compare=False)
    extractor: Extract = field(compare=False)
    values: Floats = field(compare=False)
    columns: slice | None = field(default=None, compare=False)

    def gallery(self, rows: Rows) -> Gallery:
        return fit_gallery(self.method.lower(), self.values[rows], self.columns or slice(None))


@dataclass(frozen=True)
class Candidate:
    """A method with its settings: one matcher, or the network's and OVLBP's with a weight."""

    method: str
    matchers: tuple[Matcher, ...]
    weight: float = 1.0

    def __str__(self) -> str:
        weight = [f"CNN weight {self.weight:g}"] if len(self.matchers) > 1 else []
        return "; ".join([*(m.setting for m in self.matchers if m.setting), *weight])

    def using(self, matchers: Sequence[Matcher]) -> "Candidate":
        """The same settings, with the features that `matchers` hold."""
        return replace(self, matchers=tuple(matchers[matchers.index(m)] for m in self.matchers))

    def fit(self, rows: Rows, live: NDArray[np.bool_]) -> tuple[dict[str, Feature], MajorityVote]:
        """The features and classifier of a model that searches the frames in `rows`."""
        cnn, ovlbp = (matcher.gallery(rows) for matcher in self.matchers)
        features = {
            matcher.method.lower(): Feature(matcher.crop, matcher.extractor)
            for matcher in self.matchers
        }
        return features, MajorityVote((cnn, ovlbp), self.weight, live[rows])


def geometries(faithful: bool) -> dict[str, Extract]:
    """The paper's OVLBP has 36 regions that overlap by half."""
    others = {
        "60 pixels, 36 regions apart": Ovlbp(overlap=False),
        "60 pixels, 121 overlapped": Ovlbp(),
    }
    return {**({} if faithful else others), "35 pixels, 36 overlapped": Ovlbp(size=35)}


def hand_made_matchers(
    frames: Sequence[Frame],
    methods: Mapping[str, Mapping[str, Extract]],
    finder: Finder,
    work: Work,
) -> list[Matcher]:
    """A matcher for each setting of each method."""
    crop = AlignedCrop(finder.landmarker, "eyes", _CROP_SIZE)
    return [
        Matcher(
            method, setting, crop, one, extract(frames, crop, one, work, f"Extracting {method}")
        )
        for method, extractors in methods.items()
        for setting, one in extractors.items()
    ]


def network_matchers(
    frames: Sequence[Frame], train: Rows, finder: Finder, tuning: Tuning, work: Work
) -> tuple[list[Matcher], Tuned]:
    """Fine-tune on the frames in `train`, and return a matcher for each candidate layer."""
    crop = AlignedCrop(finder.landmarker, "eyes", tuning.size, VOTE_SCALE * tuning.context)
    tuned = fine_tune([frames[row] for row in train], crop, tuning, work)
    values = extract(frames, crop, tuned.embedding, work, "Extracting CNN features")
    layers = tuned.encoder.columns.items()
    return [Matcher(CNN, name, crop, tuned.embedding, values, at) for name, at in layers], tuned


def search(
    matchers: Sequence[Matcher], known: Rows, queries: Rows, live: NDArray[np.bool_]
) -> dict[Candidate, Floats]:
    """Every candidate's margins on the frames in `queries`, with those in `known` as gallery."""
    galleries = {matcher: matcher.gallery(known) for matcher in matchers}
    pairs = list(product(*([m for m in matchers if m.method == name] for name in (CNN, OVLBP))))
    parts: dict[Candidate, list[Floats]] = defaultdict(list)
    for start in range(0, len(queries), _QUERIES):
        rows = queries[start : start + _QUERIES]
        distances = {m: g.distances({g.feature: m.values[rows]}) for m, g in galleries.items()}
        alone = {matcher: nearest_margin(distances[matcher], live[known]) for matcher in matchers}
        for matcher, margin in alone.items():
            parts[Candidate(matcher.method, (matcher,))].append(margin)
        for pair, weight in product(pairs, WEIGHTS):
            fused = nearest_margin(weighted([distances[m] for m in pair], weight), live[known])
            parts[Candidate(FUSED, pair, weight)].append(fused)
            parts[Candidate(VOTED, pair, weight)].append(vote([*(alone[m] for m in pair), fused]))
    return {candidate: np.concatenate(margins) for candidate, margins in parts.items()}


def of_method(margins: Mapping[Candidate, Floats], method: str) -> dict[Candidate, Floats]:
    return {candidate: one for candidate, one in margins.items() if candidate.method == method}
