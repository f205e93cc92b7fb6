"""`hybrid`'s two features, and fitting and fusing their SVMs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.fusion import Classifier, WeightedSum
from facepad.classifiers.linear import Features
from facepad.faces.aligned import AlignedCrop
from facepad.features.feature import Feature
from facepad.features.lbp import Mlbp
from facepad.methods.hybrid.settings import Fusion
from facepad.methods.hybrid.sweep import CNN, KERNELS, MLBP, Choice, sweep
from facepad.methods.papers.assembly import Job
from facepad.methods.papers.cache import Work
from facepad.methods.papers.frames import Extract, Finder, Frame, augmented, extract, is_live, relit
from facepad.methods.papers.network import Tuned, check_trainable, fine_tune
from facepad.methods.papers.selection import WEIGHTS, best, least_wrong, pooled_error
from facepad.methods.papers.tuning import Tuning
from facepad.runtime.arrays import Floats

MLBP_SIZE = 288
ALLOWANCE = 0.005
"""A few frames of a few dev people, which say nothing of another session."""
Parts = Mapping[str, tuple[AlignedCrop, Extract]]


@dataclass(frozen=True)
class Recipe:
    """How frames with faces become the features that some `choices` are fitted to."""

    choices: Sequence[Choice]
    finder: Finder
    tuning: Tuning
    work: Work
    copies: int = 1
    """Pictures a frame for PCA and the SVMs, the original among them."""
    mlbp_size: int = MLBP_SIZE

    @classmethod
    def of(cls, choices: Sequence[Choice], tuning: Tuning, job: Job) -> "Recipe":
        """Name a missing device or backbone now, and not after the faces have been found."""
        copies = tuning.copies if job.settings.faithful else 1
        recipe = cls(choices, job.finder, tuning, job.work, copies)
        if recipe.needs_network:
            check_trainable(tuning, job.work)
        return recipe

    @property
    def needs_network(self) -> bool:
        return any(choice.cnn_share > 0 for choice in self.choices)

    def train(self, frames: Sequence[Frame], *, to_save: bool = False) -> "Training":
        """Fine-tune on `frames`. A model `to_save` is fitted to its own int8 network's features."""
        parts: dict[str, tuple[AlignedCrop, Extract]] = {}
        landmarker, tuning, tuned = self.finder.landmarker, self.tuning, None
        if any(choice.cnn_share < 1 for choice in self.choices):
            parts[MLBP] = AlignedCrop(landmarker, "landmarks", self.mlbp_size), Mlbp()
        if self.needs_network:
            crop = AlignedCrop(landmarker, "landmarks", tuning.size, tuning.context)
            tuned = fine_tune(frames, crop, tuning, self.work)
            parts[CNN] = crop, tuned.embedding if to_save else tuned.fastest
        pictures = [*frames, *augmented(frames, tuning.views, self.copies)]
        return Training(parts, tuned, describe(pictures, parts, self.work), is_live(pictures))

    def validate(
        self, train: Sequence[Frame], dev: Sequence[Frame]
    ) -> tuple[dict[Choice, Floats], NDArray[np.bool_]]:
        """Each choice's margins on the dev frames, and their labels.

        They come from a trial network of one epoch that never sees those frames. Dev frames often
        share the training frames' sessions, and then every setting is perfect on them. So each
        counts twice: as it is, and after all those, relit.
        """
        trial = replace(self, tuning=replace(self.tuning, epochs=1)).train(train)
        held = [*dev, *relit(dev)]
        values = describe(held, trial.parts, self.work)
        return sweep(self.choices, trial.values, trial.live, values, self.work), is_live(held)


def describe(frames: Sequence[Frame], parts: Parts, work: Work) -> Features:
    return {
        name: extract(frames, crop, extractor, work, f"Extracting {name.upper()} features")
        for name, (crop, extractor) in parts.items()
    }


@dataclass(frozen=True)
class Training:
    """The features of the training pictures, and what made them."""

    parts: Parts
    tuned: Tuned | None
    values: Features
    live: NDArray[np.bool_]

    def features(self) -> dict[str, Feature]:
        """The parts as a model holds them."""
        return {
            name: Feature(crop, self.tuned.embedding if self.tuned and name == CNN else Mlbp())
            for name, (crop, _) in self.parts.items()
        }

    def fit(self, choice: "Choice | ScoreFusion") -> Classifier:
        if isinstance(choice, Choice):
            return choice.fit(self.values, self.live)
        weighted = ((choice.cnn, choice.weight), (choice.mlbp, 1 - choice.weight))
        members = {self.fit(member): weight for member, weight in weighted if weight}
        return WeightedSum(tuple(members), tuple(members.values()))


@dataclass(frozen=True)
class ScoreFusion:
    """Equation 10: `weight` times the network's SVM, plus the rest times MLBP's."""

    cnn: Choice
    mlbp: Choice
    weight: float

    def __str__(self) -> str:
        return f"CNN weight {self.weight:g} (CNN: {self.cnn}; MLBP: {self.mlbp})"

    def margins(self, margins: Mapping[Choice, Floats]) -> Floats:
        return self.weight * margins[self.cnn] + (1 - self.weight) * margins[self.mlbp]


def choose(
    fusion: Fusion,
    margins: Mapping[Choice, Floats],
    live: NDArray[np.bool_],
    allowance: float = ALLOWANCE,
) -> Choice | ScoreFusion:
    """The best classifier of that kind. A sum pairs SVMs of one kernel, as Table 9 does.

    The paper's best kernel gives way only to an error that is lower by more than `allowance`.
    """
    found: dict[str, Choice | ScoreFusion] = {}
    for kernel in KERNELS:
        if some := {c: m for c, m in margins.items() if c.kernel == kernel and c.serves(fusion)}:
            found[kernel] = _best_sum(some, live) if fusion == "score" else best(some, live)
    winner = best({one: one.margins(margins) for one in found.values()}, live)
    usual = found.get("polynomial", winner)
    errors = [pooled_error(one.margins(margins), live) for one in (usual, winner)]
    return usual if errors[0] < errors[1] + allowance else winner


def _best_sum(margins: Mapping[Choice, Floats], live: NDArray[np.bool_]) -> ScoreFusion:
    """Take the best SVM for each feature alone, then search the weight.

    Of the weights with the lowest error, the middle one is taken. Where both features are perfect,
    a loss would give all the weight to the more confident, and lose the other's second opinion.
    """
    cnn, mlbp = (
        best({c: m for c, m in margins.items() if c.cnn_share == share}, live) for share in (1, 0)
    )
    fusions = [ScoreFusion(cnn, mlbp, weight) for weight in WEIGHTS]
    equals = least_wrong({fusion: fusion.margins(margins) for fusion in fusions}, live)
    return equals[len(equals) // 2]
