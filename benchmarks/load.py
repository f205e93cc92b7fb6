"""Load `facepad serve` on loopback. It reads the service's memory from /proc, so it needs Linux.

steady: many clients each send pictures of their own. Passes if every answer is that of a serial
run, memory stays flat, and the rate is at least 70% of the library's on as many threads.

costly: one ordinary client shares the service with costly uploads, callers that leave, and stalled
connections. Passes if it is always answered rightly within a second, the service never holds more
than 1 GB, and SIGTERM then ends it within ten seconds.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import cycle, takewhile
from pathlib import Path

import numpy as np
from costly import costly_files
from inputs import jpegs, read_frames

import facepad
from facepad.runtime.machine import core_count
from facepad.runtime.parallel import map_in_order

PICTURES_PER_CLIENT = 4
LEAST_RATIO = 0.7
MOST_GROWTH = 1.05
MOST_SECONDS, MOST_MEGABYTES, MOST_SECONDS_TO_STOP = 1, 1000, 10
HEADERS_ONLY, STALLED_UPLOADS = 66, 4
PART = b'--b0undary\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'

Case = tuple[bytes, object]
"""A request, and the answer that it must get."""


def head_for(length: int) -> bytes:
    head = b"POST /v1/check HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n" % length
    return head + b"Content-Type: multipart/form-data; boundary=b0undary\r\n\r\n"


def request_for(picture: bytes) -> bytes:
    body = PART + picture + b"\r\n--b0undary--\r\n"
    return head_for(len(body)) + body


async def ask(port: int, request: bytes) -> dict[str, object]:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        return await exchange(reader, writer, request)


async def exchange(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, request: bytes
) -> dict[str, object]:
    """Bare sockets leave the cores to the service."""
    writer.write(request)
    head = await reader.readuntil(b"\r\n\r\n")
    length = int(re.findall(rb"content-length: (\d+)", head)[0])
    return json.loads(await reader.readexactly(length))


async def client(port: int, cases: list[Case], end: float) -> list[tuple[bool, float]]:
    """Whether each answer was right, and its seconds."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    answers = []
    for request, expected in takewhile(lambda _: time.monotonic() < end, cycle(cases)):
        asked = time.monotonic()
        right = await exchange(reader, writer, request) == expected
        answers.append((right, time.monotonic() - asked))
    writer.close()
    return answers


def megabytes(server: subprocess.Popen[bytes], measure: str = "VmRSS") -> float:
    status = Path(f"/proc/{server.pid}/status").read_text()
    return int(re.findall(rf"{measure}:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def serving(model: str, threads: int) -> Iterator[tuple[subprocess.Popen[bytes], int]]:
    command = [sys.executable, "-m", "facepad", "serve", "--port=0", f"--model={model}"]
    command.append(f"--threads={threads}")
    environment = os.environ | {"FACEPAD_API_KEY": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            yield server, int(re.findall(rb":(\d+) ", server.stdout.readline())[0])
        finally:
            server.terminate()


def library_rate(model: facepad.Model, files: list[bytes], threads: int, seconds: float) -> float:
    started = time.monotonic()
    sources = takewhile(lambda _: time.monotonic() < started + seconds, cycle(files))
    done = sum(1 for _ in map_in_order(model.check, sources, threads))
    return done / (time.monotonic() - started)


async def steady(arguments: argparse.Namespace, files: list[bytes], cases: list[Case]) -> bool:
    model, clients, seconds = facepad.load(arguments.model), arguments.clients, arguments.seconds
    alone = library_rate(model, files, arguments.threads, seconds / 12)
    with serving(arguments.model, arguments.threads) as (server, port):
        started = time.monotonic()
        work = [client(port, cases[n::clients], started + seconds) for n in range(clients)]
        running, memory = asyncio.gather(*work), []
        for quarter in range(1, 5):
            await asyncio.sleep(started + quarter * seconds / 4 - time.monotonic())
            memory.append(megabytes(server))
        answers = Counter(right for one in await asyncio.wait_for(running, 60) for right, _ in one)
        rate = answers.total() / (time.monotonic() - started)
    alone = (alone + library_rate(model, files, arguments.threads, seconds / 12)) / 2

    print(f"{clients} clients, {len({str(answer) for _, answer in cases})} different answers\n")
    print("| Model | Answers | Wrong | Service | Library | Ratio | Memory at each quarter |")
    print("|---|---|---|---|---|---|---|")
    print(
        f"| `{arguments.model}` | {answers.total():,} | {answers[False]} | {rate:.0f}/s "
        f"| {alone:.0f}/s | {rate / alone:.0%} | {', '.join(f'{m:.0f}' for m in memory)} MB |\n"
    )
    is_flat = memory[-1] <= MOST_GROWTH * memory[0]
    return not answers[False] and rate >= LEAST_RATIO * alone and is_flat


async def pester(port: int, file: bytes, patience: float | None, seen: Counter[object]) -> None:
    """Send one file again and again, leaving after `patience` seconds without an answer."""
    while True:
        try:
            answer = await asyncio.wait_for(ask(port, request_for(file)), patience)
            seen[answer.get("status", 200)] += 1
        except TimeoutError:
            seen["left"] += 1
        await asyncio.sleep(0.2)


async def stall(port: int, megabytes: int) -> None:
    """Promise 99 MB, send some of it, and wait."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer), suppress(ConnectionError):
        writer.write(head_for(99 * 10**6))
        for number in range(megabytes):
            writer.write((b"" if number else PART) + bytes(10**6))
            await writer.drain()
        await reader.read()


async def costly(arguments: argparse.Namespace, portrait: np.ndarray, cases: list[Case]) -> bool:
    files = costly_files(portrait)
    seen = {name: Counter[object]() for name in files}
    with serving(arguments.model, arguments.threads) as (server, port):
        idle = megabytes(server)
        sizes = [0] * HEADERS_ONLY + [90] * STALLED_UPLOADS
        stalled = [asyncio.create_task(stall(port, size)) for size in sizes]
        pestering = [
            asyncio.create_task(pester(port, file, patience, seen[name]))
            for name, file in files.items()
            for patience in (None, 1)
        ]
        answers = await client(port, cases, time.monotonic() + arguments.seconds)
        peak, stopping = megabytes(server, "VmHWM"), time.monotonic()
        for task in pestering:
            task.cancel()
        server.terminate()
        await asyncio.to_thread(server.wait)
        to_stop = time.monotonic() - stopping
        await asyncio.gather(*stalled, return_exceptions=True)

    for name, file in files.items():
        print(f"{name}, {len(file) / 1000:,.0f} kB: {dict(seen[name])}")
    wrong, seconds = sum(not right for right, _ in answers), [taken for _, taken in answers]
    print("\n| Model | Answers | Wrong | Median | Slowest | Memory, idle and peak | Stops in |")
    print("|---|---|---|---|---|---|---|")
    print(
        f"| `{arguments.model}` | {len(answers):,} | {wrong} | {np.median(seconds):.2f} s "
        f"| {max(seconds):.2f} s | {idle:.0f}, {peak:.0f} MB | {to_stop:.1f} s |"
    )
    in_time = max(seconds) <= MOST_SECONDS and to_stop <= MOST_SECONDS_TO_STOP
    return not wrong and in_time and peak <= MOST_MEGABYTES


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", choices=["steady", "costly"])
    parser.add_argument("--model", default="default")
    parser.add_argument("--frames", type=Path, help="a file that names one picture on each line")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--threads", type=int, default=core_count())
    arguments = parser.parse_args()

    frames, count = read_frames(arguments.frames), PICTURES_PER_CLIENT * arguments.clients
    # Each is shifted by its own amount, so that no two answers are the same.
    shifted = [np.roll(frames[n * len(frames) // count], n % 32, axis=1) for n in range(count)]
    files, model = jpegs(shifted, (640, 480), count), facepad.load(arguments.model)
    serial = [json.dumps(model.check(file).to_dict() | {"source": "a"}) for file in files]
    cases = [(request_for(f), json.loads(answer)) for f, answer in zip(files, serial, strict=True)]

    passed = []
    if arguments.only != "costly":
        passed.append(asyncio.run(steady(arguments, files, cases)))
    if arguments.only != "steady":
        passed.append(asyncio.run(costly(arguments, frames[0], cases)))
    if not all(passed):
        sys.exit("a target was missed")


if __name__ == "__main__":
    main()
