import json
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
import redis
from callers import CLIENT, post
from heads import MODEL, Person, head
from scripted import picture, swaying
from serving import serve_command, serving
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import facepad
from facepad import InputError
from facepad.server.hosting import Service
from facepad.server.sessions import frames
from facepad.server.settings import Settings

ORIGIN, KEY = "https://app.example", "secret"
KEYED = {"Authorization": f"Bearer {KEY}"}


@contextmanager
def redis_server(folder):
    """A real server on a free loopback port. Yields its process and address."""
    if not (program := shutil.which("redis-server") or shutil.which("valkey-server")):
        pytest.skip("neither Redis nor Valkey is installed")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Ready to accept" in line for line in process.stdout)
            yield process, f"redis://127.0.0.1:{port}"
        finally:
            process.kill()


@pytest.fixture(scope="module", params=["memory", "redis"])
def store(request, tmp_path_factory):
    if request.param == "memory":
        yield None
    else:
        with redis_server(tmp_path_factory.mktemp("redis")) as (_, address):
            yield address


@pytest.fixture(scope="module")
def url(store):
    with serving(MODEL, api_key=KEY, store=store) as address:
        yield address


def create(url, **terms):
    body = {"origin": ORIGIN, "challenge": "none"} | terms
    response = CLIENT.post(f"{url}/v1/sessions", json=body, headers=KEYED)
    assert response.status_code == 201, response.text
    return response.json()


def call(url, session, path="", method="GET"):
    return CLIENT.request(method, f"{url}/v1/sessions/{session['id']}{path}", headers=KEYED)


def outcome(url, session):
    report = call(url, session).json()
    return report["status"], report["reasons"]


def opened(url, session, origin=ORIGIN, query=""):
    address = f"ws{url.removeprefix('http')}/v1/sessions/{session['id']}/frames{query}"
    protocols = ["facepad", f"token.{session['token']}"]
    return connect(address, origin=origin, subprotocols=protocols, proxy=None)


def opening(url, session, **options):
    try:
        with opened(url, session, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


def exchange(connection, content):
    connection.send(content)
    return json.loads(connection.recv(60))


def answers(connection, camera=head):
    """Follow the prompts in real time, until an answer is not `running`."""
    person, started, answer = Person(), time.monotonic(), {"prompt": "face_forward"}
    while answer.get("status", "running") == "running":
        now = time.monotonic() - started
        yield (answer := exchange(connection, picture(camera(person(answer["prompt"], now), now))))
        time.sleep(0.09)


def finish(url, session, camera=head, **options):
    with opened(url, session, **options) as connection:
        return list(answers(connection, camera))


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_session_from_start_to_end(url, store):
    session = create(url, challenge="none" if store else "turn")
    assert outcome(url, session) == ("running", [])
    assert call(url, session, "/frame").status_code == 404
    with opened(url, session) as connection:
        told = list(answers(connection))
        with pytest.raises(ConnectionClosed):
            exchange(connection, picture(head()))
    assert told[-1]["status"] == "passed"
    assert {key for one in told for key in one} == {
        "status",
        "prompt",
        "holding",
        "progress",
        "advice",
    }
    assert outcome(url, session) == ("passed", [])

    best = call(url, session, "/frame")
    assert (best.headers["content-type"], best.headers["cache-control"]) == (
        "image/jpeg",
        "no-store",
    )
    box = call(url, session).json()["box_xyxy"]
    assert MODEL.check(best.content).faces[0].box_xyxy == pytest.approx(box, abs=2)
    assert opening(url, session) == 401
    assert [call(url, session, method="DELETE").status_code for _ in range(2)] == [204, 404]
    assert [call(url, session, path).status_code for path in ("", "/frame")] == [404, 404]
    metrics = CLIENT.get(f"{url}/metrics", headers=KEYED).text
    assert 'facepad_sessions_total{status="passed"}' in metrics


def test_only_the_application_learns_why_it_failed(url):
    told = finish(url, session := create(url), lambda *pose: head(*pose, "A"))
    assert told[-1]["status"] == "failed"
    assert not any(answer["advice"] for answer in told)
    assert outcome(url, session) == ("failed", ["attack"])
    assert call(url, session, "/frame").status_code == 404


def test_the_browser_cannot_choose_the_terms(url):
    session = create(url, strictness="high")
    assert finish(url, session, query="?strictness=normal")[-1]["status"] == "failed"


def test_a_token_opens_its_own_session_once_from_its_own_origin(url):
    session, other = create(url, origin="HTTPS://App.Example:443/"), create(url)
    for wrong in (other["token"], KEY, "x"):
        assert opening(url, session | {"token": wrong}) == 401
    assert opening(url, session | {"id": "0" * 32}) == 401
    for origin in (None, "null", "http://app.example", f"{ORIGIN}.evil", f"{ORIGIN}:8443"):
        assert opening(url, session, origin=origin) == 403
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(lambda _: opening(url, session), range(6))) == [101] + [401] * 5
    until(lambda: outcome(url, session) == ("failed", ["abandoned"]))


def test_a_session_with_no_origin_is_for_no_page(url):
    session = create(url, origin=None)
    assert [opening(url, session, origin=origin) for origin in (ORIGIN, None)] == [403, 101]


def test_a_token_is_no_key(url):
    session = create(url)
    headers, path = {"Authorization": f"Bearer {session['token']}"}, f"/{session['id']}"
    routes = [("POST", ""), ("GET", path), ("DELETE", path), ("GET", f"{path}/frame")]
    for method, route in [*routes, ("GET", f"{path}/frames")]:
        assert (
            CLIENT.request(method, f"{url}/v1/sessions{route}", headers=headers).status_code == 401
        )


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b'{"strictnes": "high"}', "unknown field"),
        (b'{"strictness": "low"}', "no 'low' strictness"),
        (b'{"challenge": "nod"}', "nod"),
        (b'{"origin": "*"}', "such as https://"),
        (b'{"origin": "https://a.example/login"}', "no path"),
        (b"origin=x", "send a JSON object"),
        (b'{"origin": "\xff"}', "send a JSON object"),
        (b" " * 3000, "larger than"),
    ],
    ids=range(8),
)
def test_bad_terms_are_refused(url, body, words):
    response = CLIENT.post(f"{url}/v1/sessions", content=body, headers=KEYED)
    assert response.status_code in (400, 413)
    assert words in response.json()["message"]


def test_a_bad_frame_is_refused_and_the_session_goes_on(url):
    large = picture(np.zeros((1500, 1500, 3), np.uint8))
    with opened(url, create(url)) as connection:
        bad = ["text", b"junk", large, bytes(frames.MAX_FRAME_BYTES + 1)]
        assert [exchange(connection, content)["status"] for content in bad] == [400, 400, 413, 413]
        assert list(answers(connection))[-1]["status"] == "passed"


def test_frames_that_stop_end_it(url, monkeypatch):
    monkeypatch.setattr(frames, "_SILENCE", 0.3)
    with opened(url, session := create(url)) as connection:
        assert json.loads(connection.recv(60))["status"] == "expired"
    assert outcome(url, session) == ("expired", ["timed_out"])


def test_a_deleted_session_cannot_pass(url):
    with opened(url, session := create(url)) as connection:
        call(url, session, method="DELETE")
        assert list(answers(connection))[-1]["status"] == "expired"
    assert call(url, session).status_code == 404


def test_sessions_are_bounded_and_expire_with_their_frames(store):
    shared = store and f"{store}/1"
    with serving(MODEL, api_key=KEY, store=shared, max_sessions=2, session_seconds=6) as url:
        call(url, create(url), method="DELETE")
        passed, unused = create(url), create(url)
        assert CLIENT.post(f"{url}/v1/sessions", headers=KEYED).status_code == 503
        assert finish(url, passed)[-1]["status"] == "passed"
        until(lambda: outcome(url, unused) == ("expired", ["timed_out"]))
        time.sleep(0.2)
        assert outcome(url, passed)[0] == "expired"
        assert call(url, passed, "/frame").status_code == 404
        assert opening(url, unused) == 401
        if shared:
            with redis.Redis.from_url(shared) as kept:
                assert not kept.keys("facepad:frame:*")
                assert unused["token"].encode() not in kept.get(f"facepad:record:{unused['id']}")
        create(url)


def test_replicas_share_sessions_and_no_death_gives_a_pass(toy_file, portrait, tmp_path):
    shots = swaying(portrait, 19)

    def camera(_, now):
        return shots[round(10 * now) % len(shots)]

    def halfway(connection):
        going = answers(connection, camera)
        assert any(answer["progress"] > 0 for answer in going)
        return going

    with redis_server(tmp_path) as (store, address):
        options = "--model", toy_file, "--threads", 1, "--store", address
        with (
            serve_command(*options, "--session-seconds", 8, FACEPAD_API_KEY=KEY) as (dying, one),
            serve_command(*options, FACEPAD_API_KEY=KEY) as (lasting, two),
        ):
            session = create(two)
            assert finish(one, session, camera)[-1]["status"] == "passed"
            assert opening(two, session) == 401
            assert (
                facepad.read_picture(call(two, session, "/frame").content).shape == portrait.shape
            )

            with opened(one, session := create(one)) as connection:
                going = halfway(connection)
                dying.kill()
                with pytest.raises(ConnectionClosed):
                    list(going)
            assert opening(two, session) == 401
            until(lambda: outcome(two, session)[0] != "running")
            assert outcome(two, session)[0] == "expired"

            with opened(two, session := create(two)) as connection:
                going = halfway(connection)
                store.kill()
                assert list(going)[-1]["status"] == 503
            assert call(two, session).status_code == 503
            assert CLIENT.post(f"{two}/v1/sessions", headers=KEYED).status_code == 503
            assert post(two, picture(portrait), headers=KEYED).json()["verdict"] == "bona_fide"
            lasting.terminate()
            assert not lasting.stdout.read()

    with pytest.raises(InputError, match="cannot use the store") as refusal:
        Service(MODEL, Settings(store=address.replace("//", "//:hunter2@")), port=0)
    assert "hunter2" not in str(refusal.value)


def test_the_documented_replies_have_the_shape_of_real_ones(url):
    def shape(value):
        if isinstance(value, dict):
            return {key: shape(item) for key, item in value.items()}
        return [*map(shape, value[:1])] if isinstance(value, list) else type(value)

    def example(path, method, status, name):
        responses = CLIENT.get(f"{url}/openapi.json").json()["paths"][path][method]["responses"]
        return responses[status]["content"]["application/json"]["examples"][name]["value"]

    session = create(url)
    for documented, real in [
        (("/v1/check", "post", "200", "A live face"), post(url, picture(head()), headers=KEYED)),
        (("/v1/check", "post", "200", "No face"), post(url, picture(head() * 0), headers=KEYED)),
        (("/v1/sessions/{id}", "get", "200", "Running"), call(url, session)),
    ]:
        assert shape(example(*documented)) == shape(real.json())
    assert shape(example("/v1/sessions", "post", "201", "Created")) == shape(session)
    for refusal in (post(url), post(url, b"", headers=KEYED)):
        assert example("/v1/check", "post", str(refusal.status_code), "Refused") == refusal.json()
