import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.datasets import read_dataset
from facepad.evaluation import Target
from facepad.evaluation.comparison import sections
from facepad.evaluation.file_names import FileNames
from facepad.runtime.errors import DataError
from facepad.workflows.evaluate import evaluate
from facepad.workflows.judge_scores import ScoreFile, runs_of_score_files

OURS = {"real/ann/1": 0.9, "real/bo/1": 0.4, "real/cy/1": 0.8}
OURS |= {"fake/print/ann/1": 0.2, "fake/print/bo/1": 0.1, "fake/mask/bo/1": 0.3}
THEIRS = dict(zip(OURS, [90, 80, 70, 10, 20, 75], strict=True))


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, scores, spell="{}.png".format, labels=False):
    rows = [f"{spell(n)},{s}" + labels * f",{'real' in n}" for n, s in reversed(scores.items())]
    Path(name).write_text("\n".join(["file,score" + labels * ",is_bonafide", *rows]))
    return ScoreFile(Path(name), rule=50.0)


def on_data(data, *files, rule=None):
    return evaluate({}, [read_dataset(path) for path in data], rule, score_files=files)


def test_a_model_and_a_score_file_share_a_table_and_a_plot(command, toy, pictures):
    write("vendor.csv", THEIRS)
    options = "--model", "toy", "--scores", "vendor.csv", "--threshold", 50, "--gallery", 1
    status, output = command("evaluate", pictures(OURS), *options, "--out", "out")
    assert (status, "HTER of vendor less toy: 0.00 points" in output) == (0, True)
    found = json.loads(Path("out/metrics.json").read_text())
    ours, theirs = found["results"]
    assert (ours["threshold"], theirs["threshold"]) == (0.5, 50)
    assert (theirs["apcer"], theirs["resampled"]) == ({"mask": 1, "print": 0}, "subjects")
    (gap,) = found["differences"]
    assert (gap["baseline"], gap["figures"]["bpcer"]) == ("toy", pytest.approx(-1 / 3))
    assert gap["intervals"]["bpcer"][0] < -1 / 3 < gap["intervals"]["bpcer"][1]
    assert [path.name for path in Path("out").glob("det*")] == ["det.png"]

    assert command("evaluate", "--scores", "out/scores.csv", "--out", "again")[0] == 0
    assert json.loads(Path("again/metrics.json").read_text())["differences"] == [gap]


@pytest.mark.parametrize(
    "spell",
    [
        "./{}.png".format,
        "/srv/upload/{}.png".format,
        lambda name: "C:\\data\\" + name.replace("/", "\\") + ".png",
        str,
    ],
)
def test_names_match_wherever_the_files_were(pictures, spell):
    (run,) = on_data([pictures(OURS)], write("v.csv", THEIRS, spell))
    assert run.scores.live.tolist() == [90, 80, 70]
    assert "is taken for fake/mask/bo/1.png" in run.scores.notes[0]


def test_files_left_out_are_no_response_and_stray_rows_are_named(pictures):
    scores = {name: s for name, s in THEIRS.items() if "cy" not in name} | {"other": 1}
    (summary,) = sections(on_data([pictures(OURS)], write("v.csv", scores)))[0].summaries
    assert (summary.bpcer, summary.no_response) == (1 / 3, {"not_in_score_file": 1})
    assert "Rows that name no file of the data (1): other.png." in summary.notes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,score\n1.png,1", "could be several files"),
        ("file,score\nx.png,1", "it has 'x.png', and data has 'fake/mask/bo/1.png'"),
        ("file,score,label\nreal/bo/1.png,1,spoof", "real/bo/1.png is bona_fide in data, but not"),
        ("file,score\nreal/bo/1.png,1\nreal/bo/1.png,0", "2 rows name real/bo/1.png"),
        ("is_bonafide,score\nTrue,1", "no column named test_label"),
    ],
)
def test_a_score_file_that_does_not_fit_the_data_is_refused(pictures, text, message):
    Path("v.csv").write_text(text)
    with pytest.raises(DataError, match=message):
        on_data([pictures(OURS)], ScoreFile(Path("v.csv")))


def test_a_target_is_met_on_the_rows_of_the_dev_split(pictures):
    scores = {"dev/real/a": 9, "dev/fake/a": 5, "test/real/a": 6, "test/fake/a": 1}
    file = ScoreFile(write("v.csv", scores).path, rule=Target())
    (run,) = on_data([pictures(dict.fromkeys(scores, 0.5))], file, rule=Target())
    assert (run.threshold, run.scores.live.tolist()) == (7, [6])


def test_one_file_may_cover_data_sets_whose_files_have_the_same_names(pictures):
    data = pictures(OURS, "door"), pictures(OURS, "lobby")
    scores = {f"{d.name}/{n}": s + at for at, d in enumerate(data) for n, s in THEIRS.items()}
    runs = on_data(data, write("v.csv", scores))
    assert [(run.dataset, run.scores.live[0]) for run in runs] == [("door", 90), ("lobby", 91)]
    with pytest.raises(DataError, match="several files"):
        on_data(data, write("v.csv", THEIRS))


def test_a_picture_listed_for_each_face_takes_its_rows_in_order(pictures):
    data = pictures({"a": (0.9, 0.1)})
    (data / "m.csv").write_text("path,label,box\na.png,real,0 0 32 32\na.png,fake,32 0 56 24\n")
    Path("v.csv").write_text("file,score\na.png,0.7\na.png,0.2\n")
    (run,) = on_data([data / "m.csv"], ScoreFile(Path("v.csv")))
    assert run.scores.score.tolist() == [0.7, 0.2]


def test_score_files_on_the_same_files_share_species_and_subjects(command, toy, pictures):
    command("evaluate", pictures(OURS), "--out", "out")
    vendor = write("vendor.csv", THEIRS, "/srv/{}.png".format, labels=True)
    (section,) = sections(runs_of_score_files([vendor, ScoreFile(Path("out/scores.csv"))]))
    assert (section.dataset, section.summaries[0].apcer) == ("data", {"mask": 1, "print": 0})
    assert section.differences[0].figures["apcer_max"] == -1


def test_other_files_are_not_paired():
    fewer = dict(list(THEIRS.items())[1:])
    files = [write(name, s, labels=True) for name, s in [("a.csv", THEIRS), ("b.csv", fewer)]]
    (section,) = sections(runs_of_score_files(files))
    assert not section.differences
    assert "not those of a (names in common: 5 of 6)" in section.summaries[1].notes[-1]


def test_the_sign_test_counts_subjects():
    for name, wrong in (("a", 9), ("b", 1)):
        rows = (
            f"s{n},{n}-{k},{k > 0},{int((k > 0) != (k == 1 and n < wrong))}\n"
            for n in range(10)
            for k in range(4)
        )
        Path(name).write_text("subject,file,is_bonafide,score\n" + "".join(rows))
    (section,) = sections(runs_of_score_files([ScoreFile(Path(name)) for name in "ab"]))
    (gap,) = section.differences
    assert (gap.better, gap.worse, gap.p_value) == (8, 0, pytest.approx(2 / 2**8))


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.sets(st.lists(st.sampled_from("abc"), min_size=1, max_size=3).map("/".join), min_size=1))
def test_a_file_is_found_by_its_own_name_and_its_full_path(stems):
    names, index = [f"{stem}.png" for stem in stems], FileNames()
    index.add(names, "/home/data")
    for spell in ("{}", "/home/data/{}", "/elsewhere/data/{}"):
        assert list(index.find(map(spell.format, names)).values()) == list(range(len(names)))
