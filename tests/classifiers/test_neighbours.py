import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from facepad.classifiers.neighbours import Gallery, MajorityVote, nearest_margin, vote
from facepad.methods.vote.gallery import fit_gallery


@pytest.mark.parametrize("width", [1, 40, 1500])
def test_distances_are_manhattan_and_exact_for_hundredths(width):
    known, queries = np.split(np.random.default_rng(0).integers(0, 101, (230, width)) / 100, [220])
    gallery = fit_gallery("x", known)
    assert gallery.vectors.dtype == (np.uint8 if width > 1024 else np.float32)
    found = gallery.distances({"x": queries}) * gallery.unit * (gallery.step or 1)
    np.testing.assert_allclose(found, cdist(queries, known, "cityblock"), rtol=1e-4, atol=1e-6)
    assert gallery.distances({"x": known}).mean() == pytest.approx(1, abs=0.1)


def test_a_gallery_reads_only_its_own_columns():
    values = np.random.default_rng(0).normal(size=(5, 9))
    gallery = fit_gallery("x", values, slice(3, 6))
    expected = cdist(values[:, 3:6], values[:, 3:6], "cityblock")
    np.testing.assert_allclose(gallery.distances({"x": values}) * gallery.unit, expected, atol=1e-5)


@given(st.integers(0, 10_000), st.floats(0, 1))
def test_the_score_agrees_with_the_majority_of_three_nearest_neighbours(seed, weight):
    random = np.random.default_rng(seed)
    known = {name: random.normal(size=(12, 3)) for name in "ab"}
    queries = {name: random.normal(size=(20, 3)) for name in "ab"}
    live = np.arange(12) % 2 == 0
    galleries = tuple(fit_gallery(name, known[name]) for name in "ab")
    a, b = (cdist(queries[g.feature], known[g.feature], "cityblock") / g.unit for g in galleries)
    votes = sum(live[d.argmin(axis=1)].astype(int) for d in (a, b, weight * a + (1 - weight) * b))
    assert ((MajorityVote(galleries, weight, live).margin(queries) >= 0) == (votes >= 2)).all()


def test_two_matchers_outvote_their_own_weighted_sum():
    assert vote([np.array([0.1]), np.array([0.2]), np.array([-9.0])]) > 0


def test_a_tie_is_an_attack():
    assert (nearest_margin(np.array([[0.0, 0.0], [2, 2]]), np.array([True, False])) < 0).all()


@pytest.mark.parametrize("width", [3, 1500])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_vector_that_is_not_finite_gets_no_margin(width, bad):
    known = np.random.default_rng(0).random((4, width))
    gallery = fit_gallery("x", known)
    known[0, 0] = bad
    margins = MajorityVote((gallery, gallery), 0.5, np.arange(4) < 2).margin({"x": known})
    assert np.isnan(margins[0])
    assert list(margins[1:] > 0) == [True, False, False]


def test_a_gallery_of_another_width_is_an_error():
    with pytest.raises(ValueError, match="does not fit"):
        Gallery("x", np.zeros((2, 5), np.float32)).distances({"x": np.zeros((1, 3))})
