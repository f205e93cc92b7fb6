"""The hand-made features that the 2019 paper's Table 1 compares OVLBP with.

Loading any model imports this module, so scikit-image is imported only where it is used.
"""

from functools import cache

import cv2
import numpy as np

from facepad.features.lbp import lbp_histograms, to_gray
from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.part import Part

_SIZE = 64


def _small(crop_rgb: Pixels) -> Pixels:
    small = cv2.resize(to_gray(crop_rgb), (_SIZE, _SIZE), interpolation=cv2.INTER_AREA)
    return np.asarray(small, np.uint8)


@cache
def _gabor_bank() -> list[np.ndarray]:
    from skimage.filters import gabor_kernel

    frequencies, angles = (0.05, 0.1, 0.2, 0.4), np.arange(6) * np.pi / 6
    return [gabor_kernel(frequency, angle) for frequency in frequencies for angle in angles]


class Gabor(Part, frozen=True, tag="gabor"):
    """The mean and spread of the response to 4 frequencies at 6 angles: 48 values."""

    def __call__(self, crops_rgb: Pixels) -> Floats:
        return np.array([self._describe(_small(crop)) for crop in crops_rgb], np.float32)

    @staticmethod
    def _describe(gray: Pixels) -> list[float]:
        values = []
        for kernel in _gabor_bank():
            parts = (cv2.filter2D(gray, cv2.CV_32F, part) for part in (kernel.real, kernel.imag))
            magnitude = np.hypot(*parts)
            values += [float(magnitude.mean()), float(magnitude.std())]
        return values


class Lbp(Part, frozen=True, tag="lbp"):
    """Uniform LBP (radius 1, 8 neighbours) in `grid` x `grid` regions."""

    grid: int

    def __call__(self, crops_rgb: Pixels) -> Floats:
        return np.stack([lbp_histograms(_small(crop), [(1, 8)], self.grid) for crop in crops_rgb])


class Hog(Part, frozen=True, tag="hog"):
    """Histograms of gradients: 9 angles, cells of 8 pixels, blocks of 2x2 cells."""

    def __call__(self, crops_rgb: Pixels) -> Floats:
        from skimage.feature import hog

        return np.array([hog(_small(c), cells_per_block=(2, 2)) for c in crops_rgb], np.float32)


class BlurError(Part, frozen=True, tag="blur_error"):
    """Image quality as one value: the mean squared error from a copy blurred by `sigma` pixels."""

    sigma: float

    def __call__(self, crops_rgb: Pixels) -> Floats:
        from skimage.filters import gaussian
        from skimage.metrics import mean_squared_error

        grays = (to_gray(crop).astype(np.float32) for crop in crops_rgb)
        return np.array(
            [[mean_squared_error(g, gaussian(g, self.sigma))] for g in grays], np.float32
        )
