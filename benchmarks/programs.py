"""facepad and the baseline as processes of their own."""

import http.client
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

FACEPAD = [sys.executable, "-m", "facepad"]
BASELINE = [sys.executable, Path(__file__).with_name("baseline.py")]


def run_command(*command: Any) -> None:
    """Exit status 1 is a verdict."""
    if subprocess.call(list(map(str, command)), stdout=subprocess.DEVNULL) not in (0, 1):
        sys.exit(f"this failed: {' '.join(map(str, command))}")


@contextmanager
def service(model: str) -> Iterator[Callable[[bytes], None]]:
    """Start `facepad serve` on loopback, and yield a function that posts one picture."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    connection = http.client.HTTPConnection("127.0.0.1", port)
    used_at = 0.0

    def post(data: bytes) -> None:
        nonlocal used_at
        if time.monotonic() - used_at > 3:  # The service drops a connection that idles for five.
            connection.close()
        used_at = time.monotonic()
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
