"""Fitting a support vector machine to many long vectors. Needs no PyTorch."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC

from facepad.classifiers.linear import Features
from facepad.classifiers.svm import Kernel, Machine, Projection, Svm
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError
from facepad.training.pca import project

_FIRST_SET = 1024
_LARGEST_SET = 20_000  # libsvm holds its kernel matrix in 3.2 GB.
_SLACK = 0.01  # How far inside the margin a vector may lie and still be left out.


def fit_svm(
    projection: Projection,
    features: Features,
    live: NDArray[np.bool_],
    kernel: Kernel,
    cost: float = 10.0,
) -> Svm:
    """Fit an SVM on `projection`'s output. `live` (N,) is true for bona fide rows."""
    return Svm(projection, fit_machine(project(projection, features), live, kernel, cost))


def fit_machine(vectors: Floats, live: NDArray[np.bool_], kernel: Kernel, cost: float) -> Machine:
    """Fit to (N, K) vectors of about unit length, with the two classes weighing the same.

    libsvm solves a working set whose kernel matrix comes from one matrix product. Vectors that
    break the margin then join it, until none does, which is the solution for all N.
    """
    if live.all() or not live.any():
        raise DataError("training needs both bona fide and attack faces")
    weights = {side: len(live) / (2 * np.sum(live == side)) for side in (False, True)}
    order = np.random.default_rng(0).permutation(len(live))
    working = np.concatenate([order[live[order] == side][: _FIRST_SET // 2] for side in weights])
    tried = np.zeros(len(live), np.uint8)
    while len(working) <= _LARGEST_SET:
        tried[working] += tried[working] < 2
        chosen = vectors[working]
        solver = SVC(C=cost, kernel="precomputed", class_weight=weights)
        solver.fit(kernel(chosen, chosen), live[working])
        machine = _machine(solver, kernel, chosen)
        outside = np.setdiff1d(order, working)
        if not len(outside):
            return machine
        margins = (machine(vectors) * np.where(live, 1, -1))[outside]
        breaking = outside[np.argsort(margins)[: np.sum(margins < 1 - _SLACK)]]
        if not len(breaking):
            return machine
        # A vector is dropped once at most, so the loop ends.
        kept = np.union1d(working[solver.support_], working[tried[working] > 1])
        growth = 8 if len(kept) > 0.9 * len(working) else 1  # Then most vectors are support.
        added = max(min(growth * len(kept), _LARGEST_SET - len(kept)), _FIRST_SET)
        working = np.concatenate([kept, breaking[:added]])

    # The support vectors alone outgrow the working set: leave all N to libsvm, which is slow.
    name = "poly" if kernel.name == "polynomial" else kernel.name
    solver = SVC(
        C=cost, kernel=name, gamma=kernel.gamma, coef0=1, class_weight=weights, cache_size=2000
    )
    return _machine(solver.fit(vectors, live), kernel, vectors)


def _machine(solver: Any, kernel: Kernel, vectors: Floats) -> Machine:
    support, weights = vectors[solver.support_], solver.dual_coef_[0].astype(np.float32)
    if kernel.name == "linear":  # One vector does the work of them all.
        support, weights = (weights @ support)[np.newaxis], np.ones(1, np.float32)
    return Machine(kernel, support, weights, float(solver.intercept_[0]))
