from pathlib import Path

from facepad.media.discovery import find_media


def test_folders_are_walked_in_order_and_named_files_are_kept(tmp_path):
    for name in ("b.JPG", "a/z.mp4", "a/notes.txt", ".hidden/x.jpg", "._b.jpg", "c.heic"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    found = find_media([tmp_path / "missing.txt", tmp_path])
    names = [Path(path).relative_to(tmp_path).as_posix() for path in found]
    assert names == ["missing.txt", "a/z.mp4", "b.JPG", "c.heic"]
