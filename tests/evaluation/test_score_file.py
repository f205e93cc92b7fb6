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
from facepad.workflows.judge_scores import ScoreFile, runs_of_score_files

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
        CLEAN.replace("attack_type", "Species").replace("score", "live_score"),
        CLEAN.replace("is_bonafide", "label").replace("True", "real").replace("False", "spoof"),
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
        ("class,score\n1,1\n", "no column named is_bonafide"),
        ("label,score\n1,1\n", "line 2: unknown label '1'.*call the column is_bonafide"),
    ],
)
def test_faults_are_named(file, content, message):
    with pytest.raises(DataError, match=message):
        read_scores(file(content))


def test_the_column_names_of_a_manifest_work(file):
    rows = "a,ann,live,,1\n" + "p,bo,attack,print,0\n" * 36 + "m,bo,attack,mask,1\n" * 3
    path = file(f"file,subject,label,species,score\n{rows}m,bo,attack,mask,0\n")
    (run,) = runs_of_score_files([ScoreFile(path)])
    assert summarise(run).apcer == {"mask": 0.75, "print": 0}
    assert (run.scores.text("claimed_id")[0], run.scores.text("test_label")[0]) == ("ann", "a")


def test_a_second_name_for_a_column_is_a_further_column(file):
    scores = read_scores(file("species,is_bonafide,attack_type,score,label\nA4,False,print,0,7\n"))
    assert (list(scores.attacks), scores.text("species")) == (["print"], ["A4"])


def test_letter_case_makes_no_new_subject_or_group_but_does_make_a_file(file):
    text = (
        "claimed_id,test_label,is_bonafide,score,device\nAnn,a,True,1,Phone\nann,A,True,1,phone\n"
    )
    columns = read_scores(file(text)).columns
    assert columns == {"claimed_id": ["Ann"] * 2, "test_label": ["a", "A"], "device": ["Phone"] * 2}


def test_a_picture_among_frames_is_its_own_video():
    columns = {"test_label": ["a.jpg", "b.mp4"], "video_key": ["", "b.mp4"], "frame_id": ["", "0"]}
    run = Run("", "", Scores(np.array([True, False]), np.zeros(2), columns), 0.5, "")
    rows = csv.DictReader(io.StringIO(scores_as_csv([run]).decode()))
    assert [row["video_key"] for row in rows] == ["a.jpg", "b.mp4"]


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
        (run,) = runs_of_score_files(
            [ScoreFile(file(data[:at] + junk + data[at + cut :]), rule=0.5)]
        )
        summary = summarise(run)
        assert 0 <= summary.hter <= summary.acer <= 1
        json.dumps(summary, default=vars, allow_nan=False)
