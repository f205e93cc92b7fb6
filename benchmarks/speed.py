"""Time facepad beside the speed baseline through each interface, and print the ratios."""

import argparse
import http.client
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
from baseline import Baseline
from inputs import SIZES, jpegs, read_frames, write_clip, write_folder

import facepad
from facepad.model.loading import SHIPPED
from facepad.runtime.parallel import core_count

FACEPAD = [sys.executable, "-m", "facepad"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]
# A child's peak memory starts from its parent's, so a small process stands between them.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, status)
"""


def print_row(case: str, seconds: dict[str, float], megabytes: dict[str, float]) -> None:
    cells = []
    for name in ("baseline", *SHIPPED):
        value = seconds.get(name)
        cell = (
            "-" if value is None else f"{value * 1e3:.1f} ms" if value < 0.2 else f"{value:.2f} s"
        )
        if name != "baseline" and "baseline" in seconds:
            cell += f", **{seconds['baseline'] / seconds[name]:.2f}x**"
        cells.append(cell + (f", {megabytes[name]:.0f} MB" if name in megabytes else ""))
    print(f"| {case} | {' | '.join(cells)} |", flush=True)


def time_calls(case: str, systems: dict[str, Callable[[Any], Any]], inputs: Sequence[Any]) -> None:
    """Mean time for an input. The systems take turns, so that drift hits them all alike."""
    totals = dict.fromkeys(systems, 0.0)
    for start in range(0, len(inputs), 50):
        for name, call in systems.items():
            call(inputs[0])
            began = time.perf_counter()
            for item in inputs[start : start + 50]:
                call(item)
            totals[name] += time.perf_counter() - began
    print_row(case, {name: total / len(inputs) for name, total in totals.items()}, {})


def time_processes(case: str, commands: dict[str, list[Any]], repeats: int = 1) -> None:
    seconds, megabytes = {}, {}
    for name, command in commands.items():
        measured = [sys.executable, "-S", "-c", MEASURE, *map(str, command)]
        runs = [subprocess.check_output(measured).split() for _ in range(repeats)]
        if any(int(run[2]) not in (0, 1) for run in runs):
            sys.exit(f"{name} failed in: {case}")
        seconds[name] = statistics.median(float(run[0]) for run in runs)
        megabytes[name] = int(runs[0][1]) * (1 if sys.platform == "darwin" else 1024) / 1e6
    print_row(case, seconds, megabytes)


@contextmanager
def service(model: str) -> Iterator[Callable[[bytes], None]]:
    """Start `facepad serve` on loopback, and yield a function that posts one picture."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def post(data: bytes) -> None:
        head = b'--b0undary\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        kind = {"Content-Type": "multipart/form-data; boundary=b0undary"}
        connection.request("POST", "/v1/check", head + data + b"\r\n--b0undary--\r\n", kind)
        response = connection.getresponse()
        if (body := response.read()) and response.status != 200:
            sys.exit(f"the service answered {response.status}: {body!r}")

    command = [*FACEPAD, "serve", "--model", model, "--port", str(port)]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"FACEPAD_API_KEY": ""}, **quiet) as server:
        try:
            while server.poll() is None and not _listens(port):
                time.sleep(0.1)
            yield post
        finally:
            server.terminate()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def in_process(frames: list[Any], weights: Path | None, frames_only: str | None) -> None:
    models = {name: facepad.load((frames_only or "{}").format(name)) for name in SHIPPED}
    baseline = Baseline(weights) if weights else None
    decoded = {name: partial(model.check, color="bgr") for name, model in models.items()}
    case = f"Python, a decoded frame (mean of {len(frames):,})"
    time_calls(case, decoded | ({"baseline": baseline.frame} if baseline else {}), frames)
    if frames_only:
        return
    peer = {"baseline": baseline.encoded} if baseline else {}
    for (label, size), count in zip(SIZES.items(), (300, 60, 20), strict=True):
        files = jpegs(frames, size, count)
        time_calls(f"Python, a {label} JPEG", peer | {n: m.check for n, m in models.items()}, files)
        with ExitStack() as stack:
            posts = {name: stack.enter_context(service(name)) for name in SHIPPED}
            time_calls(f"HTTP, a {label} JPEG", peer | posts, files)


def command_line(frames: list[Any], weights: Path | None, folder: Path, most: int) -> None:
    def compare(case: str, path: Path, threads: int = 1, repeats: int = 1) -> None:
        ours = {n: [*FACEPAD, "check", path, "--model", n, "--threads", threads] for n in SHIPPED}
        peer = {"baseline": [*BASELINE, weights, threads, path]} if weights else {}
        time_processes(f"Command line, {case}", peer | ours, repeats)

    files, cores = jpegs(frames, SIZES["640x480"], 500), core_count()
    few = write_folder(folder / "few", files, most // 10)
    time_processes("`facepad --help`", {name: [*FACEPAD, "--help"] for name in SHIPPED}, 5)
    compare("one picture", few / "00000.jpg", repeats=5)
    compare(f"{most // 10:,} files, 1 thread", few)
    compare(f"{most // 10:,} files, {cores} threads", few, cores)
    compare(f"{most:,} files, {cores} threads", write_folder(folder / "all", files, most), cores)
    for seconds in (5, 120):
        compare(f"a {seconds} s video", write_clip(folder / f"{seconds}.mp4", frames, seconds))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, help="the folder with the baseline's weights")
    parser.add_argument("--pictures", type=Path, help="a file that lists pictures, one a line")
    parser.add_argument("--files", type=int, default=10_000, help="the largest folder's size")
    parser.add_argument(
        "--frames-only",
        nargs="?",
        const="{}",
        metavar="MODELS",
        help="time only decoded frames; MODELS is a path with {} for default and fast",
    )
    args = parser.parse_args()
    cv2.setNumThreads(1)
    frames = read_frames(args.pictures)
    print("| Case | Baseline | `default` | `fast` |\n|---|---|---|---|")
    in_process(frames, args.baseline, args.frames_only)
    if not args.frames_only:
        with tempfile.TemporaryDirectory() as folder:
            command_line(frames, args.baseline, Path(folder), args.files)


if __name__ == "__main__":
    main()
