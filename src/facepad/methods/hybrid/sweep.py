"""The PCA and SVM settings that `hybrid` tries, and their margins on frames held out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from facepad.classifiers.linear import Features
from facepad.classifiers.svm import Kernel, KernelName, Projection, Svm
from facepad.methods.hybrid.settings import COMPONENTS, Fusion
from facepad.methods.papers.cache import Work, digest
from facepad.runtime.arrays import Floats
from facepad.training.pca import Pca, fit_pca, fit_scaling, project
from facepad.training.svm import fit_machine, fit_svm

CNN, MLBP = "cnn", "mlbp"
KERNELS: tuple[KernelName, ...] = get_args(KernelName)
WHITENINGS = (0.0, 0.5)
COSTS = (10.0, 1.0)
"""The linear kernel tries both. The others separate the training data, so C hardly matters."""
FUSED_SHARES = (0.01, 0.03, 0.1, 0.5, 0.9)
_GAMMA: dict[KernelName, float] = {"linear": 1.0, "rbf": 0.5, "polynomial": 2.0}


@dataclass(frozen=True)
class Choice:
    """One classifier's settings."""

    cnn_share: float
    """The network's share of the variance: 0 is MLBP alone, and 1 the network alone."""
    kernel: KernelName
    components: int | None = None
    """None stands for no PCA."""
    whiten: float = 0.0
    cost: float = 10.0
    root: bool = True
    """Whether MLBP's square roots are used."""
    as_they_are: bool = False
    """Whether two features are joined with no scaling of their own, whatever `cnn_share` is."""

    def serves(self, fusion: Fusion) -> bool:
        """Whether this is an SVM of that kind of classifier."""
        own = {0.0: "mlbp", 1.0: "cnn"}.get(self.cnn_share, "feature")
        return own == fusion or (fusion == "score" and own != "feature")

    def margins(self, margins: Mapping["Choice", Floats]) -> Floats:
        return margins[self]

    def __str__(self) -> str:
        words: list[str] = [self.kernel]
        if self.serves("feature"):
            words.append("unscaled" if self.as_they_are else f"CNN share {self.cnn_share:g}")
        words += [] if self.root or self.serves("cnn") else ["no root"]
        if self.components:
            words += [f"{self.components} PCs", f"whitening {self.whiten:g}"]
        return ", ".join([*words, f"C {self.cost:g}"])

    def scaling(self, features: Features) -> Projection:
        shares = {MLBP: 1 - self.cnn_share, CNN: self.cnn_share}
        used = {name: share for name, share in shares.items() if share}
        roots = [MLBP] if self.root else []
        scaling = fit_scaling(features, used, roots)
        if self.as_they_are:  # Each feature's share is then its own variance.
            variances = {one.feature: used[one.feature] / one.scale**2 for one in scaling.blocks}
            return fit_scaling(features, variances, roots)
        return scaling

    def fit(self, features: Features, live: NDArray[np.bool_]) -> Svm:
        projection = self.scaling(features)
        if self.components:
            projection = _pca(projection, features).projection(self.components, self.whiten)
        return fit_svm(projection, features, live, _kernel(self), self.cost)


def grid(
    fusions: Sequence[Fusion],
    faithful: bool = False,
    kernels: Iterable[KernelName] = KERNELS,
    components: Iterable[int | None] = (None, *COMPONENTS),
) -> list[Choice]:
    """Every SVM that `fusions` can use. The paper has no roots, scaling or whitening."""
    shares = (0.0, 1.0, *((0.5,) if faithful else FUSED_SHARES))
    choices = [
        Choice(share, kernel, count, whiten, cost, root=not faithful, as_they_are=faithful)
        for share, count, kernel in product(shares, components, kernels)
        for cost in (COSTS if kernel == "linear" else COSTS[:1])
        for whiten in (WHITENINGS if count and not faithful else (0.0,))
    ]
    return [choice for choice in choices if any(map(choice.serves, fusions))]


def sweep(
    choices: Sequence[Choice],
    features: Features,
    live: NDArray[np.bool_],
    held_out: Features,
    work: Work,
) -> dict[Choice, Floats]:
    """Fit each choice to `features` and return its margins on `held_out`."""
    contents = {name: digest(features[name], held_out[name]) for name in features}
    margins: dict[Choice, Floats] = {}
    for (share, *_), run in groupby(choices, lambda c: (c.cnn_share, c.root, c.as_they_are)):
        group = list(run)
        used = [contents[name] for name, used in ((MLBP, share < 1), (CNN, share > 0)) if used]
        found = work.array(
            "margins",
            digest(used, live, group, COMPONENTS, _GAMMA),
            lambda group=group: _margins(group, features, live, held_out, work),  # type: ignore[misc]
        )
        margins.update(zip(group, found, strict=True))
    return margins


def _margins(
    choices: list[Choice],
    features: Features,
    live: NDArray[np.bool_],
    held_out: Features,
    work: Work,
) -> Floats:
    """(choices, N) margins, for choices that share one scaling and so one PCA."""
    scaling = choices[0].scaling(features)
    pca = _pca(scaling, features) if any(choice.components for choice in choices) else None
    margins = []
    steps = work.track(choices, "Fitting SVMs", len(choices))
    for reduced, run in groupby(steps, lambda choice: bool(choice.components)):
        basis = Projection(scaling.blocks, scaling.mean, pca.axes) if pca and reduced else scaling
        vectors = project(basis, features), project(basis, held_out)
        for choice in run:
            fit, held = vectors
            if pca and choice.components:
                factors = pca.factors(choice.components, choice.whiten)
                fit, held = (part[:, : len(factors)] * factors for part in vectors)
            machine = fit_machine(fit, live, _kernel(choice), choice.cost)
            margins.append(Svm(basis, machine).gain * machine(held))
    return np.array(margins)


def _pca(scaling: Projection, features: Features) -> Pca:
    # Always as many axes, so that a choice fitted alone equals the one that the sweep measured.
    return fit_pca(scaling, features, COMPONENTS[-1])


def _kernel(choice: Choice) -> Kernel:
    return Kernel(choice.kernel, _GAMMA[choice.kernel])
