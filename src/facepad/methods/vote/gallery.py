"""Storing training vectors for nearest-neighbour search. Needs no PyTorch."""

import numpy as np
from msgspec.structs import replace

from facepad.classifiers.neighbours import Gallery, to_steps
from facepad.runtime.arrays import Floats

_SHORT = 1024  # Shorter vectors are searched quickly enough as floats.
_ROWS = 2048
_SAMPLE = 128


def fit_gallery(feature: str, values: Floats, columns: slice = slice(None)) -> Gallery:
    """Keep `columns` of the (M, D) `values`, in units of the mean distance between two rows."""
    kept = values[:, columns]
    gallery = Gallery(feature, kept, first_column=columns.start or 0)
    if kept.shape[1] < _SHORT:
        gallery = replace(gallery, vectors=np.ascontiguousarray(kept, np.float32))
    else:
        step = _round_step((float(kept.max()) - float(kept.min())) / 254)
        low = float(np.floor(kept.min() / step)) * step
        parts = [to_steps(kept[at : at + _ROWS], low, step) for at in range(0, len(kept), _ROWS)]
        gallery = replace(gallery, vectors=np.concatenate(parts), low=low, step=step)
    some = slice(None, None, max(len(values) // _SAMPLE, 1))
    between = replace(gallery, vectors=gallery.vectors[some].copy()).distances(
        {feature: values[some]}
    )
    return replace(gallery, unit=float(between.mean()) or 1.0)


def _round_step(least: float) -> float:
    """The next step of the form 1, 2 or 5 times a power of ten, which keeps hundredths exact."""
    if least <= 0:
        return 1.0
    power: float = 10.0 ** float(np.floor(np.log10(least)))
    return next(step for step in (power, 2 * power, 5 * power, 10 * power) if step >= least)
