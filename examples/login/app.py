"""A login that asks facepad whether a live person is at the camera. `make login` starts both.

The browser only says that it has finished. This server asks facepad how that went.
"""

import argparse
import os
import secrets
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Annotated

import httpx
import uvicorn
from fastapi import Cookie, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

MOST_TRIES = 5
PAGE = Template(Path(__file__).with_name("index.html").read_text("utf-8"))


@dataclass
class Visit:
    """A real application keeps this with the account, so that a new cookie earns no new tries."""

    tries: int = 0
    session_id: str | None = None
    face_jpeg: bytes | None = None


def create_app(origin: str, service: str, key: str, challenge: str = "turn") -> FastAPI:
    """`origin` is this application's address, and `service` is facepad's."""
    app, visits = FastAPI(openapi_url=None), dict[str, Visit]()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    facepad = httpx.Client(base_url=f"{service}/v1/", headers=headers, trust_env=False)

    def current(visit: Annotated[str, Cookie()] = "") -> Visit:
        if visit not in visits:
            raise HTTPException(401, "Reload the page.")
        return visits[visit]

    @app.get("/")
    def page(request: Request) -> Response:
        if request.url.hostname != httpx.URL(origin).host:  # Sessions are for that origin alone.
            return RedirectResponse(origin)
        visits[name := secrets.token_urlsafe()] = Visit()
        response = HTMLResponse(PAGE.substitute(service=service))
        response.set_cookie("visit", name, httponly=True, samesite="strict")
        return response

    @app.post("/liveness")
    def begin(visit: Annotated[Visit, Depends(current)]) -> dict[str, str]:
        visit.tries += 1
        if visit.tries > MOST_TRIES:  # Each try is a chance for a recording to guess right.
            raise HTTPException(429, "Too many tries. Sign in another way.")
        created = facepad.post("sessions", json={"origin": origin, "challenge": challenge})
        session = created.raise_for_status().json()
        visit.session_id = session["id"]
        return {"id": session["id"], "token": session["token"]}

    @app.post("/login")
    def finish(visit: Annotated[Visit, Depends(current)]) -> dict[str, bool]:
        # The id is the one that this visit was given, never one that the browser names.
        session_id, visit.session_id = visit.session_id, None
        if session_id is None:
            raise HTTPException(403, "Do the check first.")
        path = f"sessions/{session_id}"
        passed = facepad.get(path).json()["status"] == "passed"
        face_jpeg = facepad.get(f"{path}/frame").raise_for_status().content if passed else None
        is_first_use = facepad.delete(path).status_code == 204
        if not (passed and is_first_use):
            raise HTTPException(403, "The check did not pass.")
        # Somebody is there. To learn who, compare this picture with the account's own.
        visit.face_jpeg = face_jpeg
        return {"signed_in": True}

    @app.get("/face.jpg")
    def face(visit: Annotated[Visit, Depends(current)]) -> Response:
        if not visit.face_jpeg:
            raise HTTPException(403, "Sign in first.")
        return Response(visit.face_jpeg, 200, {"Cache-Control": "no-store"}, "image/jpeg")

    return app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8001)
    parser.add_argument("--challenge", choices=["turn", "none"], default="turn")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    listener = socket.create_server(("127.0.0.1", arguments.port))
    origin, key = f"http://localhost:{listener.getsockname()[1]}", secrets.token_hex(32)
    command = [sys.executable, "-m", "facepad", "serve", "--port", "0", "--model", arguments.model]
    environment = os.environ | {"FACEPAD_API_KEY": key}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as service:
        try:
            if not (started := service.stdout.readline()):
                sys.exit("facepad did not start")
            app = create_app(origin, started.split()[2], key, arguments.challenge)
            print(f"Open {origin} (Ctrl-C stops)", flush=True)
            uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
        except KeyboardInterrupt:
            pass
        finally:
            service.terminate()


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # So that facepad is stopped too.
    main()
