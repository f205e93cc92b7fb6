"""Fitting the smallest change to a base model's margin that mends its errors on one camera.

It is an SVM with an RBF kernel on PCA of the features, with four safeguards:

- The base margin counts toward the SVM's, so a face that the base gets right teaches nothing.
- There is no intercept, so the correction fades to zero away from the faces it was fitted on.
- Simulated recaptures of the live faces are attacks, so knowing a person is not enough.
- Where the base is surer than in any but its worst errors on this camera, its margin stands.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, minimize

from facepad.classifiers.fusion import Cascade, Classifier, WeightedSum
from facepad.classifiers.linear import Linear
from facepad.classifiers.svm import Kernel, Machine, Projection, Svm
from facepad.methods.adapt.observations import Observations
from facepad.runtime.arrays import Floats
from facepad.training.pca import fit_pca, fit_scaling, project

SURE = 3.0
"""A base margin this far from the threshold stands, unless the data shows such errors."""
_WORST_SHARE = 0.05  # Of a class. So few faces, which may be mislabelled, widen nothing.
_WANTED = 3.0  # How far from the threshold every face should end up.
_WANTED_OF_SIMULATED = 0.5  # Less, since some barely differ from their live source.
_COST = 10.0
_KERNEL = Kernel("rbf", 0.7)  # The features have a total variance of 1.
_TEXTURE_SHARE = 1 / 3
_COMPONENTS = 64
_SKETCH = 64
_BASE = "base margin"


@dataclass(frozen=True)
class Correction:
    """`svm` is added to a base margin that lies between `low` and `high`."""

    svm: Svm
    low: float
    high: float

    def fused_with(self, base: Classifier) -> Classifier:
        return Cascade(base, WeightedSum((base, self.svm), (1.0, 1.0)), self.low, self.high)

    def margins(self, faces: Observations) -> Floats:
        """What the fused classifier gives for faces whose base margins are known."""
        fused = self.fused_with(Linear(_BASE, np.ones(1), 0.0))
        return fused.margin({**faces.features, _BASE: faces.margins[:, np.newaxis]})


def fit_correction(faces: Observations, texture: str, threshold: float) -> Correction | None:
    """None if there is nothing to mend. `texture` names the MLBP, and `threshold` is a margin."""
    margins = faces.margins - threshold
    low = min(-SURE, float(np.quantile(margins[faces.live], _WORST_SHARE)) - 0.5)
    high = max(SURE, float(np.quantile(margins[faces.attack], 1 - _WORST_SHARE)) + 0.5)
    signs = np.where(faces.live, 1.0, -1.0)
    shortfalls = np.where(faces.simulated, _WANTED_OF_SIMULATED, _WANTED) - signs * margins
    # A face whose margin stands asks for no change. It only resists a push the wrong way.
    passive = (margins <= low) | (margins >= high)
    shortfalls[passive] = np.minimum(shortfalls[passive], 0)
    if shortfalls.max() <= 0:
        return None

    projection = _fit_projection(faces.where(~faces.simulated), texture)
    vectors = project(projection, faces.features)
    weights = _solve(_KERNEL(vectors, vectors), signs, shortfalls)
    if not (support := weights != 0).any():
        return None
    machine = Machine(_KERNEL, vectors[support], weights[support].astype(np.float32), 0.0)
    return Correction(Svm(projection, machine, gain=1.0), low + threshold, high + threshold)


def _fit_projection(faces: Observations, texture: str) -> Projection:
    """Principal axes, and random ones that keep the length of what those leave out.

    PCA alone drops just the directions in which a new camera or attack differs, and would put
    such a face in the midst of the known ones.
    """
    features = faces.features
    shares = {name: _TEXTURE_SHARE if name == texture else 1 - _TEXTURE_SHARE for name in features}
    scaling = fit_scaling(features, shares, roots=[texture])
    axes = fit_pca(scaling, features, _COMPONENTS).axes
    drawn = np.random.default_rng(0).standard_normal((_SKETCH, axes.shape[1]), np.float32)
    sketch = (drawn - drawn @ axes.T @ axes) / np.float32(_SKETCH**0.5)
    return Projection(scaling.blocks, scaling.mean, np.concatenate([axes, sketch]))


def _solve(gram: Floats, signs: Floats, shortfalls: Floats) -> Floats:
    """Each face's signed weight, from the SVM's dual.

    libsvm has no way to drop the intercept or give each face its own margin. Without an
    intercept, the dual has only bounds, which L-BFGS-B handles.
    """

    def loss(alphas: Floats) -> tuple[float, Floats]:
        moved = signs * (gram @ (signs * alphas).astype(gram.dtype))
        return float(alphas @ (moved / 2 - shortfalls)), moved - shortfalls

    start, limits = np.zeros(len(signs)), {"maxiter": 300}
    found = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(0, _COST), options=limits
    )
    weights: Floats = signs * found.x
    return weights
