import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.ndimage import map_coordinates
from skimage.data import camera
from skimage.feature import local_binary_pattern

from facepad import InputError
from facepad.features import mlbp, ovlbp
from facepad.features.baselines import BlurError, Gabor, Hog, Lbp
from facepad.features.lbp import MLBP_LEVELS
from facepad.features.lbp_kernel import lbp_labels

NOISE = np.random.default_rng(0).integers(0, 256, (60, 60), dtype=np.uint8)


def reference(gray, radius, points):
    return local_binary_pattern(gray, points, radius, "nri_uniform").astype(int)


def ties(gray, radius, points):
    """Where an interpolated neighbour equals the centre, but for rounding."""
    centres, tied = np.indices(gray.shape), np.zeros(gray.shape, bool)
    for angle in 2 * np.pi * np.arange(points) / points:
        offset = np.round([-radius * np.sin(angle), radius * np.cos(angle)], 5)
        if (offset % 1).any():
            at = centres + offset[:, None, None]
            value = map_coordinates(gray.astype(float), at, order=1, mode="grid-constant")
            tied |= np.abs(value - gray) < 1e-4
    return tied


@pytest.mark.parametrize(("radius", "points"), MLBP_LEVELS)
def test_labels_match_scikit_image_on_a_photo_except_at_ties(radius, points):
    gray = np.ascontiguousarray(camera()[100:250, 180:300])
    differs = lbp_labels(gray, radius, points) != reference(gray, radius, points)
    assert not (differs & ~ties(gray, radius, points)).any()
    assert differs.mean() < 0.02


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)),
    st.sampled_from(MLBP_LEVELS),
)
def test_labels_match_scikit_image_on_any_picture_except_at_ties(gray, level):
    assert ((lbp_labels(gray, *level) == reference(gray, *level)) | ties(gray, *level)).all()


@pytest.mark.parametrize("value", [1, 77, 255])
def test_a_tie_counts_as_one_as_in_equation_2(value):
    labels = lbp_labels(np.full((9, 9), value, np.uint8), 3, 12)
    assert (labels[3:-3, 3:-3] == 12 * 11 + 1).all()


def test_mlbp_is_the_histogram_of_each_quarter_at_each_level():
    gray, expected = NOISE[:41, :30], []
    for radius, points in MLBP_LEVELS:
        labels = reference(gray, radius, points)
        for part in (labels[:20, :15], labels[:20, 15:], labels[20:, :15], labels[20:, 15:]):
            expected += list(
                np.bincount(part.ravel(), minlength=points**2 - points + 3) / part.size
            )
    assert len(expected) == 3732
    np.testing.assert_allclose(mlbp(gray), expected, atol=1e-7)


def test_ovlbp_has_36_regions_and_overlap_adds_those_between():
    apart = ovlbp(NOISE, overlap=False).reshape(6, 6, 59)
    overlapped = ovlbp(NOISE).reshape(11, 11, 59)
    np.testing.assert_array_equal(overlapped[::2, ::2], apart)
    region = reference(NOISE, 1, 8)[5:15, 15:25]
    np.testing.assert_allclose(overlapped[1, 3], np.bincount(region.ravel(), minlength=59) / 100)
    assert ovlbp(camera(), size=35).shape == (36 * 59,)


def test_the_layout_of_an_array_changes_nothing():
    frozen = NOISE.T.copy()
    frozen.flags.writeable = False
    np.testing.assert_array_equal(mlbp(NOISE.T), mlbp(frozen))


@pytest.mark.parametrize("describe", [mlbp, ovlbp])
@pytest.mark.parametrize(
    "bad", [NOISE / 255, np.dstack([NOISE] * 3), NOISE[:0], NOISE.tolist(), "face.jpg"]
)
def test_anything_but_gray_bytes_is_refused(describe, bad):
    with pytest.raises(InputError, match=r"uint8 array of shape|at least"):
        describe(bad)


def test_an_ovlbp_size_that_regions_do_not_fill_is_refused():
    with pytest.raises(InputError, match="multiple of 10"):
        ovlbp(NOISE, overlap=False, size=35)


def test_importing_features_does_not_import_numba():
    code = "import sys, facepad.features, facepad.model.pipeline; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("baseline", "width"), [(Gabor(), 48), (Lbp(3), 531), (Hog(), 1764), (BlurError(1.0), 1)]
)
def test_each_baseline_tells_a_picture_from_its_blurred_copy(baseline, width, portrait):
    sharp = portrait[64:192, 100:228]
    blocky = sharp[::8, ::8].repeat(8, 0).repeat(8, 1)
    values = baseline(np.stack([sharp, sharp, blocky]))
    assert values.shape == (3, width)
    assert (values[0] == values[1]).all()
    assert np.abs(values[0] - values[2]).sum() > 0.05 * np.abs(values[0]).sum()
