"""Histograms of local binary patterns: multi-level (MLBP) and overlapped (OVLBP)."""

from collections.abc import Iterable
from functools import cache, lru_cache
from types import ModuleType
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from facepad.runtime.arrays import Floats, Pixels
from facepad.runtime.errors import InputError
from facepad.runtime.extras import require
from facepad.runtime.part import Part

MLBP_LEVELS = ((1, 8), (2, 8), (2, 12), (2, 16), (3, 8), (3, 12), (3, 16))
"""The radius and number of neighbours of each level."""
_OVLBP_REGION = 10


def mlbp(gray: Pixels) -> Floats:
    """Return the 3,732 multi-level LBP values of an (H, W) uint8 picture.

    For each of `MLBP_LEVELS` in turn, these are the histograms of the picture's four quarters,
    row by row. Each has P(P - 1) + 3 bins and sums to 1.
    """
    return lbp_histograms(gray, MLBP_LEVELS, grid=2)


def ovlbp(gray: Pixels, overlap: bool = True, size: int = 60) -> Floats:
    """Return the overlapped LBP histograms of an (H, W) uint8 picture, resized to `size` square.

    Regions are 10x10 pixels, and with `overlap` they start every 5. Each gives a histogram of 59
    bins (radius 1, 8 neighbours) that sums to 1. At 60 pixels, 36 regions tile the picture (2,124
    values) and overlap adds 85 between them (7,139). At 35 pixels there are 36 that overlap.
    """
    _check(gray, smallest=1)
    stride = _OVLBP_REGION // 2 if overlap else _OVLBP_REGION
    if size < _OVLBP_REGION or size % stride:
        raise InputError(f"size must be a multiple of {stride} and at least {_OVLBP_REGION}")
    small = np.asarray(cv2.resize(gray, (size, size), interpolation=cv2.INTER_AREA), np.uint8)
    return _histograms(small, [(1, 8)], _windows(size, stride))


def lbp_histograms(gray: Pixels, levels: Iterable[tuple[int, int]], grid: int) -> Floats:
    """Join the histograms of a `grid` x `grid` split of the picture, for each (radius, points)."""
    _check(gray, smallest=grid)
    cells = np.array([(y, x, y + 1, x + 1) for y in range(grid) for x in range(grid)])
    return _histograms(gray, levels, (cells * (gray.shape * 2) // grid).astype(np.int32))


def _histograms(
    gray: Pixels, levels: Iterable[tuple[int, int]], regions_yxyx: NDArray[np.int32]
) -> Floats:
    kernel = _kernel()
    gray = np.require(gray, requirements=["C", "W"])  # One array type, so numba compiles once.
    parts = [
        kernel.histograms(
            kernel.lbp_labels(gray, radius, points), regions_yxyx, kernel.label_count(points)
        )
        for radius, points in levels
    ]
    return np.concatenate(parts, axis=None)


def to_gray(crop_rgb: Pixels) -> Pixels:
    """The luma of an (H, W, 3) RGB picture."""
    return np.asarray(cv2.cvtColor(crop_rgb, cv2.COLOR_RGB2GRAY), np.uint8)


class Mlbp(Part, frozen=True, tag="mlbp"):
    """Maps N RGB crops to (N, 3732) MLBP values."""

    def __post_init__(self) -> None:
        require("fit")  # As the model loads, not at the first face that needs it.

    def __call__(self, crops_rgb: Pixels) -> Floats:
        return np.stack([mlbp(to_gray(crop)) for crop in crops_rgb])


class Ovlbp(Part, frozen=True, tag="ovlbp"):
    """Maps N RGB crops to their (N, D) OVLBP values."""

    overlap: bool = True
    size: Annotated[int, Meta(ge=10, le=320)] = 60

    def __call__(self, crops_rgb: Pixels) -> Floats:
        return np.stack([ovlbp(to_gray(crop), self.overlap, self.size) for crop in crops_rgb])


@cache
def _kernel() -> ModuleType:
    require("fit")
    from facepad.features import lbp_kernel

    return lbp_kernel


@lru_cache(maxsize=8)
def _windows(size: int, stride: int) -> NDArray[np.int32]:
    starts, side = range(0, size - _OVLBP_REGION + 1, stride), _OVLBP_REGION
    return np.array([(y, x, y + side, x + side) for y in starts for x in starts], np.int32)


def _check(gray: Pixels, smallest: int) -> None:
    if not isinstance(gray, np.ndarray) or gray.ndim != 2 or gray.dtype != np.uint8:
        found = (
            f"{gray.dtype} {gray.shape}" if isinstance(gray, np.ndarray) else type(gray).__name__
        )
        raise InputError(f"pass a gray picture as a uint8 array of shape (H, W), not {found}")
    if min(gray.shape) < smallest:
        raise InputError(f"the picture must be at least {smallest}x{smallest}, not {gray.shape}")
