"""Load `facepad serve` on loopback with many clients, each sending pictures of its own.

Passes if every answer is that of a serial run, the service's memory stays flat, and its rate is
at least 70% of the library's on as many threads. Reads memory from /metrics, so it needs Linux.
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
from itertools import cycle, takewhile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
from inputs import jpegs, read_frames

import facepad
from facepad.runtime.parallel import core_count, map_in_order

PICTURES_PER_CLIENT = 4
LEAST_RATIO = 0.7
MOST_GROWTH = 1.05


def request_for(picture: bytes) -> bytes:
    part = b'--b0undary\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    body = part + picture + b"\r\n--b0undary--\r\n"
    head = b"POST /v1/check HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: %d\r\n" % len(body)
    return head + b"Content-Type: multipart/form-data; boundary=b0undary\r\n\r\n" + body


async def client(port: int, cases: list[tuple[bytes, object]], end: float) -> Counter[bool]:
    """Count right and wrong answers. Bare sockets leave the cores to the service."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    right: Counter[bool] = Counter()
    for request, expected in takewhile(lambda _: time.monotonic() < end, cycle(cases)):
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        length = int(re.findall(rb"content-length: (\d+)", head)[0])
        right[json.loads(await reader.readexactly(length)) == expected] += 1
    writer.close()
    return right


def megabytes(port: int) -> float:
    with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
        return float(re.findall(rb"\nprocess_resident_memory_bytes (\S+)", page.read())[0]) / 1e6


async def load(
    port: int, cases: list[tuple[bytes, object]], clients: int, seconds: float
) -> tuple[Counter[bool], float, list[float]]:
    """The answers, their rate, and the service's memory at each quarter of the run."""
    started = time.monotonic()
    work = [client(port, cases[n::clients], started + seconds) for n in range(clients)]
    running, memory = asyncio.gather(*work), []
    for quarter in range(1, 5):
        await asyncio.sleep(started + quarter * seconds / 4 - time.monotonic())
        memory.append(await asyncio.to_thread(megabytes, port))
    answers = sum(await asyncio.wait_for(running, 60), Counter[bool]())
    return answers, answers.total() / (time.monotonic() - started), memory


def library_rate(model: facepad.Model, files: list[bytes], threads: int, seconds: float) -> float:
    started = time.monotonic()
    sources = takewhile(lambda _: time.monotonic() < started + seconds, cycle(files))
    done = sum(1 for _ in map_in_order(model.check, sources, threads))
    return done / (time.monotonic() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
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

    alone = library_rate(model, files, arguments.threads, arguments.seconds / 12)
    command = [sys.executable, "-m", "facepad", "serve", "--port=0", f"--model={arguments.model}"]
    command.append(f"--threads={arguments.threads}")
    environment = os.environ | {"FACEPAD_API_KEY": ""}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            port = int(re.findall(rb":(\d+) ", server.stdout.readline())[0])
            work = load(port, cases, arguments.clients, arguments.seconds)
            answers, rate, memory = asyncio.run(work)
        finally:
            server.terminate()
    alone = (alone + library_rate(model, files, arguments.threads, arguments.seconds / 12)) / 2

    print(f"{arguments.clients} clients, {len(set(serial))} different answers\n")
    print("| Model | Answers | Wrong | Service | Library | Ratio | Memory at each quarter |")
    print("|---|---|---|---|---|---|---|")
    print(
        f"| `{arguments.model}` | {answers.total():,} | {answers[False]} | {rate:.0f}/s "
        f"| {alone:.0f}/s | {rate / alone:.0%} | {', '.join(f'{m:.0f}' for m in memory)} MB |"
    )
    if answers[False] or rate < LEAST_RATIO * alone or memory[-1] > MOST_GROWTH * memory[0]:
        sys.exit("a target was missed")


if __name__ == "__main__":
    main()
