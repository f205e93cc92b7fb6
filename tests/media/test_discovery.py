import os
from pathlib import Path

import pytest

from facepad.media.discovery import find_media


def test_folders_are_walked_in_order_and_named_files_are_kept(tmp_path):
    for name in ("b.JPG", "a/z.mp4", "a/notes.txt", ".hidden/x.jpg", "._b.jpg", "c.heic"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    found = find_media([tmp_path / "missing.txt", tmp_path])
    names = [Path(path).relative_to(tmp_path).as_posix() for path in found]
    assert names == ["missing.txt", "a/z.mp4", "b.JPG", "c.heic"]


def test_a_link_to_itself_costs_only_itself(tmp_path):
    (tmp_path / "a.jpg").touch()
    for name in ("knot", "knot.jpg"):
        (tmp_path / name).symlink_to(name)
    assert [Path(path).name for path in find_media([tmp_path])] == ["a.jpg", "knot.jpg"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_a_pipe_is_read_only_if_it_is_named(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.jpg")
    (tmp_path / "link.jpg").symlink_to(pipe)
    assert list(find_media([tmp_path, pipe])) == [str(pipe)]
