import json

import pytest
from scripted import swaying, video
from typer.testing import CliRunner

from facepad.cli.app import app
from facepad.media import video_live
from facepad.media.video import Frame


@pytest.fixture
def watch(toy_file, portrait, blue_portrait, monkeypatch):
    """Run the command on frames of which none is dropped."""
    images = swaying(portrait, 5) + [0 * portrait] + [blue_portrait] * 4
    frames = [Frame(index / 10, image, 0) for index, image in enumerate(images)]
    monkeypatch.setattr(video_live, "live_frames", lambda *_: frames)
    command = ["watch", "--model", str(toy_file)]
    return lambda *options: CliRunner().invoke(app, [*command, *options]).stdout.splitlines()


def test_a_line_is_printed_when_the_verdict_changes(watch):
    assert [line.split()[:2] for line in watch()] == [
        ["0.0s", "undecided"],
        ["0.2s", "bona_fide"],
        ["0.5s", "undecided"],
        ["0.6s", "undecided"],
        ["0.8s", "attack"],
    ]


def test_json_has_a_line_for_each_frame(watch):
    lines = [json.loads(line) for line in watch("--json", "--window", "1")]
    assert [line["verdict"][0] for line in lines] == list("bbbbbuaaaa")
    assert lines[3]["time"] == 0.3


def test_a_file_plays_to_its_end(run_facepad, toy_file, portrait, tmp_path):
    (path := tmp_path / "door.mp4").write_bytes(video([portrait] * 4))
    done = run_facepad("watch", path, "--model", toy_file, "--json", "--window", 1)
    last = json.loads(done.stdout.splitlines()[-1])
    assert (done.returncode, done.stderr, last["time"], last["verdict"]) == (
        0,
        "",
        0.3,
        "bona_fide",
    )
