"""Simulated users before a real service, in real time, and what they cost it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterable

import httpx
import psutil
import simplejpeg
from session_users import Player
from websockets.sync.client import connect

from facepad import SessionState

_RATE = 10  # Frames a second, as <facepad-capture> sends them.


def through_the_service(model: str, players: Iterable[Player]) -> str:
    """One session after another, so that each frame's processor time is its own."""
    command = [sys.executable, "-m", "facepad", "serve", "--port", "0", "--threads", "1"]
    environment = os.environ | {"FACEPAD_API_KEY": "", "FACEPAD_STORE": ""}
    with subprocess.Popen(
        [*command, "--model", model], env=environment, stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            assert service.stdout
            url, process = service.stdout.readline().split()[2], psutil.Process(service.pid)
            before = sum(process.cpu_times()[:2])
            ends, frames = zip(*(_session(url, player) for player in players), strict=True)
            spent = sum(process.cpu_times()[:2]) - before
        finally:
            service.terminate()
    each = spent / sum(frames)
    return (
        f"Through the service: {', '.join(ends)}. A frame took "
        f"{1000 * each:.1f} ms of processor time and a session {spent / len(ends):.2f} s, so "
        f"one core carries {1 / (each * _RATE):.1f} sessions at once at {_RATE} frames a second."
    )


def _session(url: str, player: Player) -> tuple[str, int]:
    created = httpx.post(f"{url}/v1/sessions", trust_env=False).json()
    address = f"{url}/v1/sessions/{created['id']}"
    headers = {"Authorization": f"Bearer {created['token']}"}
    with connect(f"ws{address[4:]}/frames", additional_headers=headers, proxy=None) as socket:
        state, started, frames = SessionState(), time.monotonic(), 0
        while state.status == "running":
            sent_at, frames = time.monotonic(), frames + 1
            socket.send(simplejpeg.encode_jpeg(player(state, sent_at - started)[0].copy(), 92))
            answer = json.loads(socket.recv())
            state = SessionState(answer["status"], answer["prompt"])
            time.sleep(max(sent_at + 1 / _RATE - time.monotonic(), 0))
    report = httpx.get(address, trust_env=False).json()
    return "+".join(report["reasons"]) or report["status"], frames
