"""PCA and a support vector machine, as plain arrays."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from facepad.classifiers.linear import Features
from facepad.runtime.arrays import Floats
from facepad.runtime.part import Part

KernelName = Literal["linear", "rbf", "polynomial"]


class Block(Part, frozen=True, tag="block"):
    """One feature's place in a joined vector. `root` suits histograms (the Hellinger map)."""

    feature: str
    scale: float
    root: bool = False

    def __call__(self, features: Features) -> Floats:
        values = np.asarray(features[self.feature], np.float32)
        return (np.sqrt(values) if self.root else values) * np.float32(self.scale)


def join(blocks: Sequence[Block], features: Features) -> Floats:
    """Feature-level fusion: the scaled blocks side by side, (N, D)."""
    return np.concatenate([block(features) for block in blocks], axis=1)


class Projection(Part, frozen=True, tag="projection"):
    """Join the blocks, subtract `mean` (D,), and project on `axes` (K, D) if there are any."""

    blocks: tuple[Block, ...]
    mean: np.ndarray
    axes: np.ndarray | None = None

    def __call__(self, features: Features) -> Floats:
        centred = join(self.blocks, features)
        centred -= self.mean
        return centred if self.axes is None else centred @ self.axes.T


class Kernel(Part, frozen=True, tag="kernel"):
    """x.y, exp(-gamma |x - y|^2), or (gamma x.y + 1)^3."""

    name: KernelName
    gamma: float = 1.0

    def __call__(self, left: Floats, right: Floats) -> Floats:
        """The (N, M) kernel values of (N, K) and (M, K) vectors."""
        values: Floats = left @ right.T
        if self.name == "rbf":
            values *= 2
            values -= np.einsum("ij,ij->i", left, left)[:, np.newaxis]
            values -= np.einsum("ij,ij->i", right, right)
            values *= self.gamma
            np.exp(values, out=values)
        elif self.name == "polynomial":
            values *= self.gamma
            values += 1
            values *= values * values
        return values


class Machine(Part, frozen=True, tag="machine"):
    """A decision function: `support` is (S, K) and `weights` is (S,)."""

    kernel: Kernel
    support: np.ndarray
    weights: np.ndarray
    bias: float

    def __call__(self, vectors: Floats) -> Floats:
        rows = max(2**21 // len(self.support), 256)  # Bounds the kernel matrix held at once.
        parts = [
            self.kernel(vectors[start : start + rows], self.support) @ self.weights
            for start in range(0, len(vectors), rows)
        ]
        return np.concatenate(parts).astype(np.float64) + self.bias


class Svm(Part, frozen=True, tag="svm"):
    """`gain` turns the decision value, which is 1 on the edge of the SVM's margin, to log-odds."""

    projection: Projection
    machine: Machine
    gain: float = 3.0

    def margin(self, features: Features) -> Floats:
        return self.gain * self.machine(self.projection(features))
