"""ISO/IEC 30107-3 error rates, thresholds and intervals, as pure functions of scores.

Higher scores mean bona fide, and a score equal to the threshold is accepted. NaN is a
presentation that got no response: it counts, and it is rejected at every threshold.

`live` is an (N,) array of bona fide scores. `attacks` maps each species to its (M,) scores; a
plain array stands for one species. Rates are fractions.
"""

from facepad.metrics.curve import Curve, apcer_at_bpcer, auc, bpcer_at_apcer, det_curve, eer
from facepad.metrics.intervals import (
    Intervals,
    confidence_intervals,
    difference_intervals,
    enough_for,
)
from facepad.metrics.rates import ErrorRates, error_rates
from facepad.metrics.resampling import resample

__all__ = [
    "Curve",
    "ErrorRates",
    "Intervals",
    "apcer_at_bpcer",
    "auc",
    "bpcer_at_apcer",
    "confidence_intervals",
    "det_curve",
    "difference_intervals",
    "eer",
    "enough_for",
    "error_rates",
    "resample",
]
