import numpy as np
import pytest
from scripted import BOX, animation, frame, picture, scripted_model, stirred, video

from facepad.media.video import sample_frames
from facepad.workflows.batch import CheckJob, check_files

JOB = CheckJob(scripted_model())


def strongest(pixels):
    return ("red", "green", "blue")[pixels.reshape(-1, 3).mean(axis=0).argmax()]


@pytest.mark.parametrize("make", [video, lambda script: animation(script, milliseconds=100)])
def test_the_copy_has_every_frame_with_its_verdict(make, tmp_path):
    (path := tmp_path / "clip.mp4").write_bytes(original := make("L" * 10 + "A" * 10))
    (result,) = check_files(JOB, [str(path)], tmp_path, threads=1)
    assert result.verdict == "attack"
    assert path.read_bytes() == original
    frames = list(sample_frames(tmp_path / "clip-2.mp4", None))
    assert [f.time for f in frames] == pytest.approx(np.arange(20) / 10)
    edge = np.s_[BOX[1] - 1, BOX[0] + 40 : BOX[2]]
    assert [strongest(frames[i].rgb[edge]) for i in (5, 15)] == ["green", "red"]
    bar = frames[0].rgb[-2]
    assert (strongest(bar[20:70]), strongest(bar[90:])) == ("green", "red")


def test_a_turned_clip_with_odd_sides_is_copied_upright(tmp_path):
    (path := tmp_path / "clip.mov").write_bytes(
        video(
            stirred([frame("L", size=(161, 129))] * 6),
            container="mov",
            codec="mjpeg",
            prepare=lambda stream: stream.set_display_rotation(90),
        )
    )
    assert all(check_files(JOB, [str(path)], tmp_path / "out", threads=1))
    assert next(sample_frames(tmp_path / "out" / "clip.mp4")).rgb.shape == (162, 130, 3)


@pytest.mark.parametrize("content", [video("LLL"), picture(frame("L"))], ids=["clip", "picture"])
def test_the_copy_of_a_private_file_is_private(content, tmp_path):
    (path := tmp_path / "face").write_bytes(content)
    path.chmod(0o600)
    list(check_files(JOB, [str(path)], tmp_path / "out", threads=1))
    assert [copy.stat().st_mode & 0o777 for copy in (tmp_path / "out").iterdir()] == [0o600]
