import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, nullcontext
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from types import SimpleNamespace

import cv2
import pytest
from scripted import PAINT, frame, video

from facepad import InputError
from facepad.media import video_live
from facepad.media.video_live import caught_up, live_frames


class Camera:
    """Gives one frame, then 49 more once `go` is set, and is then unplugged."""

    def __init__(self):
        self.go, self.released, self.count = threading.Event(), threading.Event(), 0
        self.isOpened, self.release = lambda: True, self.released.set

    def read(self):
        assert self.count == 0 or self.go.wait(60)
        self.count += 1
        return self.count <= 50, frame((self.count, 0, 0))


def test_a_busy_caller_gets_the_newest_frame_and_then_the_cameras_fault(monkeypatch):
    camera = Camera()
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: {3: camera}[number])
    frames = live_frames("3")
    assert tuple(next(frames).rgb[64, 80]) == (0, 0, 1)
    camera.go.set()
    assert camera.released.wait(60)
    assert tuple(next(frames).rgb[64, 80]) == (0, 0, 50)
    with pytest.raises(InputError, match="camera 3 stopped"):
        next(frames)


def test_a_camera_is_opened_on_the_callers_thread(monkeypatch):
    camera, threads = Camera(), []
    camera.go.set()
    monkeypatch.setattr(
        cv2, "VideoCapture", lambda _: threads.append(threading.get_ident()) or camera
    )
    next(live_frames("0"))
    assert threads == [threading.get_ident()]


def test_a_missing_camera_says_so(monkeypatch):
    absent = SimpleNamespace(isOpened=lambda: False, release=lambda: None)
    monkeypatch.setattr(cv2, "VideoCapture", lambda _: absent)
    with pytest.raises(InputError, match="cannot open camera 0"):
        next(live_frames("0"))


@contextmanager
def web_folder(folder, tls=None):
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("container", "codec"), [("mpegts", "libx264"), ("mpjpeg", "mjpeg"), ("matroska", "libx264")]
)
def test_a_stream_is_read_to_its_last_frame(container, codec, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "feed").write_bytes(video("LLLLLA", 30, container, codec))
    with web_folder(tmp_path) as host:
        frames = []
        # Motion JPEG has no end of its own, so a sender that hangs up is at fault.
        with pytest.raises(InputError) if container == "mpjpeg" else nullcontext():
            frames.extend(live_frames(f"http://{host}/feed"))
        assert frames[-1].rgb[64, 80] == pytest.approx(PAINT["A"], abs=8)
        with pytest.raises(InputError, match="404") as refusal:
            next(live_frames(f"http://door:hunter2@{host}/missing"))
    assert "hunter2" not in str(refusal.value)


def certified(folder, address):
    """A server's TLS context, whose certificate for `address` is in cert.pem."""
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=f"
    names = ["-addext", f"subjectAltName=IP:{address}"]
    subprocess.run([*command.split(), *names], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert.pem", folder / "key.pem")
    return context


@pytest.mark.parametrize("name", ["feed.ts", "feed.m3u8"])
@pytest.mark.parametrize(
    ("address", "trusted", "plays"),
    [("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)],
    ids=["trusted", "unknown", "for another host"],
)
def test_a_streams_certificate_is_verified(name, address, trusted, plays, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    (tmp_path / "feed.ts").write_bytes(video("LLLLLL", 30, "mpegts"))
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nfeed.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "feed.m3u8").write_text(playlist)
    refused = nullcontext() if plays else pytest.raises(InputError, match="SSL_CERT_FILE")
    with web_folder(tmp_path, certified(tmp_path, address)) as host, refused:
        assert list(live_frames(f"https://door:hunter2@{host}/{name}"))


def test_an_https_playlist_opens_no_local_file(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    (local := tmp_path / "feed.ts").write_bytes(video("LLLLLL", 30, "mpegts"))
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{local.as_uri()}\n#EXT-X-ENDLIST\n"
    (tmp_path / "feed.m3u8").write_text(playlist)
    with web_folder(tmp_path, certified(tmp_path, "127.0.0.1")) as host, pytest.raises(InputError):
        next(live_frames(f"https://{host}/feed.m3u8"))


def test_a_silent_stream_is_given_up(monkeypatch):
    monkeypatch.setattr(video_live, "_TIMEOUT", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(InputError, match="answer"):
        next(live_frames(f"tcp://127.0.0.1:{mute.getsockname()[1]}"))


def test_other_sources_get_a_clear_error(tmp_path):
    with pytest.raises(InputError, match="starts with one of"):
        next(live_frames(f"file://{tmp_path}/a.mp4"))
    with pytest.raises(InputError, match="No such file"):
        next(live_frames(f"{tmp_path}/a.mp4"))


def decoding_lags(cost, sender_delay=0):
    """How late each decoded packet is, if it takes `cost` seconds. The delay starts midway."""
    clock, lags = SimpleNamespace(now=0.0), []

    def packets():
        for index in range(3000):
            clock.now = max(clock.now, index / 30 + sender_delay * (index > 1500))
            yield SimpleNamespace(dts=index, time_base=1 / 30, is_keyframe=index % 15 == 0)

    for packet in caught_up(packets(), lambda: clock.now):
        lags.append(clock.now - packet.dts / 30)
        clock.now += cost
    return lags


def test_only_a_slow_decoder_skips_ahead():
    assert len(decoding_lags(0.01)) == 3000
    assert len(decoding_lags(0.01, sender_delay=5)) > 2980
    assert max(slow := decoding_lags(0.1)) < 1.1
    assert len(slow) > 900
