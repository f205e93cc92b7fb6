import io
import json
import socket
import ssl
import struct
import subprocess
import tempfile
import zlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from callers import CLIENT, FORM, LIVE, PART, Held, begun_upload, post
from PIL import Image
from scripted import BOX, animation, frame, picture, scripted_model, stirred, video
from serving import serving
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from facepad import InputError
from facepad.server.hosting import Service
from facepad.server.settings import MAX_FRAME_BYTES, Settings

MODEL = scripted_model()
KEY = "a key/with=signs"


@pytest.fixture(scope="module")
def url():
    with serving(MODEL, max_bytes=2_000_000, max_seconds=3) as address:
        yield address


@pytest.fixture(scope="module")
def keyed():
    with serving(MODEL, api_key=KEY) as address:
        yield address


def open_stream(url, query="", **options):
    return connect(f"ws{url.removeprefix('http')}/v1/stream{query}", proxy=None, **options)


def stream_status(url, query="", **options):
    try:
        with open_stream(url, query, **options) as stream:
            return stream.response.status_code
    except InvalidStatus as refusal:
        return refusal.response.status_code


def exchange(stream, content):
    stream.send(content)
    return json.loads(stream.recv(60))


def as_json(result, name):
    return json.loads(json.dumps(result.to_dict())) | {"source": name}


@pytest.mark.parametrize(
    ("content", "verdict"),
    [
        (LIVE, "bona_fide"),
        (picture(frame("A"), "WEBP"), "attack"),
        (picture(frame("."), "JPEG"), "undecided"),
        (video("L" * 10 + "A" * 10), "attack"),
        (video("L" * 10, container="webm", codec="libvpx", piped=True), "bona_fide"),
        (animation("LAAAAA"), "attack"),
    ],
    ids=["png", "webp", "blank", "mp4", "webm", "gif"],
)
def test_every_verdict_is_a_200_with_the_librarys_result(url, content, verdict):
    response = post(url, content, "café 自拍 <b>.PNG")
    assert (response.status_code, response.json()["verdict"]) == (200, verdict)
    assert response.json() == as_json(MODEL.check(content), "café 自拍 <b>.PNG")


@pytest.mark.parametrize("where", ["data", "params"])
def test_options_come_in_the_form_or_the_query(url, where):
    both = picture(frame("L") + frame("A", box=(0, 0, 30, 30)))

    def verdict(**options):
        return post(url, both, **{where: options}).json()["verdict"]

    assert verdict() == verdict(box="") == "attack"
    assert verdict(faces="largest") == verdict(box=json.dumps(BOX)) == "bona_fide"
    assert verdict(faces="largest", strictness="high") == "attack"


def png_claiming(side):
    header = b"IHDR" + struct.pack(">II", side, side) + LIVE[24:29]
    return LIVE[:12] + header + struct.pack(">I", zlib.crc32(header)) + LIVE[33:]


BAD_FILES = {
    "empty": (b"", 400, "empty"),
    "text": (b"hello", 400, "not a readable picture"),
    "cut picture": (LIVE[:-60], 400, "truncated"),
    "cut video": (video("LA" * 10)[:1500], 400, "truncated"),
    "playlist": (b"ffconcat version 1.0\nfile a.mp4\n", 400, "not a readable"),
    "many pixels": (png_claiming(9000), 413, "64 megapixels"),
    "bomb": (png_claiming(60000), 413, "megapixels"),
    "long": (video("L" * 50, container="webm", codec="libvpx", piped=True), 413, "3 seconds"),
    "heavy": (LIVE + bytes(2_000_000), 413, "2 MB"),
}


@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_a_4xx_that_names_the_cause(url, case):
    content, status, cause = BAD_FILES[case]
    response = post(url, content)
    assert (response.status_code, response.json()["verdict"]) == (status, "error")
    assert cause in response.json()["message"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"box": "1,2,3"}, "four numbers"),
        ({"box": "nan,0,9,9"}, "four numbers"),
        ({"box": "500,500,600,600"}, "outside"),
        ({"strictness": "extreme"}, "extreme"),
        ({"strictness": "low"}, "no 'low' strictness"),
        ({"strictnes": "high"}, "strictnes"),
        ({"strictness": ["high", "normal"]}, "twice"),
        ({"faces": "some"}, "faces"),
    ],
)
def test_a_bad_option_is_a_400_that_names_the_cause(url, options, cause):
    response = post(url, data=options)
    assert response.status_code == 400
    assert cause in response.json()["message"]


def test_only_uploaded_bytes_are_taken(url, tmp_path):
    (path := tmp_path / "live.png").write_bytes(LIVE)
    requests = [
        ({"json": {"file": str(path)}}, 415),
        ({"data": {"file": str(path)}}, 415),
        ({"files": {"file": (None, str(path))}}, 400),
        ({"files": {"file": (str(path), str(path).encode())}}, 400),
        ({"files": {"image": LIVE}}, 400),
        ({"files": [("file", LIVE), ("file", LIVE)]}, 400),
        ({"content": b"rubbish", "headers": FORM}, 400),
    ]
    statuses = [CLIENT.post(f"{url}/v1/check", **request).status_code for request, _ in requests]
    assert statuses == [status for _, status in requests]


def test_a_jpeg_may_have_more_pixels():
    with serving(MODEL, max_pixels=10_000) as url:
        assert post(url, picture(frame("L"), "JPEG")).status_code == 200
        assert post(url).status_code == post(url, video("LLL")).status_code == 413


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("JPEG", "CMYK"), ("PNG", "RGBA"), ("PNG", "P"), ("TIFF", "RGB"), ("AVIF", "RGB")],
)
def test_any_saved_form_gives_the_same_verdict(url, kind, mode):
    file = io.BytesIO()
    Image.fromarray(frame("L")).convert(mode, palette=Image.Palette.ADAPTIVE).save(file, kind)
    assert post(url, file.getvalue()).json()["score"] == pytest.approx(0.93, abs=0.02)


def test_a_phones_turned_picture_is_judged_upright(url):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(frame("L"))).save(file, "PNG", exif=exif)
    assert post(url, file.getvalue()).json() == post(url).json()


def test_size_is_refused_from_the_header_or_as_it_arrives(url):
    with begun_upload(url, 10**10) as request:
        assert request.getresponse().status == 413
    pieces = iter([PART, *[bytes(100_000)] * 21])
    assert CLIENT.post(f"{url}/v1/check", content=pieces, headers=FORM).status_code == 413


def test_a_large_upload_touches_no_disk(url, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert post(url, LIVE + bytes(1_500_000)).json()["verdict"] == "bona_fide"


def test_a_stalled_caller_loses_its_place():
    with serving(MODEL, threads=1, queue=0, patience=0.3) as url:
        with begun_upload(url, 1000) as request:
            assert request.getresponse().status == 408
        with open_stream(url) as stream, pytest.raises(ConnectionClosed, match="no frame"):
            stream.recv(60)
        assert "facepad_in_flight 0.0" in CLIENT.get(f"{url}/metrics").text


def test_overload_is_a_503_while_health_still_answers():
    held = Held()
    with serving(held.model, threads=1, queue=0) as url, ThreadPoolExecutor() as pool:
        first = pool.submit(post, url)
        assert held.entered.acquire(timeout=60)
        with begun_upload(url, 1000) as request:
            refused = request.getresponse()
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert CLIENT.get(f"{url}/healthz").json() == {"status": "ok"}
        with open_stream(url) as stream:
            assert exchange(stream, LIVE)["status"] == 503
            assert stream_status(url) == 503
        held.released.set()
        assert first.result().status_code == post(url).status_code == 200


def test_32_clients_each_get_their_own_answer(url):
    files = [picture(frame((200, green, 0))) for green in range(60, 188)]
    with ThreadPoolExecutor(32) as pool:
        answers = list(pool.map(lambda content: post(url, content).json(), files))
    assert answers == [as_json(MODEL.check(content), "a.jpg") for content in files]


def test_each_socket_has_its_own_steady_verdict(url):
    moving = map(picture, stirred([frame("L")] * 3))
    with open_stream(url) as one, open_stream(url, "?strictness=high&window=1") as other:
        pairs = [[exchange(s, live)["verdict"] for s in (one, other)] for live in moving]
    assert pairs == [["undecided", "attack"], ["undecided", "attack"], ["bona_fide", "attack"]]


def test_a_socket_outlives_bad_frames_but_not_a_huge_one(url):
    with open_stream(url) as stream:
        bad = ["a.jpg", b"", b"rubbish", LIVE[:-60], animation("LA"), png_claiming(9000)]
        assert [exchange(stream, content)["status"] for content in bad] == [400] * 5 + [413]
        assert exchange(stream, LIVE)["faces"]
        with pytest.raises(ConnectionClosed):
            exchange(stream, bytes(MAX_FRAME_BYTES + 1))
    assert stream_status(url, "?window=0") == stream_status(url, "?strictness=low") == 400


@pytest.mark.parametrize(
    ("offered", "passes"),
    [(f"Bearer {KEY}", True), (f"bearer {KEY}", True), (KEY, False), ("Bearer no", False)],
)
def test_the_key_guards_checks_sockets_and_metrics(keyed, offered, passes):
    headers = {"Authorization": offered}
    assert [
        post(keyed, headers=headers).status_code,
        CLIENT.get(f"{keyed}/metrics", headers=headers).status_code,
        stream_status(keyed, additional_headers=headers),
    ] == ([200, 200, 101] if passes else [401] * 3)


def test_without_the_key_only_pages_and_health_answer(keyed):
    assert post(keyed).status_code == stream_status(keyed) == 401
    assert post(keyed, headers={"Authorization": b"Bearer \xe9"}).status_code == 401
    assert {CLIENT.get(keyed + path).status_code for path in ("/", "/healthz", "/docs")} == {200}


@pytest.mark.parametrize(("key", "status"), [(KEY.encode().hex(), 101), ("00", 401), ("z", 401)])
def test_a_browser_sends_the_key_as_a_subprotocol(keyed, key, status):
    assert stream_status(keyed, subprotocols=["facepad", f"key.{key}"]) == status


@pytest.mark.parametrize("origin", ["https://other.example", "http://127.0.0.1:1", "null"])
def test_other_sites_pages_are_refused(url, origin):
    response = post(url, headers={"Origin": origin})
    assert response.status_code == stream_status(url, origin=origin) == 403
    assert "access-control-allow-origin" not in response.headers


def test_the_services_own_page_is_let_in_under_a_loopback_name_only(url):
    assert post(url, headers={"Origin": url}).status_code == 200
    assert post(url, headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    hosts = ["localhost:80", "[::1]:80", "127.0.0.1", "other.example", "localhost.other.example:80"]
    statuses = [post(url, headers={"Host": host}).status_code for host in hosts]
    assert statuses == [200, 200, 200, 403, 403]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "door.example"])
def test_other_addresses_need_a_key(host, monkeypatch):
    monkeypatch.setattr(socket, "create_server", None)
    with pytest.raises(InputError, match="FACEPAD_API_KEY"):
        Service(MODEL, Settings(), host)


def test_a_taken_port_says_so(url):
    with pytest.raises(InputError, match="in use"):
        Service(MODEL, Settings(), port=int(url.rpartition(":")[2]))


def test_https(tmp_path):
    tls = tmp_path / "cert.pem", tmp_path / "key.pem"
    with pytest.raises(InputError, match=r"cert\.pem"):
        Service(MODEL, Settings(), "127.0.0.1", 0, *tls)
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=f"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tls[0])
    with serving(MODEL, tls) as url:
        assert httpx.get(f"{url}/healthz", verify=trust, trust_env=False).url.scheme == "https"
        with open_stream(url, ssl=trust, origin=url) as stream:
            assert exchange(stream, LIVE)["faces"]


def test_metrics_count_verdicts_and_refusals():
    with serving(MODEL) as url:
        for content in (LIVE, LIVE, animation("AAA"), b""):
            post(url, content)
        lines = CLIENT.get(f"{url}/metrics").text.splitlines()
    assert {
        'facepad_verdicts_total{kind="picture",verdict="bona_fide"} 2.0',
        'facepad_verdicts_total{kind="clip",verdict="attack"} 1.0',
        'facepad_refusals_total{status="400"} 1.0',
        'facepad_check_seconds_count{kind="picture"} 2.0',
    } <= set(lines)


def test_openapi_types_match_the_replies(url):
    document = CLIENT.get(f"{url}/openapi.json").json()
    replies = {"Result": LIVE, "ClipResult": animation("LL"), "Refusal": b""}
    for name, content in replies.items():
        schema = document["components"]["schemas"][name]
        assert set(schema["properties"]) == set(post(url, content).json())
    form = document["paths"]["/v1/check"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert set(form["schema"]["properties"]) == {"file", "box", "faces", "strictness", "preview"}
