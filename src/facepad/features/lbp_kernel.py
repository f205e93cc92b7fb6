"""Uniform local binary patterns and their histograms, compiled with numba."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from facepad.runtime.arrays import Pixels

# Interpolation is in integers, so a neighbour that equals the centre is a true tie on every
# machine. 255 times this scale is the most that fits in an int32.
_WEIGHT_SCALE = 2**23
_CHUNK = 2048  # Pixels at a time: their rows stay in the first-level cache.

_Ints = NDArray[np.int32]
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compiled(function: _Function) -> _Function:
    try:
        return cast(_Function, numba.njit(nogil=True, cache=True)(function))
    except RuntimeError:  # No folder is writable, as in a read-only container.
        return cast(_Function, numba.njit(nogil=True)(function))


def label_count(points: int) -> int:
    """The number of uniform patterns of `points` bits, plus one label for all the others."""
    return points * (points - 1) + 3


def lbp_labels(gray: Pixels, radius: int, points: int) -> Pixels:
    """Label each pixel of an (H, W) picture as scikit-image's `nri_uniform` method does."""
    corners, weights = _neighbours(radius, points)
    return _labels(gray, radius, corners, weights, _label_table(points))


@cache
def _neighbours(radius: int, points: int) -> tuple[_Ints, _Ints]:
    """Each neighbour's top-left pixel (P, 2), and the bilinear weights of four pixels (P, 4)."""
    angles = 2 * np.pi * np.arange(points) / points
    offsets_yx = np.round(radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1), 5)
    corners = np.floor(offsets_yx)
    down, right = (offsets_yx - corners).T
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    scaled = np.round(np.stack(weights, axis=1) * _WEIGHT_SCALE)
    return corners.astype(np.int32), scaled.astype(np.int32)


@cache
def _label_table(points: int) -> Pixels:
    """The label of each bit pattern. A uniform pattern is one circular run of ones."""
    full = 2**points - 1
    table = np.full(full + 1, label_count(points) - 1, np.uint8)
    table[0], table[full] = 0, label_count(points) - 2
    for ones in range(1, points):
        run = 2**ones - 1
        for turn in range(points):
            table[(run >> turn | run << points - turn) & full] = 1 + (ones - 1) * points + turn
    return table


@_compiled
def _labels(gray: Pixels, radius: int, corners: _Ints, weights: _Ints, table: Pixels) -> Pixels:
    # The zero-padded picture is walked as one long row, which the compiler vectorises.
    height, width = gray.shape
    stride = width + 2 * radius
    padded = np.zeros((height + 2 * radius + 2) * stride, np.int32)
    origin = radius * stride + radius
    for y in range(height):
        source, target = gray[y], padded[origin + y * stride :]
        for x in range(width):
            target[x] = source[x]

    labels = np.empty(height * stride, np.uint8)
    codes = np.empty(_CHUNK, np.int32)
    for start in range(0, len(labels), _CHUNK):
        count = min(_CHUNK, len(labels) - start)
        centre = padded[origin + start :]
        codes[:] = 0
        for point in range(len(corners)):
            at = origin + start + corners[point, 0] * stride + corners[point, 1]
            upper, lower = padded[at:], padded[at + stride :]
            a, b, c, d = weights[point]
            bit, total = np.int32(1 << point), np.int32(a + b + c + d)
            if a == total:
                for i in range(count):
                    codes[i] |= bit if upper[i] >= centre[i] else np.int32(0)
            else:
                for i in range(count):
                    value = a * upper[i] + b * upper[i + 1] + c * lower[i] + d * lower[i + 1]
                    codes[i] |= bit if np.int32(value - total * centre[i]) >= 0 else np.int32(0)
        chunk = labels[start:]
        for i in range(count):
            chunk[i] = table[np.uint32(codes[i])]
    return labels.reshape(height, stride)[:, :width]


@_compiled
def histograms(labels: Pixels, regions_yxyx: _Ints, bins: int) -> NDArray[np.float32]:
    """The share of each label in each region: (regions, bins), rows summing to 1."""
    shares = np.empty((len(regions_yxyx), bins), np.float32)
    for index in range(len(regions_yxyx)):
        top, left, bottom, right = regions_yxyx[index]
        counts = np.zeros(bins, np.int64)
        for y in range(top, bottom):
            row = labels[y, left:right]
            for x in range(len(row)):
                counts[row[x]] += 1
        shares[index] = counts / ((bottom - top) * (right - left))
    return shares
