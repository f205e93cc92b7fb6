"""`facepad serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from facepad.cli.common import LocatorOption, ModelOption, ThreadsOption
from facepad.runtime.extras import require


def serve(
    model: ModelOption = "default",
    host: Annotated[
        str, typer.Option(help="Any but loopback needs FACEPAD_API_KEY.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    cert: Annotated[Path | None, typer.Option(help="A PEM certificate: serve HTTPS.")] = None,
    cert_key: Annotated[Path | None, typer.Option(help="Its private key, if separate.")] = None,
    threads: ThreadsOption = None,
    queue: Annotated[int, typer.Option(min=0, help="Requests that may wait for a thread.")] = 64,
    max_megabytes: Annotated[float, typer.Option(min=0.001, help="The largest upload.")] = 100,
    max_megapixels: Annotated[
        float, typer.Option(min=0.001, help="The largest picture; a JPEG may have four times this.")
    ] = 64,
    max_seconds: Annotated[float, typer.Option(min=1, help="The longest clip.")] = 60,
    max_gigapixels: Annotated[
        float, typer.Option(min=0.001, help="The most video that one request may have decoded.")
    ] = 16,
    max_cpu_seconds: Annotated[
        float, typer.Option(min=1, help="The most processor time for one request.")
    ] = 120,
    max_memory: Annotated[
        float | None,
        typer.Option(min=10, help="Megabytes for all requests together. [default: 275 a thread]"),
    ] = None,
    store: Annotated[
        str | None,
        typer.Option(
            envvar="FACEPAD_STORE", help="redis://HOST:PORT: share sessions between replicas."
        ),
    ] = None,
    max_sessions: Annotated[int, typer.Option(min=1, help="Sessions kept at once.")] = 1000,
    session_seconds: Annotated[
        float, typer.Option(min=1, max=3600, help="How long a session and its frame are kept.")
    ] = 180,
    locator: LocatorOption = None,
) -> None:
    """Serve liveness sessions, POST /v1/check, a WebSocket for frames, and a camera page."""
    require("serve")
    from facepad.model.loading import load
    from facepad.runtime.machine import core_count
    from facepad.server import heap
    from facepad.server.hosting import Service
    from facepad.server.settings import KEY_VARIABLE, Settings

    settings = Settings(
        api_key=os.environ.get(KEY_VARIABLE, "").strip() or None,
        threads=threads or core_count(),
        queue=queue,
        max_bytes=round(max_megabytes * 10**6),
        max_pixels=round(max_megapixels * 10**6),
        max_seconds=max_seconds,
        max_decoded_pixels=round(max_gigapixels * 10**9),
        max_cpu_seconds=max_cpu_seconds,
        max_memory=round(max_memory * 10**6) if max_memory else None,
        store=store,
        max_sessions=max_sessions,
        session_seconds=session_seconds,
    )
    service = Service(load(model, locator=locator), settings, host, port, cert, cert_key)
    heap.dedicate(settings.threads)
    typer.echo(f"Serving on {service.url} (the API is described at /docs; Ctrl-C stops)")
    service.run()
