"""The real program, with little memory, little processor time or a full disk, or killed."""

import io
import json
import signal
import struct
import subprocess
import sys
import zipfile
import zlib

import av
import numpy as np
import pytest
from PIL import Image
from scripted import video

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits are Linux's")

# Python ignores the signal for a file that grows too large, and sees an error as on a full disk.
# With the signal's default action, the process dies in the middle of that write instead.
PROGRAM = """
import json, resource, signal, sys
limits, killed = json.loads(sys.argv.pop(1))
if killed:
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
for name, value in limits.items():
    resource.setrlimit(getattr(resource, "RLIMIT_" + name), (value, value))
from facepad.cli.app import main
main()
"""
SMALL_MACHINE = {"DATA": 700 * 2**20, "CPU": 20}


def run_within(limits, *arguments, killed=False):
    setting = json.dumps([limits | {"CORE": 0}, killed])
    command = [sys.executable, "-B", "-c", PROGRAM, setting, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return bytearray(buffer.getvalue())


def bombs():
    """Tiny files whose headers promise billions of pixels."""
    dot = Image.new("RGB", (8, 8))
    png, jpeg, gif, bmp = (saved(dot, kind) for kind in ("PNG", "JPEG", "GIF", "BMP"))
    struct.pack_into(">2I", png, 16, 60_000, 60_000)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))
    struct.pack_into(">2H", jpeg, jpeg.index(b"\xff\xc0") + 5, 60_000, 60_000)
    struct.pack_into("<2H", gif, 6, 60_000, 60_000)
    struct.pack_into("<2i", bmp, 18, 60_000, 60_000)
    return {"bomb.png": png, "bomb.jpg": jpeg, "bomb.gif": gif, "bomb.bmp": bmp}


def test_bad_files_are_refused_on_a_small_machine(tmp_path):
    for name, data in (bombs() | {"empty.jpg": b"", "words.mp4": b"words" * 99}).items():
        (tmp_path / name).write_bytes(data)
    with (tmp_path / "zeros.jpg").open("wb") as file:
        file.truncate(8 * 2**30)
    with av.open(tmp_path / "frameless.mkv", "w") as container:
        container.add_stream("mpeg4", 30, width=64, height=64)
        container.start_encoding()
    done = run_within(SMALL_MACHINE, "check", tmp_path, "--json", "--threads", 1)
    messages = {row["source"]: row["message"] for row in map(json.loads, done.stdout.splitlines())}
    assert (done.returncode, done.stderr, len(messages)) == (2, "", 8)
    causes = {"bomb": "260 megapixels", "empty": "empty", "frameless": "video"}
    for path in tmp_path.iterdir():
        assert causes.get(path.stem, "not a readable") in messages[str(path)]


def test_a_200_megapixel_photo_is_judged_on_a_small_machine(portrait, toy_file, tmp_path):
    path = tmp_path / "large.jpg"
    Image.fromarray(portrait[:240]).resize((16320, 12240), Image.Resampling.NEAREST).save(path)
    done = run_within(SMALL_MACHINE, "check", path, "--model", toy_file, "--json", "--threads", 1)
    assert len(json.loads(done.stdout)["faces"]) == 1


def test_a_model_that_unpacks_too_large_is_refused_on_a_small_machine(toy_file, tmp_path):
    path = tmp_path / "large.facepad"
    path.write_bytes(toy_file.read_bytes())
    with (
        zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros.npy", "w", force_zip64=True) as member,
    ):
        for _ in range(2049):
            member.write(bytes(2**20))
    done = run_within(SMALL_MACHINE, "info", path)
    assert (done.returncode, "too large" in done.stderr) == (2, True)


@pytest.fixture(scope="module")
def data(portrait, blue_portrait, save_picture, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs") / "data"
    moving = [np.roll(portrait, step, 1) for step in range(10)]
    folder.with_name("clip.mp4").write_bytes(video(moving))
    for label, pixels in (("bona_fide", portrait), ("attack", blue_portrait)):
        for person in range(4):
            for shift in range(6):
                moved = np.roll(pixels, (3 * person, 3 * shift), (0, 1))
                save_picture(moved, folder / label / f"person{person}" / f"{shift}.jpg")
    return folder


COMMANDS = {
    "train": lambda data, out: ["train", data, "--out", out / "own.facepad", "--force"],
    "evaluate": lambda data, out: ["evaluate", data, "--out", out],
    "annotate": lambda data, out: ["check", data / "bona_fide" / "person0", "--annotate", out],
    "annotate a clip": lambda data, out: ["check", data.parent / "clip.mp4", "--annotate", out],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_disk_or_a_kill_leaves_earlier_files_whole(name, data, toy_file, tmp_path):
    def visible_files():
        return {path: path.read_bytes() for path in tmp_path.glob("[!.]*")}

    command = [*COMMANDS[name](data, tmp_path), "--model", toy_file]
    first = run_within({}, *command)
    before, entries = visible_files(), set(tmp_path.iterdir())
    assert (first.returncode, bool(before)) == (0, True), first.stderr

    full = run_within({"FSIZE": 1000}, *command)
    assert (full.returncode, "Traceback" in full.stderr) == (2, False)
    assert "File too large" in full.stderr
    assert (visible_files(), set(tmp_path.iterdir())) == (before, entries)

    assert run_within({"FSIZE": 1000}, *command, killed=True).returncode == -signal.SIGXFSZ
    assert visible_files() == before
