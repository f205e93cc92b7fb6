import numpy as np
import pytest
from scipy.stats import binomtest, norm

from facepad import metrics


def intervals(live, attacks, live_groups, attack_groups):
    return metrics.confidence_intervals(live, {"a": attacks}, 0, live_groups, {"a": attack_groups})


@pytest.mark.parametrize(("errors", "trials"), [(0, 1), (0, 30), (3, 10), (10, 10), (7, 5000)])
def test_wilson_agrees_with_scipy(errors, trials):
    expected = binomtest(errors, trials).proportion_ci(method="wilson")
    assert metrics.wilson_interval(errors, trials) == pytest.approx(tuple(expected), abs=1e-6)


def test_independent_scores_give_the_binomial_interval():
    random = np.random.default_rng(0)
    live, attacks = random.normal(1, 1, 5000), random.normal(-1, 1, 5000)
    found = intervals(live, attacks, np.arange(5000), np.arange(5000, 10_000))
    assert found.bpcer == pytest.approx(metrics.wilson_interval((live < 0).sum(), 5000), abs=0.002)
    assert found.eer[0] < metrics.eer(live, attacks) < found.eer[1] < found.eer[0] + 0.02
    assert found.auc[0] < metrics.auc(live, attacks) < found.auc[1] < found.auc[0] + 0.02


def test_repeating_frames_does_not_narrow_the_interval():
    live = np.random.default_rng(0).normal(1, 1, 40)
    people = np.arange(40)
    low, high = intervals(*(np.repeat(x, 100) for x in (live, -live, people, people))).bpcer
    assert high - low > 0.15


def test_no_errors_counts_each_group_as_one_trial():
    people = np.repeat(np.arange(10), 50)
    found = intervals(np.ones(500), -np.ones(500), people, people)
    assert found.bpcer == found.apcer_max == found.eer == metrics.wilson_interval(0, 10)


def test_one_group_gives_no_interval():
    found = intervals([1, -1], [1, -1], ["ann", "ann"], ["ann", "bo"])
    assert found.bpcer is found.acer is found.eer is None
    assert found.apcer["a"] is not None


def test_intervals_cover_the_truth_when_people_differ():
    random, people = np.random.default_rng(0), np.repeat(np.arange(40), 20)
    truth, covered = norm.cdf(-1), []
    for _ in range(40):
        live, attacks = (
            mean + (random.normal(size=40)[people] + random.normal(size=800)) / np.sqrt(2)
            for mean in (1, -1)
        )
        found = intervals(live, attacks, people, people)
        covered.append([low <= truth <= high for low, high in (found.bpcer, found.acer, found.eer)])
    assert np.mean(covered, axis=0).min() >= 0.85


def test_rule_of_three():
    assert metrics.enough_for(0.01, 300)
    assert not metrics.enough_for(0.01, 299)
