"""The service on a socket."""

import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from facepad.model.pipeline import Model
from facepad.runtime.errors import InputError
from facepad.server.app import create_app
from facepad.server.guard import is_loopback
from facepad.server.settings import KEY_VARIABLE, MAX_FRAME_BYTES, Settings

_LAST_SECONDS = 25  # Kubernetes waits 30 before it kills.


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, wind_down: Callable[[], None]) -> None:
        super().__init__(config)
        self._wind_down = wind_down

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._wind_down()
        await super().shutdown(sockets)


class Service:
    """Listens from the moment that it is made, and answers once it runs. Port 0 is any free one."""

    def __init__(
        self,
        model: Model,
        settings: Settings,
        host: str = "127.0.0.1",
        port: int = 8000,
        certificate: Path | None = None,
        private_key: Path | None = None,
    ) -> None:
        _check_access(host, settings.api_key)
        if private_key and not certificate:
            raise InputError("a private key needs its certificate; pass --cert too")
        model.warm_up()  # First, since the budget of memory is what the open model leaves.
        app = create_app(model, settings)
        config = uvicorn.Config(
            app,
            ssl_certfile=certificate,
            ssl_keyfile=private_key,
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=_LAST_SECONDS,
            log_level="warning",
            access_log=False,
            server_header=False,
        )
        try:
            config.load()
        except OSError as error:
            raise InputError(
                f"cannot use {certificate} and its private key, which must be PEM files: {error}"
            ) from error
        self.server = _Server(config, app.state.workers.wind_down)
        self._socket = _listen(host.strip("[]"), port)
        name = f"[{host.strip('[]')}]" if ":" in host else host
        self.url = f"{'https' if certificate else 'http'}://{name}:{self._socket.getsockname()[1]}"

    def run(self) -> None:
        """Serve until SIGINT or SIGTERM, and then finish the requests in flight."""
        self.server.run([self._socket])


def _check_access(host: str, api_key: str | None) -> None:
    if not api_key and not is_loopback(host):
        raise InputError(
            f"other machines could reach {host!r}, so it needs an API key; set {KEY_VARIABLE}, "
            "such as to the output of: openssl rand -hex 32"
        )
    if api_key and not (api_key.isascii() and api_key.isprintable()):
        raise InputError(f"{KEY_VARIABLE} must be printable ASCII, since it travels in a header")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each reply waits 40 ms.
    return listener
