import numpy as np
import pytest
from scipy.stats import binomtest, norm

from facepad import metrics


def intervals(live, attacks, live_groups, attack_groups):
    return metrics.confidence_intervals(live, {"a": attacks}, 0, live_groups, {"a": attack_groups})


def with_errors(errors, trials):
    return np.where(np.arange(trials) < errors, -1.0, 1.0)


@pytest.mark.parametrize(("errors", "trials"), [(0, 2), (0, 30), (3, 10), (10, 10), (7, 5000)])
def test_independent_scores_give_the_exact_binomial_interval(errors, trials):
    live, each = with_errors(errors, trials), np.arange(trials)
    expected = binomtest(errors, trials).proportion_ci(method="exact")
    assert intervals(live, -live, each, each).bpcer == pytest.approx(tuple(expected), rel=0.1)


def test_many_scores_give_narrow_intervals_around_the_figures():
    random = np.random.default_rng(0)
    live, attacks = random.normal(1, 1, 5000), random.normal(-1, 1, 5000)
    found = intervals(live, attacks, np.arange(5000), np.arange(5000, 10_000))
    assert found.eer[0] < metrics.eer(live, attacks) < found.eer[1] < found.eer[0] + 0.02
    assert found.auc[0] < metrics.auc(live, attacks) < found.auc[1] < found.auc[0] + 0.02


def test_repeating_frames_does_not_narrow_the_interval():
    live, people = np.random.default_rng(0).normal(1, 1, 40), np.arange(40)
    repeated = intervals(*(np.repeat(x, 100) for x in (live, -live, people, people)))
    assert repeated.bpcer == pytest.approx(intervals(live, -live, people, people).bpcer)


def test_one_more_error_never_lowers_an_end():
    people = np.repeat(np.arange(8), 100)
    found = [intervals(with_errors(n, 800), -np.ones(800), people, people) for n in (0, 1, 2, 150)]
    assert found[0].bpcer == pytest.approx((0, 1 - 0.025 ** (1 / 8)), abs=0.015)
    assert found[0].auc[1] == 1
    for name in ("bpcer", "acer", "hter"):
        assert (np.diff([getattr(one, name) for one in found], axis=0) > 0).all()
    assert min(one.eer[1] for one in found) > 0.25


def test_one_group_gives_no_interval():
    found = intervals([1, -1], [1, -1], ["ann", "ann"], ["ann", "bo"])
    assert found.bpcer is found.acer is found.eer is None
    assert found.apcer["a"] is not None


def people_differ(random, people):
    """Scores, and the true share of them below 0."""
    own = random.normal(size=people.max() + 1)[people]
    return 1.5 + (own + random.normal(size=people.size)) / np.sqrt(2), norm.cdf(-1.5)


def few_always_fail(random, people):
    fails = (random.random(people.max() + 1) < 0.1)[people] | (random.random(people.size) < 0.005)
    return np.where(fails, -1.0, 1.0), 1 - 0.9 * 0.995


@pytest.mark.parametrize("world", [people_differ, few_always_fail])
@pytest.mark.parametrize("count", [6, 25])
def test_intervals_cover_the_truth(world, count):
    random, covered = np.random.default_rng(0), []
    for _ in range(40):
        people = np.repeat(np.arange(count), random.integers(5, 60, count))
        (live, truth), (attack, _), (other, _) = (world(random, people) for _ in range(3))
        groups = people, {"a": people}
        found = metrics.confidence_intervals(live, {"a": -attack}, 0, *groups)
        one = metrics.resample(live, {"a": -attack}, 0, *groups)
        flawless = metrics.resample(np.abs(other), {"a": -np.abs(other)}, 0, *groups)
        gap = metrics.difference_intervals(one, flawless)
        ends = found.bpcer, found.acer, found.eer, gap.bpcer, gap.hter
        covered.append([low <= truth <= high for low, high in ends])
    assert np.mean(covered, axis=0).min() >= 0.95


def test_the_worst_of_many_equal_species_is_not_taken_for_worse():
    random, each, covered = np.random.default_rng(0), np.arange(50), []
    for _ in range(60):
        attacks = {str(n): (random.random(50) < 0.2) - 0.5 for n in range(12)}
        found = metrics.confidence_intervals([1], attacks, 0, [0], dict.fromkeys(attacks, each))
        covered.append(found.apcer_max[0] <= 0.2 <= found.apcer_max[1])
    assert np.mean(covered) >= 0.95


def test_pairing_shows_a_difference_that_the_two_intervals_hide():
    each = np.arange(400)
    scores = with_errors(100, 400), with_errors(88, 400)
    worse, better = (intervals(live, -live, each, each).hter for live in scores)
    assert worse[0] < better[1]
    drawn = (metrics.resample(live, {"a": -live}, 0, each, {"a": each}) for live in scores)
    low, high = metrics.difference_intervals(*drawn).hter
    assert 0 < low < 0.03 < high < 0.06


def test_perfect_separation_is_an_auc_of_exactly_one():
    for size in range(1, 60):
        low, high = np.arange(size), np.arange(7) + 100
        assert (metrics.auc(high, low), metrics.auc(low, high)) == (1, 0)


def test_rule_of_three():
    assert metrics.enough_for(0.01, 300)
    assert not metrics.enough_for(0.01, 299)
