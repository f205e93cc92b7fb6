"""--output, --resume and --scheduler, with real processes on loopback."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from clusters import dask_cluster, wait_for
from distributed import Client
from typer.testing import CliRunner

from facepad import InputError
from facepad.cli.app import app
from facepad.workflows.journal import open_journal


@pytest.fixture(scope="module")
def archive(portrait, blue_portrait, save_picture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch") / "archive"
    for number in range(24):
        pixels = np.roll(blue_portrait if number % 3 == 0 else portrait, number, axis=1)
        label = "attack" if number % 3 == 0 else "bona_fide"
        save_picture(pixels, folder / label / f"{number:02}.jpg")
    return folder


@pytest.fixture
def check(toy_file):
    def run(*arguments):
        command = ["check", "--model", toy_file, *arguments]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)

    return run


@pytest.mark.parametrize("kept", [0, 0.5, 1])
def test_resuming_gives_the_file_and_status_of_an_unbroken_run(check, archive, tmp_path, kept):
    output = tmp_path / "results.jsonl"
    check(archive, "--output", output)
    whole = output.read_bytes()
    assert whole.decode() == check(archive, "--json").stdout
    output.write_bytes(whole[: int(len(whole) * kept)])
    resumed = check(archive, "--output", output, "--resume")
    assert (resumed.exit_code, resumed.stdout.strip()) == (1, "16 bona_fide, 8 attack")
    assert output.read_bytes() == whole


def test_an_earlier_output_is_never_lost_or_mixed(check, archive, tmp_path):
    output, picture = tmp_path / "results.jsonl", archive / "attack" / "00.jpg"
    check(archive, "--output", output)
    whole = output.read_bytes()
    for arguments, message in (
        ([archive, "--output", output], "--force"),
        ([archive, "--output", output, "--resume", "--faces", "largest"], "model or options"),
        ([archive / "bona_fide", "--output", output, "--resume"], "inputs have changed"),
        ([archive, "--output", picture, "--force"], "replace its input"),
    ):
        with pytest.raises(InputError, match=message):
            check(*arguments)
    assert output.read_bytes() == whole


@pytest.mark.parametrize("option", ["--resume", "--force"])
def test_a_second_run_on_one_output_is_refused(check, archive, tmp_path, option):
    output, alias = tmp_path / "results.jsonl", tmp_path / "alias.jsonl"
    alias.symlink_to(output)
    with open_journal(output, "settings", [], resume=True) as (add, _):
        add("first")
        for name in (output, alias):
            with pytest.raises(InputError, match="another run is writing"):
                check(archive, "--output", name, option)
    assert output.read_text() == "first\n"


def test_cuda_without_it_is_a_clear_error(check, archive, monkeypatch):
    monkeypatch.setattr("facepad.runtime.network._cuda_works", lambda: False)
    with pytest.raises(InputError, match="onnxruntime-gpu"):
        check(archive, "--device", "cuda")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_model_on_the_cluster(cluster, archive, toy_file, tmp_path, stop):
    def models_held():
        import gc

        gc.collect()
        return sum(type(thing).__name__ == "CheckJob" for thing in gc.get_objects())

    output = tmp_path / "results.jsonl"
    command = [sys.executable, "-m", "facepad", "check", *[archive] * 200, "--model", toy_file]
    with (
        Client(cluster[0]) as onlooker,
        subprocess.Popen([*command, "--scheduler", cluster[0], "--output", output]) as run,
    ):
        wait_for(lambda: output.exists() and output.stat().st_size)
        assert any(onlooker.run(models_held).values())
        run.send_signal(stop)
        wait_for(
            lambda: not onlooker.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        )
        wait_for(lambda: not any(onlooker.run(models_held).values()))


def test_a_worker_killed_midway_loses_and_repeats_no_row(
    check, cluster, archive, toy_file, tmp_path, monkeypatch
):
    address, workers = cluster
    monkeypatch.chdir(archive.parent)
    output, repeats = tmp_path / "results.jsonl", 30
    command = [sys.executable, "-m", "facepad", "check", *["archive"] * repeats]
    options = ["--model", toy_file, "--scheduler", address, "--output", output]
    with subprocess.Popen([*command, *options]) as client:
        wait_for(lambda: output.exists() and output.stat().st_size)
        workers[0].kill()
        assert output.read_text().count("\n") < 24 * repeats
    assert client.returncode == 1
    assert output.read_text() == check("archive", "--json").stdout * repeats


def test_evaluating_on_a_cluster_gives_the_local_scores(cluster, archive, toy_file, tmp_path):
    for name, options in (("local", []), ("remote", ["--scheduler", cluster[0]])):
        command = ["evaluate", archive, "--model", toy_file, "--out", tmp_path / name, *options]
        CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    local, remote = ((tmp_path / name / "scores.csv").read_text() for name in ("local", "remote"))
    assert (remote, remote.count("\n")) == (local, 25)
