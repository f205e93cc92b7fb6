import json
import signal
import subprocess
import sys

import pytest
from PIL import Image

from facepad.media.pictures import read_picture


@pytest.fixture
def check(run_facepad, toy_file):
    return lambda *arguments: run_facepad("check", "--model", toy_file, *arguments)


@pytest.fixture
def live(portrait, save_picture, tmp_path):
    return save_picture(portrait, tmp_path / "in" / "Zoë [red].jpg")


@pytest.fixture
def attack(blue_portrait, save_picture, tmp_path):
    return save_picture(blue_portrait, tmp_path / "in" / "sub" / "Zoë [red].png")


def test_json_is_what_python_gives(check, toy_model, live):
    done = check(live, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    line = json.loads(done.stdout)
    assert line == json.loads(json.dumps(toy_model.check(live).to_dict()))
    assert list(line) == ["source", "verdict", "score", "threshold", "reasons", "faces"]


def test_the_table_shows_each_file_and_an_attack_exits_with_1(check, live, attack):
    done = check(live.parent)
    assert done.returncode == 1
    _, first, second, _, summary = done.stdout.splitlines()
    assert first.startswith("bona_fide") and first.endswith(str(live))
    assert second.startswith("attack") and second.endswith(str(attack))
    assert summary == "1 bona_fide, 1 attack"


def test_bad_files_get_their_own_lines(check, live, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(live.read_bytes()[:3000])
    (tmp_path / "empty.jpg").touch()
    done = check(*(tmp_path / name for name in ("cut.jpg", "empty.jpg", "gone")), live, "--json")
    *bad, good = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, good["verdict"]) == (2, "bona_fide")
    for line, cause in zip(bad, ("truncated", "empty", "No such file"), strict=True):
        assert line["verdict"] == "error" and cause in line["message"]


def test_no_inputs_and_no_model_are_errors(check, run_facepad, live, tmp_path):
    (tmp_path / "none").mkdir()
    for done, cause in (
        (check(tmp_path / "none"), "no pictures or videos"),
        (run_facepad("check", live, "--model", live), "not a facepad model file"),
    ):
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr and "Traceback" not in done.stderr


def test_a_file_name_cannot_steer_the_terminal(check, live):
    assert "a\\x1b[2J\\nb.jpg" in check(live.rename(live.with_name("a\x1b[2J\nb.jpg"))).stdout


def test_annotating_overwrites_nothing(check, toy_model, live, attack):
    before = live.read_bytes()
    assert check(live.parent, "--annotate", live.parent).returncode == 1
    assert live.read_bytes() == before
    copies = sorted(set(live.parent.glob("*.jpg")) - {live})
    assert [Image.open(copy).size for copy in copies] == [(320, 320)] * 2
    _, top, right, _ = toy_model.check(live).faces[0].box_xyxy
    green, red = (read_picture(copy)[top + 30, right].argmax() for copy in copies)
    assert (green, red) == (1, 0)


@pytest.mark.parametrize("stop", ["interrupt", "close"])
def test_ctrl_c_and_a_closed_pipe_end_quietly(toy_file, live, stop):
    command = [sys.executable, "-m", "facepad", "check", "--json", "--model", toy_file]
    with subprocess.Popen(
        command + [live] * 3000,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A background job inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        if stop == "interrupt":
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert process.stderr.read().strip() == b""
    assert process.returncode != 0


def test_info_shows_the_card(run_facepad, toy_file):
    assert "no terms" in run_facepad("info", toy_file).stdout
    card = json.loads(run_facepad("info", toy_file, "--json").stdout)
    assert (card["name"], card["thresholds"]["high"]["value"]) == ("toy", 0.99)


def test_help_and_check_import_only_what_they_need(live):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "facepad", *arguments]
        lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not imported("--help") & {"numpy", "cv2", "rich"}
    modules = imported("check", live)
    assert "onnxruntime" in modules
    assert not modules & {"torch", "onnx", "sklearn", "scipy", "numba", "av", "huggingface_hub"}


@pytest.mark.parametrize("options", [[], ["--json"], ["--model", "missing.facepad"], ["--model"]])
def test_one_file_without_the_parser_is_checked_as_with_it(run_facepad, toy_file, attack, options):
    options = options if "--model" in options else [*options, "--model", toy_file]
    quick = run_facepad("check", attack, *options)
    parsed = run_facepad("check", "--faces", "all", attack, *options)
    assert quick.returncode == parsed.returncode == (1 if toy_file in options else 2)
    assert (quick.stdout, quick.stderr) == (parsed.stdout, parsed.stderr)
