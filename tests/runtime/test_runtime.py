import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.runtime import extras
from facepad.runtime.arrays import sigmoid
from facepad.runtime.errors import MissingExtraError
from facepad.runtime.files import atomic_write
from facepad.runtime.parallel import map_in_order


@pytest.mark.parametrize("fault", [KeyboardInterrupt, OSError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, fault):
    path = tmp_path / "model"
    path.write_bytes(b"old")
    with pytest.raises(fault), atomic_write(path) as file:
        file.write(b"half")
        raise fault
    assert [p.read_bytes() for p in tmp_path.iterdir()] == [b"old"]


@given(st.lists(st.integers()), st.integers(1, 4))
def test_parallel_results_keep_their_order(items, threads):
    assert list(map_in_order(str, items, threads)) == list(map(str, items))


def test_parallel_work_reads_only_a_little_ahead():
    endless = itertools.count()
    assert next(map_in_order(str, endless, 2)) == "0"
    assert next(endless) <= 8


def test_sigmoid_does_not_overflow():
    with np.errstate(over="raise"):
        assert sigmoid(np.array([-1e9, 0, 1e9])).tolist() == [0, 0.5, 1]


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(MissingExtraError, match=r'-m pip install "facepad\[train\]"'):
        extras.require("train")
