import numpy as np
import pytest

from facepad.methods.hybrid.classifier import choose
from facepad.methods.hybrid.sweep import Choice, grid


@pytest.mark.parametrize(
    ("cnn", "mlbp", "weight"),
    [
        ([9, -9], [1, -1], 0.5),  # Both are perfect, and confidence counts for nothing.
        ([1, -1], [1, 1.1], 0.8),  # Weights from 0.55 are right.
    ],
)
def test_of_equally_good_weights_the_middle_one_is_taken(cnn, mlbp, weight):
    margins = {Choice(1, "rbf"): np.array(cnn, float), Choice(0, "rbf"): np.array(mlbp, float)}
    assert choose("score", margins, np.array([True, False])).weight == weight


def test_a_sum_pairs_svms_of_one_kernel():
    right, wrong = np.array([1.0, -1.0]), np.array([-1.0, 1.0])
    margins = {Choice(1, "rbf"): right, Choice(0, "rbf"): wrong}
    margins |= {Choice(1, "linear"): wrong, Choice(0, "linear"): 2 * right}
    chosen = choose("score", margins, np.array([True, False]))
    assert chosen.cnn.kernel == chosen.mlbp.kernel == "linear"


@pytest.mark.parametrize(("wrong", "kernel"), [(4, "polynomial"), (6, "linear")])
def test_the_papers_kernel_gives_way_only_to_a_clearly_lower_error(wrong, kernel):
    live = np.arange(1000) < 500
    right = np.where(live, 1.0, -1.0)
    margins = {Choice(0, "linear"): right, Choice(0, "polynomial"): right.copy()}
    margins[Choice(0, "polynomial")][:wrong] *= -1
    assert choose("mlbp", margins, live).kernel == kernel
    assert choose("mlbp", margins, live, allowance=0).kernel == "linear"


def test_the_faithful_grid_joins_the_features_as_equation_4_does():
    rng = np.random.default_rng(0)
    features = {"mlbp": rng.random((20, 5)), "cnn": 50 * rng.random((20, 7))}
    choices = grid(["feature"], faithful=True)
    assert {choice.whiten for choice in choices} == {0}
    joined = np.hstack([features["mlbp"], features["cnn"]])
    joined -= joined.mean(axis=0)
    expected = joined / np.sqrt(joined.var(axis=0).sum())
    np.testing.assert_allclose(choices[0].scaling(features)(features), expected, atol=1e-5)
