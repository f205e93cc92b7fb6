import pytest

from facepad.runtime.errors import InputError
from facepad.runtime.report_folder import ReportFolder


def report(path, force=False, **contents):
    folder = ReportFolder(path, lambda name: name in "abc", force)
    folder.prepare([])
    folder.write({name: text.encode() for name, text in contents.items()})


def files(path):
    return {file.name: file.read_text() for file in path.glob("[!.]*")}


def test_a_report_replaces_all_of_the_last_one_and_nothing_else(tmp_path):
    (tmp_path / "notes").write_text("mine")
    report(tmp_path, a="1", b="1")
    report(tmp_path, b="2", c="2")
    assert files(tmp_path) == {"notes": "mine", "b": "2", "c": "2"}


@pytest.mark.parametrize("earlier", [{}, {"a": "1"}], ids=["another's", "edited"])
def test_a_file_that_facepad_did_not_write_is_replaced_only_by_force(tmp_path, earlier):
    report(tmp_path, **earlier)
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        report(tmp_path, a="2")
    report(tmp_path, force=True, b="2")
    assert files(tmp_path) == {"a": "mine", "b": "2"}
    report(tmp_path, force=True, a="3")
    assert files(tmp_path) == {"a": "3"}


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    folder = ReportFolder(tmp_path, lambda name: True)
    folder.prepare([])
    (tmp_path / "a").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        folder.write({"a": b"1"})
    assert files(tmp_path) == {"a": "mine"}


def test_another_kind_of_report_in_the_folder_stays(tmp_path):
    other = ReportFolder(tmp_path, lambda name: name == "z")
    other.write({"z": b"1"})
    report(tmp_path, a="1")
    other.write({"z": b"2"})
    assert files(tmp_path) == {"a": "1", "z": "2"}
