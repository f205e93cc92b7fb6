import json
import signal
import socket
from contextlib import suppress

import httpx
import pytest
from scripted import picture, swaying, video
from serving import serve_command

import facepad


def test_the_library_the_command_line_and_the_service_agree(portrait, run_facepad, tmp_path):
    files = {"face.jpg": picture(portrait, "JPEG"), "clip.mp4": video(swaying(portrait, 8))}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    printed = run_facepad("check", "--json", *files, cwd=tmp_path).stdout.splitlines()
    with serve_command(FACEPAD_API_KEY="secret") as (process, url):
        assert url.startswith("http://127.0.0.1:")
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            assert client.post("/v1/check").status_code == 401
            client.headers["Authorization"] = "Bearer secret"
            served = [client.post("/v1/check", files={"file": f}).json() for f in files.items()]
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == ""
    assert served == [json.loads(line) for line in printed]
    scores = [facepad.check(content).score for content in files.values()]
    assert [answer["score"] for answer in served] == scores
    assert None not in scores


def test_shutdown_finishes_a_request_in_flight(toy_file, portrait):
    with serve_command("--model", toy_file) as (process, url):
        upload = httpx.Request("POST", f"{url}/v1/check", files={"file": picture(portrait)})
        body, address = upload.read(), (upload.url.host, upload.url.port)

        def interrupted():
            yield body[:100]
            while "facepad_in_flight 1.0" not in client.get(f"{url}/metrics").text:
                pass
            process.terminate()
            with suppress(ConnectionError):
                while True:
                    socket.create_connection(address).close()
            yield body[100:]

        with httpx.Client(trust_env=False, timeout=60) as client:
            response = client.post(upload.url, content=interrupted(), headers=upload.headers)
        assert response.json()["verdict"] == "bona_fide"
        assert process.communicate(timeout=60)[0] == ""


@pytest.mark.parametrize("key", ["", "  "])
def test_an_open_address_with_no_key_is_refused(key, toy_file, monkeypatch):
    from facepad.cli.serve import serve

    monkeypatch.setenv("FACEPAD_API_KEY", key)
    monkeypatch.setattr(socket, "create_server", None)
    with pytest.raises(facepad.InputError, match="needs an API key"):
        serve(str(toy_file), host="0.0.0.0")
