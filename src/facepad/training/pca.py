"""Scaling feature blocks and fitting PCA to them. Needs no PyTorch."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from sklearn.utils.extmath import randomized_svd

from facepad.classifiers.linear import Features
from facepad.classifiers.svm import Block, Projection
from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError

_ROWS = 2048  # Rows at a time, so that a large matrix is never copied whole.
_RANK_CUT = 1e-4  # An axis with less than this share of the first one's spread is rounding.


def fit_scaling(
    features: Features, shares: Mapping[str, float], roots: Collection[str] = ()
) -> Projection:
    """Centre and join the features named in `shares`, each with that share of a variance of 1.

    Unscaled, a network's activations drown a histogram. Features in `roots` are histograms whose
    square roots are used.
    """
    blocks, means = [], []
    for name, share in shares.items():
        plain = Block(name, 1.0, name in roots)
        count = len(features[name])
        mean = sum(plain(part).sum(axis=0, dtype=np.float64) for part in _parts(features, [name]))
        centre = np.asarray(mean / count, np.float32)
        squares = sum(float(np.square(plain(p) - centre).sum()) for p in _parts(features, [name]))
        if not 0 < squares < np.inf:
            raise DataError(
                f"the {name} feature is the same for every training face, or not finite"
            )
        scale = (share / sum(shares.values()) * count / squares) ** 0.5
        blocks.append(Block(name, scale, plain.root))
        means.append(centre * np.float32(scale))
    return Projection(tuple(blocks), np.concatenate(means))


def project(projection: Projection, features: Features) -> Floats:
    """`projection(features)` with no working copy of the whole matrix."""
    names = [block.feature for block in projection.blocks]
    width = len(projection.mean if projection.axes is None else projection.axes)
    vectors = np.empty((len(features[names[0]]), width), np.float32)
    for index, part in enumerate(_parts(features, names)):
        vectors[index * _ROWS : (index + 1) * _ROWS] = projection(part)
    return vectors


@dataclass(frozen=True, eq=False)
class Pca:
    """Principal `axes` (K, D) of scaled features, and the standard deviation along each."""

    scaling: Projection
    axes: Floats
    spreads: Floats

    def factors(self, components: int, whiten: float) -> Floats:
        """What to multiply the first components by, so that their variances sum to 1.

        Each is divided by its spread to the power `whiten`: 0 keeps their proportions, and 1
        makes them equal.
        """
        spreads = self.spreads[:components]
        factors = spreads**-whiten
        return np.asarray(factors / np.linalg.norm(spreads * factors), np.float32)

    def projection(self, components: int, whiten: float) -> Projection:
        """The projection on at most `components` axes."""
        axes = self.axes[:components] * self.factors(components, whiten)[:, np.newaxis]
        return Projection(self.scaling.blocks, self.scaling.mean, axes)


def fit_pca(scaling: Projection, features: Features, components: int) -> Pca:
    """Find at most `components` axes, by a seeded randomised SVD in single precision."""
    centred = project(scaling, features)
    _, values, axes = randomized_svd(
        centred, min(components, *centred.shape), n_iter=2, random_state=0
    )
    real = values > _RANK_CUT * values[0]
    return Pca(scaling, axes[real], values[real] / np.float32(len(centred) ** 0.5))


def _parts(features: Features, names: list[str]) -> Iterator[Features]:
    for start in range(0, len(features[names[0]]), _ROWS):
        yield {name: features[name][start : start + _ROWS] for name in names}
