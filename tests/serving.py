"""A real service on a free loopback port, for the length of a `with` block."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager

from facepad.server.hosting import Service
from facepad.server.settings import Settings


@contextmanager
def serving(model, tls=(), **settings):
    service = Service(model, Settings(**{"threads": 2} | settings), "127.0.0.1", 0, *tls)
    thread = threading.Thread(target=service.run)
    thread.start()
    try:
        yield service.url
    finally:
        service.server.should_exit = True
        thread.join()


@contextmanager
def serve_command(*arguments, **environment):
    """`facepad serve` in its own process. Yields the process and its address."""
    command = [sys.executable, "-m", "facepad", "serve", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = os.environ | {"FACEPAD_API_KEY": ""} | environment
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            first = process.stdout.readline()
            assert first.startswith("Serving on "), first
            yield process, first.split()[2]
        finally:
            process.kill()
