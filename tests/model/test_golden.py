"""Recorded outputs of the shipped models, which any change in preprocessing moves.

After new weights, record them again with: python tests/model/test_golden.py SAMPLES
"""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from skimage.data import astronaut

import facepad
from facepad.faces.face import Face
from facepad.model.loading import SHIPPED

GOLDEN = Path(__file__).with_name("golden.json")


def embeddings(name):
    """The start of each feature, from fixed pixels and a fixed box. A cascade would hide most."""
    features = facepad.load(name).features_of(astronaut(), Face((180, 66, 272, 178)))
    return {key: values[0, :8].astype(float).round(4).tolist() for key, values in features.items()}


def log_odds(name, samples):
    scores = {path.name: facepad.check(path, model=name).score for path in samples.glob("*.jpg")}
    return {key: round(float(np.log(one / (1 - one))), 3) for key, one in sorted(scores.items())}


@pytest.mark.parametrize("name", SHIPPED)
def test_each_feature_is_as_recorded(name):
    recorded = json.loads(GOLDEN.read_text())[name]["embeddings"]
    assert embeddings(name) == {key: pytest.approx(row, abs=0.05) for key, row in recorded.items()}


@pytest.mark.parametrize("name", SHIPPED)
def test_the_samples_scores_are_as_recorded(name, samples):
    recorded = json.loads(GOLDEN.read_text())[name]["log_odds"]
    assert log_odds(name, samples) == pytest.approx(recorded, abs=0.15)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    rows = {n: {"embeddings": embeddings(n), "log_odds": log_odds(n, folder)} for n in SHIPPED}
    GOLDEN.write_text(json.dumps(rows, indent=1) + "\n")
