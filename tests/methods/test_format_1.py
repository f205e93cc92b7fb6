"""Models that facepad 0.1.0 trained give the scores that it gave."""

import json
from pathlib import Path

import pytest
from painted import BOX
from scipy.special import logit

import facepad

FILES = Path(__file__).with_name("format-1")
SCORES = json.loads((FILES / "scores.json").read_text())
# The papers' networks compute in integers, whose rounding depends on the processor.
TOLERANCE = {"adapt": 1e-2, "finetune": 1e-4, "hybrid": 0.1, "vote": 0.1}


@pytest.mark.parametrize("method", TOLERANCE)
def test_a_format_1_file_gives_its_scores_and_saves_again(method, tmp_path):
    facepad.load(FILES / f"{method}.facepad").save(tmp_path / "again")
    for path in (FILES / f"{method}.facepad", tmp_path / "again"):
        model = facepad.load(path)
        assert model.card.method == method
        for name, score in SCORES[method].items():
            ours = model.check(FILES / name, box_xyxy=BOX).score
            assert logit(ours) == pytest.approx(logit(score), abs=TOLERANCE[method])
