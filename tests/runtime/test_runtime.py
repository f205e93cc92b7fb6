import itertools
import queue
import re
import shlex
import sys
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facepad.runtime import extras, machine
from facepad.runtime.arrays import sigmoid
from facepad.runtime.errors import MissingExtraError
from facepad.runtime.files import atomic_write
from facepad.runtime.parallel import map_in_order
from facepad.runtime.watching import checkpoint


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
    monkeypatch.setattr(sys, "executable", "/my env/python")
    with pytest.raises(MissingExtraError) as raised:
        extras.require("train")
    words = shlex.split(str(raised.value).splitlines()[-1])
    assert words[:4] == ["/my env/python", "-m", "pip", "install"]
    names = {re.split(r"[>=\[]", word)[0] for word in words[4:]}
    assert {"torch", "scikit-learn"} <= names
    assert not names & {"facepad", "onnxruntime", "fastapi"}


@pytest.mark.parametrize(
    ("python", "start"),
    [(r"C:\env\python.exe", r"C:\env\python.exe"), (r"C:\A B\py.exe", r'"C:\A B\py.exe"')],
)
def test_the_command_is_quoted_for_windows(monkeypatch, python, start):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "executable", python)
        command, *remark = extras._install_command(["timm>=1"]).splitlines()
    assert command == f'{start} -m pip install "timm>=1"'
    assert bool(remark) == (" " in python)


def test_a_replaced_file_stays_private(tmp_path):
    (path := tmp_path / "model").touch(0o600)
    with atomic_write(path) as file:
        file.write(b"new")
    assert path.stat().st_mode & 0o777 == 0o600


def test_abandoned_parallel_work_stops_at_its_next_checkpoint():
    begun, abandoned, outcome = threading.Event(), threading.Event(), queue.Queue()

    def work(item):
        if item == "short":
            return begun.wait(60)
        begun.set()
        abandoned.wait(60)
        try:
            checkpoint()
        except CancelledError:
            return outcome.put("stopped")
        return outcome.put("went on")

    results = map_in_order(work, ["short", "long"], 2)
    assert next(results)
    results.close()
    abandoned.set()
    assert outcome.get(timeout=60) == "stopped"


V1, V2 = "4:memory:/a/b\n1:cpu,cpuacct:/a/b\n", "0::/a/b\n"


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("", {}, 16, None),
        (V2, {"a/b/cpu.max": "max 100000", "a/b/memory.max": "max"}, 16, None),
        (V2, {"cpu.max": "150000 100000", "memory.max": "1000"}, 2, 1000),
        (V2, {"a/cpu.max": "10000 100000", "a/b/cpu.max": "400000 100000"}, 1, None),
        (V2, {"a/b/cpu.max": "6400000 100000"}, 16, None),
        (V1, {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 16, None),
        (V1, {"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3, None),
        (V1, {"memory/a/memory.limit_in_bytes": "2000"}, 16, 2000),
    ],
)
def test_a_containers_quotas_are_followed(tmp_path, monkeypatch, membership, files, cores, memory):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "membership")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(16), raising=False)
    assert (machine.core_count(), machine.memory_quota()) == (cores, memory)
