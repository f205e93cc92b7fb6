"""A real dask cluster on loopback."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def dask_cluster(folder):
    """The scheduler's address, and two workers that run in another folder than the client."""
    contact = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", contact]
    worker = ["worker", "--no-nanny", "--nthreads", "1"]
    processes = [
        subprocess.Popen([Path(sys.executable).with_name("dask"), *command, *shared], cwd=folder)
        for command in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()
