"""Error rates at one threshold."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facepad.runtime.arrays import Floats
from facepad.runtime.errors import DataError

Attacks = Mapping[str, ArrayLike] | ArrayLike


@dataclass(frozen=True)
class ErrorRates:
    """`acer` uses the worst species, and `hter` all attacks pooled."""

    threshold: float
    apcer: dict[str, float]
    apcer_max: float
    apcer_pooled: float
    bpcer: float
    acer: float
    hter: float
    apnrr: dict[str, float]
    bpnrr: float


def as_classes(live: ArrayLike, attacks: Attacks) -> tuple[Floats, dict[str, Floats]]:
    """Return both classes as float64 arrays, and refuse one that is empty."""
    named = attacks if isinstance(attacks, Mapping) else {"attack": attacks}
    if not named:
        raise DataError("there are no attack scores")
    return _scores("bona fide", live), {name: _scores(name, s) for name, s in named.items()}


def _scores(name: str, values: ArrayLike) -> Floats:
    scores = np.asarray(values, dtype=np.float64).ravel()
    if not scores.size:
        raise DataError(f"there are no {name} scores")
    if np.isinf(scores).any():
        raise DataError(f"the {name} scores hold an infinity; use NaN for no response")
    return scores


def error_rates(live: ArrayLike, attacks: Attacks, threshold: float) -> ErrorRates:
    """Return the rates when scores of at least `threshold` are accepted."""
    if np.isnan(threshold):
        raise DataError("the threshold is not a number")
    live, species = as_classes(live, attacks)
    accepted = {name: int((scores >= threshold).sum()) for name, scores in species.items()}
    apcer = {name: accepted[name] / scores.size for name, scores in species.items()}
    worst = max(apcer.values())
    pooled = sum(accepted.values()) / sum(scores.size for scores in species.values())
    bpcer = float(np.mean(~(live >= threshold)))
    return ErrorRates(
        threshold=float(threshold),
        apcer=apcer,
        apcer_max=worst,
        apcer_pooled=pooled,
        bpcer=bpcer,
        acer=(worst + bpcer) / 2,
        hter=(pooled + bpcer) / 2,
        apnrr={name: float(np.isnan(scores).mean()) for name, scores in species.items()},
        bpnrr=float(np.isnan(live).mean()),
    )
