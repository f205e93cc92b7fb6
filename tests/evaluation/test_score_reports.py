import html
import json
import time
from datetime import datetime
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path

import pytest
from PIL import Image

from facepad.evaluation import Target, scores_as_csv, summarise
from facepad.evaluation.wording import percent
from facepad.runtime.errors import DataError
from facepad.workflows.judge_scores import ScoreFile, runs_of_score_files

HEADER = "claimed_id,is_bonafide,attack_type,score,light\n"
TEST = HEADER + (
    "a,True,,0.9,dim\nb,True,,0.8,sun\nc,True,,0.5,sun\nd,True,,0.3,dim\ne,True,,nan,dim\n"
    "a,False,print,0.1,dim\nb,False,print,0.2,dim\nc,False,print,0.5,sun\nd,False,print,,sun\n"
    "a,False,screen,0.6,sun\nb,False,screen,0.4,sun\n"
)
DEV = HEADER + "a,True,,0.9,\ny,True,,0.8,\ny,False,print,0.6,\nz,False,print,0.1,\n"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test.csv").write_text(TEST)
    Path("dev.csv").write_text(DEV)


def runs(text=TEST, dev=None, rule=None, higher_is_attack=None):
    Path("test.csv").write_text(text)
    return runs_of_score_files(
        [ScoreFile(Path("test.csv"), dev and Path(dev), rule, higher_is_attack)]
    )


def test_worked_case(command):
    status, output = command("evaluate", "--scores", "test.csv", "--threshold", 0.5, "--out", "out")
    assert status == 0
    assert "5 bona fide and 6 attack" in output
    assert "Too few presentations to support a rate: 5 bona fide, 4 print, 2 screen." in output
    found = json.loads(Path("out/metrics.json").read_text())
    assert found["apcer"] == {"print": 0.25, "screen": 0.5}
    expected = {"threshold": 0.5, "apcer_max": 0.5, "bpcer": 0.4, "acer": 0.45, "hter": 11 / 30}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["eer"] == pytest.approx(11 / 30)
    assert found["resampled"] == "subjects"
    assert set(found["bpcer_at_apcer"].values()) == {None}
    sun = found["by"]["light"]["groups"]["sun"]
    assert (sun["bpcer"], sun["accepted"], sun["attacks"]) == (0, 2, 4)
    assert Image.open("out/det.png").format == Image.open("out/histogram.png").format == "PNG"


def test_the_threshold_comes_from_dev_scores_alone():
    (run,) = runs(dev="dev.csv")
    assert run.threshold == pytest.approx(0.7)
    assert "Subjects in both the dev and the test scores (1): a." in run.notes
    (run,) = runs(dev="dev.csv", rule=Target("apcer", 0.01))
    assert "2 print, where it takes 300 or more" in run.notes[-1]


def test_a_split_column_keeps_dev_and_train_rows_out_of_the_figures():
    rows = "True,9,dev\nFalse,5,dev\nTrue,6,test\nFalse,1,test\nFalse,99,train\n"
    summary = summarise(*runs("is_bonafide,score,split\n" + rows))
    assert (summary.threshold, summary.bpcer, summary.apcer_max) == (7, 1, 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rule": Target()}, "never on test scores"),
        ({"dev": "test.csv"}, "is the test file"),
        ({"text": TEST.replace("0.9", "9")}, "give --threshold"),
        ({"text": TEST.replace("False", "True")}, "no attack rows"),
        ({"text": TEST.replace("light", "threshold")}, "unknown threshold 'dim'"),
    ],
)
def test_no_threshold_is_guessed(arguments, message):
    with pytest.raises(DataError, match=message):
        runs(**arguments)


REVERSED = "is_bonafide,score\nTrue,0.1\nTrue,0.2\nFalse,0.6\nFalse,0.9\n"


def test_scores_that_run_the_other_way_need_the_flag(command):
    Path("test.csv").write_text(REVERSED)
    arguments = "evaluate", "--scores", "test.csv", "--threshold", 0.6, "--out", "out"
    status, output = command(*arguments)
    assert (status, "Pass --higher-is-attack" in output) == (2, True)
    assert command(*arguments, "--higher-is-attack")[0] == 0
    found = json.loads(Path("out/metrics.json").read_text())
    assert (found["hter"], found["auc"], found["threshold"]) == (0, 1, 0.6)
    assert "100.00%" in Path("out/report.html").read_text()
    assert summarise(*runs(REVERSED, higher_is_attack=False)).auc == 0


def test_a_column_can_say_which_way_scores_run():
    text = REVERSED.replace("score", "attack_score")
    Path("dev.csv").write_text(text)
    summary = summarise(*runs(text, "dev.csv", higher_is_attack=False))
    assert (summary.hter, summary.threshold) == (0, pytest.approx(0.4))
    with pytest.raises(DataError, match="only one of its test and dev"):
        runs(TEST, "dev.csv")


def test_a_system_a_little_worse_than_chance_is_reported():
    summary = summarise(*runs(REVERSED + "True,0.7\nTrue,0.8\n"))
    assert "pass --higher-is-attack" in summary.notes[-1]


def test_a_file_that_facepad_wrote_always_runs_one_way():
    text = scores_as_csv(runs(REVERSED, higher_is_attack=False)).decode()
    assert summarise(*runs(text)).auc == summarise(*runs(text, higher_is_attack=True)).auc == 0


@pytest.mark.parametrize(("threshold", "effect"), [(50.0, "rejects"), (0.0, "accepts"), (0.9, "")])
def test_a_threshold_outside_the_scores_is_pointed_out(threshold, effect):
    notes = [note for note in summarise(*runs(rule=threshold)).notes if "outside" in note]
    assert [f"(0.1 to 0.9) and {effect} them all" in note for note in notes] == [True] * bool(
        effect
    )


def test_a_few_clips_do_not_displace_sources():
    rows = "".join(f"{n % 2},0.{n % 2 * 9},camera {n % 3},{'v' * (n == 0)}\n" for n in range(12))
    assert summarise(*runs("is_bonafide,score,source,clip\n" + rows)).resampled == "sources"


def test_the_report_says_when_and_how_it_was_made(command):
    command("evaluate", "--scores", "test.csv", "--out", "my report")
    made = json.loads(Path("my report/metrics.json").read_text())["made"]
    assert made["command"] == "facepad evaluate --scores test.csv --out 'my report'"
    assert abs(datetime.fromisoformat(made["date"]).timestamp() - time.time()) < 600
    page = html.unescape(Path("my report/report.html").read_text())
    assert all(text in page for text in (made["command"], version("facepad"), made["date"][:10]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "name DATA, --scores FILE or both"),
        ("--scores test.csv --model fast", "need DATA"),
        ("--scores test.csv --faces largest", "need a --model"),
        ("--scores test.csv --threshold 0 --threshold 1", "one for each --scores"),
        ("--scores absent.csv", "absent.csv: No such file"),
        ("--scores test.csv --gallery 3", "need DATA"),
        ("--scores test.csv --threshold nan", "finite"),
        ("--scores test.csv --threshold 0 --target-eer", "cannot go with a target"),
        ("--scores test.csv --target-apcer 1", "percentage (1%)"),
        ("--scores test.csv --target-apcer 1% --target-eer", "choose one"),
    ],
)
def test_wrong_options_write_nothing(command, arguments, message):
    status, output = command("evaluate", *arguments.split(), "--out", "out")
    assert (status, message in output, Path("out").exists()) == (2, True, False)


def test_names_stay_text_and_the_page_stands_alone(command):
    name = r"<script>$\bad$</script>{{7*7}}<img src=//x> 照片"
    text = TEST.replace("print", name).replace("light", name).replace("dim", name)
    Path("<i>.csv").write_text(text.replace("screen", "\x1b[2J"), encoding="utf-8")
    status, output = command(
        "evaluate", "--scores", "<i>.csv", "--scores", "test.csv", "--out", "."
    )
    assert (status, "\x1b" in output) == (0, False)
    tags, shown, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = shown.append
    parser.feed(Path("report.html").read_text(encoding="utf-8"))
    assert not {"script", "i", "link"} & {tag for tag, _ in tags}
    assert [a["src"][:14] for _, a in tags if "src" in a] == ["data:image/svg"] * 3
    assert name in shown


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("live", "attack", "acer"),
    [("5", "5", 0.5), ("", "", 0.5), ("1.7976931348623157e308", "-1.7976931348623157e308", 0)],
)
def test_equal_absent_and_extreme_scores_give_a_report(command, live, attack, acer):
    Path("test.csv").write_text(f"is_bonafide,score\nTrue,{live}\nFalse,{attack}\n")
    assert command("evaluate", "--scores", "test.csv", "--threshold", 5, "--out", "out")[0] == 0
    assert json.loads(Path("out/metrics.json").read_text())["acer"] == acer


def test_a_failed_write_leaves_the_earlier_report_whole(command, monkeypatch):
    command("evaluate", "--scores", "test.csv", "--out", "out")
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    write = Path.write_bytes

    def fill_disk(path, data):
        write(path, data[:10] if path.suffix == ".png" else data)
        if path.suffix == ".png":
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    status, output = command("evaluate", "--scores", "dev.csv", "--out", "out")
    assert (status, "No space left" in output) == (2, True)
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before


def test_only_none_and_all_read_as_0_and_100():
    rates = 0, 0.000003, 0.1234, 0.999999, 1
    assert [*map(percent, rates)] == ["0.00%", "0.0003%", "12.34%", "99.99%", "100.00%"]
