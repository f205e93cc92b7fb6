"""Histograms of local binary patterns: multi-level (MLBP) and overlapped (OVLBP)."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from types import ModuleType

import cv2
import numpy as np
from numpy.typing import NDArray

from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require
from facepad.runtime.part import Part

MLBP_LEVELS = ((1, 8), (2, 8), (2, 12), (2, 16), (3, 8), (3, 12), (3, 16))
"""The radius and number of neighbours of each level."""
OVLBP_SIZE = 60
"""The side of the square that holds OVLBP's 36 regions of 10x10 pixels."""
_OVLBP_GRID = 6


def mlbp(gray: Pixels) -> Floats:
    """Return the 3,732 multi-level LBP values of an (H, W) uint8 picture.

    For each of `MLBP_LEVELS` in turn, these are the histograms of the picture's four quarters,
    row by row. Each has P(P - 1) + 3 bins and sums to 1.
    """
    return lbp_histograms(gray, MLBP_LEVELS, grid=2)


def ovlbp(gray: Pixels, overlap: bool = True) -> Floats:
    """Return the overlapped LBP histograms of an (H, W) uint8 picture, resized to 60x60.

    The 36 regions of 10x10 pixels that tile the picture give 2,124 values. With `overlap`, the
    regions start every 5 pixels, which adds 85 that straddle those: 7,139 values. Each region's
    histogram has 59 bins (radius 1, 8 neighbours) and sums to 1.
    """
    _check(gray, smallest=1)
    small = cv2.resize(gray, (OVLBP_SIZE, OVLBP_SIZE), interpolation=cv2.INTER_AREA)
    return lbp_histograms(np.asarray(small, np.uint8), [(1, 8)], _OVLBP_GRID, overlap)


def lbp_histograms(
    gray: Pixels, levels: Iterable[tuple[int, int]], grid: int, overlap: bool = False
) -> Floats:
    """Join the histograms of a `grid` x `grid` split of the picture, for each (radius, points)."""
    _check(gray, smallest=grid)
    kernel = _kernel()
    gray = np.require(gray, requirements="CW")  # One array type, so numba compiles once.
    regions = _regions(*gray.shape, grid, overlap)
    parts = [
        kernel.histograms(
            kernel.lbp_labels(gray, radius, points), regions, kernel.label_count(points)
        )
        for radius, points in levels
    ]
    return np.concatenate(parts, axis=None)


def to_gray(crop_rgb: Pixels) -> Pixels:
    """The luma of an (H, W, 3) RGB picture."""
    return np.asarray(cv2.cvtColor(crop_rgb, cv2.COLOR_RGB2GRAY), np.uint8)


class Mlbp(Part, frozen=True, tag="mlbp"):
    """Maps N RGB crops to (N, 3732) MLBP values."""

    def __call__(self, crops_rgb: Sequence[Pixels] | Pixels) -> Floats:
        return np.stack([mlbp(to_gray(crop)) for crop in crops_rgb])


class Ovlbp(Part, frozen=True, tag="ovlbp"):
    """Maps N RGB crops to (N, 7139) OVLBP values, or (N, 2124) without overlap."""

    overlap: bool = True

    def __call__(self, crops_rgb: Sequence[Pixels] | Pixels) -> Floats:
        return np.stack([ovlbp(to_gray(crop), self.overlap) for crop in crops_rgb])


@cache
def _kernel() -> ModuleType:
    require("fit")
    from facepad.features import lbp_kernel

    return lbp_kernel


@lru_cache(maxsize=16)
def _regions(height: int, width: int, grid: int, overlap: bool) -> NDArray[np.int32]:
    """Top, left, bottom and right of each region, row by row."""
    starts = range(0, 2 * grid - 1, 1 if overlap else 2)  # In halves of a region.
    halves = np.array([(y, x, y + 2, x + 2) for y in starts for x in starts])
    return (halves * np.array([height, width] * 2) // (2 * grid)).astype(np.int32)


def _check(gray: Pixels, smallest: int) -> None:
    if not isinstance(gray, np.ndarray) or gray.ndim != 2 or gray.dtype != np.uint8:
        found = f"{gray.dtype} {gray.shape}" if isinstance(gray, np.ndarray) else type(gray).__name__
        raise InputError(f"pass a gray picture as a uint8 array of shape (H, W), not {found}")
    if min(gray.shape) < smallest:
        raise InputError(f"the picture must be at least {smallest}x{smallest}, not {gray.shape}")
