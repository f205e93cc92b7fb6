import pytest

from facepad.workflows.reproduce import cache_folder


def test_the_cache_is_private_and_outside_the_report_and_stays_only_to_resume(tmp_path):
    (out := tmp_path / "report").mkdir()
    with pytest.raises(KeyboardInterrupt), cache_folder(None, out, "vote") as cache:
        (cache / "features").touch()
        raise KeyboardInterrupt
    assert (cache.parent, cache.stat().st_mode & 0o777) == (tmp_path, 0o700)
    with cache_folder(None, out, "vote") as resumed:
        assert (resumed / "features").exists()
    assert list(tmp_path.rglob("*")) == [out]


def test_a_cache_that_the_user_names_stays(tmp_path):
    with cache_folder(tmp_path / "mine", tmp_path / "report", "vote") as cache:
        (cache / "features").touch()
    assert (tmp_path / "mine" / "features").exists()
