import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score, roc_curve

from facepad import metrics
from facepad.runtime.errors import DataError

NAN = float("nan")
LIVE = [0.9, 0.8, 0.5, 0.3, NAN]
ATTACKS = {"print": [0.1, 0.2, 0.5, NAN], "screen": [0.6, 0.4]}

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
scores = st.lists(st.sampled_from([NAN, *np.linspace(-1, 1, 9)]), min_size=1, max_size=12)
species = st.dictionaries(st.sampled_from("abc"), scores, min_size=1)


def test_worked_case_accepts_ties_and_rejects_non_responses():
    rates = metrics.error_rates(LIVE, ATTACKS, 0.5)
    assert rates.apcer == {"print": 1 / 4, "screen": 1 / 2}
    assert (rates.apcer_max, rates.apcer_pooled, rates.bpcer) == (1 / 2, 2 / 6, 2 / 5)
    assert rates.acer == pytest.approx(0.45)
    assert rates.hter == pytest.approx(11 / 30)
    assert (rates.apnrr, rates.bpnrr) == ({"print": 1 / 4, "screen": 0}, 1 / 5)


def test_worked_curve():
    curve = metrics.det_curve(LIVE, ATTACKS)
    assert curve.eer() == pytest.approx(11 / 30)
    assert curve.eer_threshold() == pytest.approx(0.45)
    # Of 30 pairs the live scores win 6, 6, 4.5, 3 and, unanswered, half of one.
    assert curve.auc() == pytest.approx(20 / 30)
    assert curve.threshold_at_apcer(0) == pytest.approx(0.7)
    assert metrics.bpcer_at_apcer(LIVE, ATTACKS, 0) == 3 / 5
    assert metrics.bpcer_at_apcer(LIVE, ATTACKS, 0.5) == 2 / 5
    assert metrics.apcer_at_bpcer(LIVE, ATTACKS, 0.4) == 1 / 2
    assert metrics.apcer_at_bpcer(LIVE, ATTACKS, 0.1) is None
    with pytest.raises(DataError, match=r"20\.00% of the bona fide"):
        curve.threshold_at_bpcer(0.1)


@pytest.mark.parametrize(
    ("live", "attacks", "eer", "auc"),
    [([1], [0], 0, 1), ([0], [1], 1, 0), ([1, 1], [1], 0.5, 0.5), ([NAN], [NAN], 0.5, 0.5)],
)
def test_extremes(live, attacks, eer, auc):
    assert (metrics.eer(live, attacks), metrics.auc(live, attacks)) == (eer, auc)


def test_a_loose_target_gives_away_no_errors():
    curve = metrics.det_curve([0.7, 0.8, 0.9], [0.1, 0.2, 0.3])
    assert curve.threshold_at_apcer(0.4) == curve.threshold_at_bpcer(0.4) == pytest.approx(0.5)


def test_neighbouring_floats_are_told_apart():
    assert metrics.eer([np.nextafter(1.0, 2)], [1.0]) == 0


@pytest.mark.parametrize(
    ("live", "attacks", "message"),
    [
        ([], [1], "no bona fide"),
        ([1], {}, "no attack"),
        ([1], {"mask": []}, "no mask"),
        ([np.inf], [1], "infinity"),
    ],
)
def test_unusable_scores_are_named(live, attacks, message):
    with pytest.raises(DataError, match=message):
        metrics.error_rates(live, attacks, 0.5)


@seeded
@given(scores, species, st.sampled_from([0, 0.1, 0.25, 0.5, 1]))
def test_curve_agrees_with_counting(live, attacks, target):
    def count(threshold):
        apcer = max(sum(s >= threshold for s in v) / len(v) for v in attacks.values())
        return apcer, sum(not s >= threshold for s in live) / len(live)

    curve = metrics.det_curve(live, attacks)
    assert list(zip(curve.apcer_max, curve.bpcer, strict=True)) == [*map(count, curve.thresholds)]
    points = [count(threshold) for threshold in np.linspace(-1.125, 1.125, 10)]
    assert curve.bpcer_at_apcer(target) == min(b for a, b in points if a <= target)
    assert curve.apcer_at_bpcer(target) == min((a for a, b in points if b <= target), default=None)
    assert count(curve.threshold_at_apcer(target))[0] <= target


@seeded
@given(scores, scores)
def test_auc_agrees_with_scikit_learn(live, attacks):
    truth = [1] * len(live) + [0] * len(attacks)
    expected = roc_auc_score(truth, np.nan_to_num(live + attacks, nan=-9))
    assert metrics.auc(live, attacks) == pytest.approx(expected)


def test_eer_agrees_with_scikit_learn_and_theory():
    random = np.random.default_rng(0)
    live, attacks = random.normal(1, 1, 20_000), random.normal(-1, 1, 30_001)
    truth = np.r_[np.ones(live.size), np.zeros(attacks.size)]
    fpr, tpr, _ = roc_curve(truth, np.r_[live, attacks], drop_intermediate=False)
    at = np.abs(fpr + tpr - 1).argmin()
    assert metrics.eer(live, attacks) == pytest.approx((fpr[at] + 1 - tpr[at]) / 2)
    assert metrics.eer(live, attacks) == pytest.approx(0.1587, abs=0.005)
