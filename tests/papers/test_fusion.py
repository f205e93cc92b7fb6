import numpy as np
import pytest

from facepad.methods.hybrid.classifier import best_score_fusion
from facepad.methods.hybrid.sweep import Choice


@pytest.mark.parametrize(
    ("cnn", "mlbp", "weight"),
    [
        ([9, -9], [1, -1], 0.5),  # Both are perfect, and confidence counts for nothing.
        ([1, -1], [1, 1.1], 0.8),  # Weights from 0.55 are right.
    ],
)
def test_of_equally_good_weights_the_middle_one_is_taken(cnn, mlbp, weight):
    margins = {Choice(1, "rbf"): np.array(cnn, float), Choice(0, "rbf"): np.array(mlbp, float)}
    assert best_score_fusion(margins, np.array([True, False])).weight == weight
