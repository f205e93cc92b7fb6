"""Giving a model a threshold that meets an error target on the user's data."""

from dataclasses import dataclass

from msgspec.structs import replace

from facepad.datasets import Dataset, with_dev_split
from facepad.datasets.marks import marks_of
from facepad.evaluation.target import Target
from facepad.evaluation.wording import percent
from facepad.metrics import ErrorRates, error_rates
from facepad.model.card import Measurement, Strictness, Threshold
from facepad.model.pipeline import Model
from facepad.runtime.errors import DataError
from facepad.workflows.evaluate import seen_notes
from facepad.workflows.scoring import Scoring

_EARLIER = " (before calibration)"


@dataclass(frozen=True)
class Calibration:
    """The new model, and the rates at both thresholds on the data that fixed the new one."""

    model: Model
    before: ErrorRates
    after: ErrorRates
    notes: list[str]


def calibrate(
    model: Model, dataset: Dataset, target: Target, scoring: Scoring | None = None
) -> Calibration:
    """Fix the threshold on the dev split, or on all of a data set that has no splits."""
    if not (samples := dataset.split("")):
        dataset = with_dev_split(dataset)
        samples = dataset.split("dev")
    dev = (scoring or Scoring()).score(model, dataset, samples, "Scoring")
    value = target.threshold(dev)
    before, after = (error_rates(dev.live, dev.attacks, t) for t in (model.threshold, value))
    if after.bpcer == 1 or after.apcer_pooled == 1:
        effect = "rejects every bona fide face" if after.bpcer == 1 else "accepts every attack"
        raise DataError(
            f"the threshold for {target} {effect} in {dataset.name}; "
            "check the labels, loosen the target, or adapt the model with `facepad train`"
        )
    if shortfall := target.shortfall(dev):
        raise DataError(f"there are too few {shortfall}; add data or loosen the target")
    _refuse_worse(before, after, target)

    data = (
        f"{dataset.name}{', dev split' if samples[0].split else ''}, {dev.is_live.sum():,} bona "
        f"fide and {(~dev.is_live).sum():,} attacks"
    )
    # Another strictness stays only while it is on the side of the new threshold that it names.
    thresholds: dict[Strictness, Threshold] = {
        name: old
        for name, old in model.thresholds.items()
        if (name == "low" and old.value <= value) or (name == "high" and old.value >= value)
    }
    thresholds["normal"] = Threshold(value, data, str(target))
    thresholds = dict(sorted(thresholds.items(), key=lambda item: item[1].value))
    earlier = (
        replace(m, data=m.data.removesuffix(_EARLIER) + _EARLIER) for m in model.card.measured
    )
    rates = {"APCER": after.apcer_max, "BPCER": after.bpcer}
    measured = (*earlier, Measurement(f"development figure on {data}", rates))
    card = replace(model.card, measured=measured, calibrated_on=marks_of(samples))
    notes = [*dataset.notes, *dev.notes, *seen_notes(model, dataset, samples)]
    return Calibration(replace(model, thresholds=thresholds, card=card), before, after, notes)


def _refuse_worse(before: ErrorRates, after: ErrorRates, target: Target) -> None:
    changes = after.apcer_max - before.apcer_max, after.bpcer - before.bpcer
    if min(changes) >= 0 and max(changes) > 0:
        new, old = (
            f"APCER {percent(r.apcer_max)}, BPCER {percent(r.bpcer)}" for r in (after, before)
        )
        raise DataError(
            f"the threshold for {target} ({new}) is worse than the model's own ({old}); "
            "keep the model as it is, or adapt it with `facepad train`"
        )
