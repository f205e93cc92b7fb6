import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from facepad.classifiers.svm import Kernel, Svm
from facepad.model.archive import read_archive, write_archive
from facepad.runtime.errors import DataError
from facepad.training import svm
from facepad.training.pca import fit_pca, fit_scaling, project

RANDOM = np.random.default_rng(0)
VECTORS = RANDOM.normal(size=(400, 6)).astype(np.float32) / 2
LIVE = VECTORS[:, 0] + VECTORS[:, 1] ** 2 + RANDOM.normal(size=400) / 10 > 0.5
FEATURES = {
    "big": 1000 * VECTORS * np.arange(6, 0, -1) + 7,
    "histogram": RANDOM.random((400, 9)) / 50,
}


@pytest.mark.parametrize("name", ["linear", "rbf", "polynomial"])
@pytest.mark.parametrize(("first", "largest"), [(1024, 20_000), (16, 20_000), (16, 20)])
def test_the_machine_is_libsvms_however_the_working_set_grows(name, first, largest, monkeypatch):
    monkeypatch.setattr(svm, "_FIRST_SET", first)
    monkeypatch.setattr(svm, "_LARGEST_SET", largest)
    ours = svm.fit_machine(VECTORS, LIVE, Kernel(name, 0.7), 3.0)
    theirs = SVC(
        C=3, kernel=name.removesuffix("nomial"), gamma=0.7, coef0=1, class_weight="balanced"
    )
    expected = theirs.fit(VECTORS, LIVE).decision_function(VECTORS)
    np.testing.assert_allclose(ours(VECTORS), expected, atol=0.05, rtol=0.02)


def test_each_block_gets_its_share_of_the_variance():
    joined = project(fit_scaling(FEATURES, {"big": 1, "histogram": 3}, ["histogram"]), FEATURES)
    np.testing.assert_allclose(joined.mean(axis=0), 0, atol=1e-5)
    variances = joined.var(axis=0)
    np.testing.assert_allclose([variances[:6].sum(), variances[6:].sum()], [0.25, 0.75], rtol=1e-4)
    assert np.corrcoef(joined[:, 6], np.sqrt(FEATURES["histogram"][:, 0]))[0, 1] > 0.99999


@pytest.mark.parametrize("whiten", [0, 1])
def test_pca_is_scikit_learns_scaled_to_unit_variance(whiten):
    ours = fit_pca(fit_scaling(FEATURES, {"big": 1}), FEATURES, 50).projection(4, whiten)(FEATURES)
    theirs = PCA(4, whiten=bool(whiten)).fit_transform(FEATURES["big"])
    np.testing.assert_allclose(abs(ours), abs(theirs) / theirs.var(axis=0).sum() ** 0.5, atol=1e-3)


def test_axes_beyond_the_rank_are_dropped_not_whitened():
    few = {"histogram": FEATURES["histogram"][:4]}
    assert len(fit_pca(fit_scaling(few, {"histogram": 1}), few, 9).axes) == 3


def test_a_saved_svm_gives_the_same_margins(tmp_path):
    pca = fit_pca(fit_scaling(FEATURES, {"big": 9, "histogram": 1}, ["histogram"]), FEATURES, 8)
    fitted = svm.fit_svm(pca.projection(8, 0.5), FEATURES, LIVE, Kernel("polynomial"))
    assert np.mean((fitted.margin(FEATURES) > 0) == LIVE) > 0.9
    write_archive(fitted, tmp_path / "svm")
    margins = read_archive(tmp_path / "svm", Svm).margin(FEATURES)
    np.testing.assert_allclose(margins, fitted.margin(FEATURES), atol=1e-3)


def test_one_class_or_a_constant_feature_is_refused():
    with pytest.raises(DataError, match="both bona fide and attack"):
        svm.fit_machine(VECTORS, np.ones(400, bool), Kernel("linear"), 1.0)
    with pytest.raises(DataError, match="same for every training face"):
        fit_scaling({"flat": np.ones((5, 3))}, {"flat": 1})
