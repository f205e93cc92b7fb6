import numpy as np
import pytest
from PIL import Image
from scripted import video
from typer.testing import CliRunner

import facepad
from facepad.cli.app import app
from facepad.datasets import read_dataset, with_dev_split
from facepad.media import video_live
from facepad.media.video import Frame


@pytest.fixture
def poses(portrait):
    return [np.roll(portrait, 8 * step, 1) for step in range(4)]


@pytest.fixture
def record(toy_file, tmp_path, monkeypatch):
    """Run the command, on a camera that shows `images` if there are any."""

    def run(*options, images=(), fps=3, label="bona_fide"):
        frames = (Frame(index / fps, image, 0) for index, image in enumerate(images))
        monkeypatch.setattr(video_live, "live_frames", lambda *_: frames)
        command = ["record", tmp_path / "door", "--label", label, "--model", toy_file, *options]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).stdout

    return run


def saved(tmp_path):
    return sorted(path for path in (tmp_path / "door").rglob("*") if path.is_file())


def test_only_new_poses_of_one_clear_face_are_kept(record, poses, tmp_path):
    noisy = (poses[0] + np.random.default_rng(0).normal(0, 4, poses[0].shape)).clip(0, 255)
    images = [poses[0], poses[1], noisy.astype(np.uint8), 0 * poses[0], np.hstack(poses[:2])]
    output = record(images=[*images, poses[2]])
    for expected in ("Saved 3 frames", "1: near_duplicate", "1: no_face", "1: several_faces"):
        assert expected in output
    for path, pose in zip(saved(tmp_path), poses[:3], strict=True):
        assert np.abs(np.asarray(Image.open(path), int) - pose).mean() < 1


def test_clips_and_people_stay_apart_in_the_split(record, poses, tmp_path):
    for subject in ("Zoë", "bo b", "Zoë"):
        record("--subject", subject, images=poses[:2])
        record("--subject", subject, "--species", "phone", images=poses[2:], label="attack")
    data = with_dev_split(read_dataset(tmp_path / "door"))
    assert len(data.samples) == 12 and len({sample.clip for sample in data.samples}) == 6
    assert {sample.species for sample in data.samples} == {"", "phone"}
    people = [{sample.subject for sample in data.split(split)} for split in ("train", "dev")]
    assert people == [{"Zoë"}, {"bo b"}]


@pytest.mark.parametrize(
    ("options", "fps", "count"), [(["--frames", 3], 3, 3), (["--seconds", 0.5], 3, 2), ([], 6, 2)]
)
def test_limits_and_pace(record, poses, tmp_path, options, fps, count):
    record(*options, images=poses, fps=fps)
    assert len(saved(tmp_path)) == count


def test_a_video_is_recorded_once_under_any_name_or_label(record, poses, tmp_path):
    for name in ("a.mp4", "b.mp4"):
        (tmp_path / name).write_bytes(video(poses, fps=3))
    assert "Saved 4 frames" in record("--source", tmp_path / "a.mp4")
    with pytest.raises(facepad.InputError, match="already recorded"):
        record("--source", tmp_path / "b.mp4", label="attack")
    assert len(saved(tmp_path)) == 4


@pytest.mark.parametrize("fault", [KeyboardInterrupt(), facepad.InputError("the camera stopped")])
def test_frames_outlive_an_interruption(record, poses, tmp_path, fault):
    def images():
        yield from poses[:2]
        raise fault

    if isinstance(fault, KeyboardInterrupt):
        assert "Saved 2 frames" in record(images=images())
    else:
        with pytest.raises(facepad.InputError, match="camera stopped"):
            record(images=images())
    assert [path.name for path in saved(tmp_path)] == ["000001.jpg", "000002.jpg"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no frame"),
        (["--species", "print"], "needs --label attack"),
        *((["--subject", name], "folder's name") for name in ("../x", "a/b", ".hid", " ", "a\nb")),
    ],
)
def test_a_refusal_leaves_nothing_behind(record, portrait, tmp_path, options, message):
    with pytest.raises(facepad.InputError, match=message):
        record(*options, images=[0 * portrait])
    assert not list(tmp_path.iterdir())


def test_only_the_owner_can_read_a_recording_or_list_its_names(record, poses, tmp_path):
    record("--subject", "ann", images=poses[:2])
    made = [tmp_path / "door", *(tmp_path / "door").rglob("*")]
    assert [path.stat().st_mode & 0o777 for path in sorted(made)] == [0o700] * 4 + [0o600] * 2
