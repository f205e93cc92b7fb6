"""What facepad does to the process and the account that it runs in."""

import os
import signal
import subprocess
import sys

import pytest

# The fork starts while another thread is inside ONNX Runtime's opening of a network.
FORK = """
import os, signal, threading
import numpy as np
import facepad
from facepad.runtime import network

model, blank = facepad.load("fast"), np.zeros((64, 64, 3), np.uint8)
opening, forking, really_open = threading.Event(), threading.Event(), network._open_session

def open_slowly(*arguments):
    opening.set()
    forking.wait()
    return really_open(*arguments)

network._open_session = open_slowly
os.register_at_fork(before=forking.set)
threading.Thread(target=model.check, args=[blank]).start()
opening.wait()
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(model.check(blank).reasons != ("no_face",))
print(os.waitpid(child, 0)[1])
"""

LATE_IMPORTS = """
import sys
import numpy as np
import facepad

model = facepad.load("fast")
model.locator.network.open()
before = set(sys.modules)
for source in (np.zeros((64, 64, 3), np.uint8), *sys.argv[1:]):
    model.check(source)
print(sorted(set(sys.modules) - before))
"""

HALF_WRITTEN = """
import pathlib, signal, sys
from facepad.cli import app
from facepad.runtime.files import atomic_write

def write():
    with atomic_write(pathlib.Path("faces")):
        signal.raise_signal(int(sys.argv[1]))

app.app = write
app.main()
"""


def python(program, *arguments, **options):
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def test_a_check_leaves_the_home_and_temporary_folders_empty(
    portrait, save_picture, run_facepad, tmp_path
):
    (home := tmp_path / "home").mkdir()
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    environment = kept | {"HOME": str(home), "TMPDIR": str(home)}
    path = save_picture(portrait, tmp_path / "face.jpg")
    done = run_facepad("check", path, "--model", "fast", env=environment, cwd=home)
    assert (done.stderr, "face.jpg" in done.stdout) == ("", True)
    assert list(home.iterdir()) == []


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_child_forked_while_a_network_opens_can_check():
    assert python(FORK).stdout.strip() == "0"


def test_checking_pictures_imports_nothing_whose_lock_a_fork_could_inherit(
    portrait, save_picture, tmp_path
):
    paths = [save_picture(portrait, tmp_path / f"face.{kind}") for kind in ("jpg", "png", "webp")]
    assert python(LATE_IMPORTS, *paths).stdout.strip() == "[]"


def test_sigterm_leaves_no_partial_file(tmp_path):
    done = python(HALF_WRITTEN, int(signal.SIGTERM), cwd=tmp_path)
    assert (done.returncode, done.stderr) == (128 + signal.SIGTERM, "")
    assert list(tmp_path.iterdir()) == []
