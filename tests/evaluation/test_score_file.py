import contextlib
import csv
import io
import json

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from facepad.evaluation import Run, Scores, read_scores, scores_as_csv, summarise
from facepad.runtime.errors import DataError
from facepad.workflows.judge_scores import runs_of_score_files

CLEAN = (
    "claimed_id,test_label,is_bonafide,attack_type,score\n"
    "007,a.jpg,True,,0.975\n"
    "008,b.jpg,False,print,-0.25\n"
    "009,c.jpg,False,print,0.5\n"
    "010,d.jpg,True,,NaN\n"
)
seeded = settings(
    derandomize=True,
    max_examples=200,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "s.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "s.csv"

    return write


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.upper().replace("PRINT", "print", 1),
        CLEAN.replace(",", ";").replace("0.", "0,"),
        CLEAN.replace("0.975", "97.5%").replace("-", "\N{MINUS SIGN}"),
        CLEAN.replace("True", "1").replace("False", "0"),
        CLEAN.replace("NaN", ""),
        CLEAN.replace("NaN", "#N/A"),
    ],
)
def test_spreadsheet_forms_read_alike(file, content):
    scores = read_scores(file(content))
    np.testing.assert_array_equal(scores.live, [0.975, np.nan])
    assert {name: s.tolist() for name, s in scores.attacks.items()} == {"print": [-0.25, 0.5]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("True", "maybe"), "line 2: unknown is_bonafide 'maybe'"),
        (CLEAN.replace("0.5", "high"), "line 4: unknown score 'high'"),
        (CLEAN.replace("0.5", "inf"), "line 4: .*finite"),
        (CLEAN.replace("0.5", "0,5"), "line 4: 6 cells"),
        (CLEAN.replace("0.5", '"1,234"'), "line 4: the comma"),
        ("is_bonafide;score\nTrue;1,234\nFalse;12\n", "line 2: the comma"),
        (CLEAN[:-6], "line 5: 3 cells"),
        ("label,score\n1,1\n", "no column named is_bonafide"),
    ],
)
def test_faults_are_named(file, content, message):
    with pytest.raises(DataError, match=message):
        read_scores(file(content))


@seeded
@given(
    name=st.text("=+-@'\",;\n é1", min_size=1).map(str.strip),
    score=st.floats(allow_infinity=False),
)
def test_text_stays_text_and_comes_back_exactly(file, name, score):
    scores = Scores(np.array([False]), np.array([score]), {"test_label": [name], f"{name}x": ["v"]})
    data = scores_as_csv([Run(name, name, scores, 0.5, "")])
    header, row = csv.reader(io.StringIO(data.decode()))
    assert header[:5] == ["claimed_id", "test_label", "is_bonafide", "attack_type", "score"]
    assert not any(cell.startswith(tuple("=+-@")) for cell in header + row[:4] + row[5:])
    back = read_scores(file(data))
    assert back.text("test_label") == back.text("system") == [name]
    np.testing.assert_array_equal(back.score, [score])


@seeded
@given(
    at=st.integers(0, len(CLEAN)),
    cut=st.integers(0, 12),
    junk=st.binary(max_size=6) | st.text("\",;\n\r\0'%.-9e ").map(str.encode),
)
def test_damage_gives_a_data_error_or_sound_figures(file, at, cut, junk):
    data = CLEAN.encode()
    with contextlib.suppress(DataError):
        (run,) = runs_of_score_files([file(data[:at] + junk + data[at + cut :])], [], 0.5)
        summary = summarise(run)
        assert 0 <= summary.hter <= summary.acer <= 1
        json.dumps(summary, default=vars, allow_nan=False)
