"""Trying a correction on held-out faces, and deciding whether it has earned its place."""

from dataclasses import dataclass

import numpy as np

from facepad.methods.adapt.observations import Observations
from facepad.metrics import ErrorRates, error_rates
from facepad.runtime.arrays import Floats

MOST_APCER_RISE = 0.02
MOST_RECAPTURES = 0.15
"""Some simulated recaptures barely differ from their source, and a sound model accepts those."""


@dataclass(frozen=True)
class Errors:
    """The rates on real faces, and the share of simulated recaptures that is accepted."""

    rates: ErrorRates
    recaptures: float

    @classmethod
    def of(cls, faces: Observations, margins: Floats, threshold: float) -> "Errors":
        species = np.array([row.sample.species for row in faces.rows])
        attack = faces.attack
        attacks = {str(name): margins[attack & (species == name)] for name in set(species[attack])}
        accepted = margins[faces.simulated] >= threshold
        rates = error_rates(margins[faces.live], attacks, threshold)
        return cls(rates, float(accepted.mean()) if accepted.size else 0.0)


def objection(before: Errors, after: Errors, mends_training: bool) -> str | None:
    """Why the base model should be kept, or None.

    Held-out faces without an error can show no gain. Then it is enough that they still have
    none, and that errors on the training faces were mended.
    """
    old, new = before.rates, after.rates
    if any(new.apcer[name] > rate + MOST_APCER_RISE for name, rate in old.apcer.items()):
        return "adapting let more held-out attacks in"
    if after.recaptures > max(before.recaptures + MOST_APCER_RISE, MOST_RECAPTURES):
        return "adapting let more simulated recaptures of the held-out live faces in"
    if new.acer < old.acer or (new.acer == 0 and mends_training):
        return None
    if old.acer == 0 and not mends_training:
        return "the base model makes no error on the held-out faces"
    return "adapting did not lower the error on the held-out faces"
