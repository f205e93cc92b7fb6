"""`--model open` in each command, where the other two models are absent."""

import json
import shutil

import numpy as np
import pytest
from scripted import swaying, video
from typer.testing import CliRunner

import facepad
from facepad.cli.app import app
from facepad.model import loading


@pytest.fixture(autouse=True)
def only_open(tmp_path, monkeypatch):
    shutil.copy(loading.WEIGHTS / "open.facepad", tmp_path)
    monkeypatch.setattr(loading, "WEIGHTS", tmp_path)
    monkeypatch.chdir(tmp_path)
    loading._shipped.cache_clear()
    yield
    loading._shipped.cache_clear()


@pytest.fixture(scope="module")
def door(portrait, save_picture, tmp_path_factory):
    """Simulated attacks: the portrait in a black frame."""
    root = tmp_path_factory.mktemp("own") / "door"
    framed = np.pad(portrait[30:230, 80:255], ((14, 14), (14, 14), (0, 0)))
    shown = np.pad(framed, ((46, 46), (58, 59), (0, 0)), constant_values=150)
    for label, picture in (("bona_fide", portrait), ("attack/phone", shown)):
        for take in range(20):
            path = root / label / f"p{take % 4}" / "1" / f"{take}.png"
            save_picture(np.roll(picture, take - 10, axis=1), path)
    return root


def run(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--model", "open"])
    assert result.exit_code in (0, 1) and isinstance(result.exception, SystemExit | None), result
    return result.output


def test_it_checks_watches_and_records(portrait, save_picture, tmp_path):
    picture = save_picture(portrait, tmp_path / "selfie.png")
    (tmp_path / "clip.mp4").write_bytes(video(swaying(portrait, 6)))
    assert json.loads(run("check", picture, "--json"))["score"] > 0
    assert json.loads(run("watch", "clip.mp4", "--json").splitlines()[0])["faces"]
    run("record", "own", "--label", "bona_fide", "--subject", "a", "--source", "clip.mp4")
    assert any(path.is_file() for path in (tmp_path / "own/bona_fide/a").rglob("*"))


def test_it_is_evaluated(door, tmp_path):
    run("evaluate", door, "--out", "report")
    assert "open" in (tmp_path / "report/report.html").read_text("utf-8")


def test_a_model_adapted_from_it_names_only_open_sources_and_the_users(door):
    run("train", door, "--out", "door.facepad")
    base, adapted = facepad.load("open").card, facepad.load("door.facepad").card
    for old, new in ((base.terms, adapted.terms), (base.training_data, adapted.training_data)):
        assert new[: len(old)] == old
        assert all("door" in line for line in new[len(old) :])
    assert "no stated licence" not in " ".join(adapted.terms)
