"""Costly and stalled requests, which must not hold up ordinary ones."""

import io
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from callers import CLIENT, LIVE, PART, Held, begun_upload, post
from clusters import wait_for
from PIL import Image
from scripted import animation, frame, picture, scripted_model, video
from serving import serve_command, serving

from facepad.media.extents import picture_extent
from facepad.runtime.watching import checkpoint

MODEL = scripted_model()
ENDLESS = picture(frame("?"))
CLIP = video("L" * 10)


def in_flight(url, count):
    wait_for(lambda: f"facepad_in_flight {count}.0" in CLIENT.get(f"{url}/metrics").text)


@contextmanager
def sent(url, content):
    """A whole request, whose caller leaves at the end of the block."""
    body = PART + content + b"\r\n--b--\r\n"
    with begun_upload(url, len(body)) as request:
        request.send(body)
        yield request


class Spinner:
    """A model that works for ever on a blurred face, as on a crowd that no header announces."""

    def __init__(self):
        self.entered = threading.Semaphore(0)
        self.model = scripted_model(gate=self.gate)

    def gate(self, image, face, reduction):
        if image[..., 2].max() > 120:
            self.entered.release()
            while True:
                checkpoint()
        return ()


def claiming(kind, width, height, **options):
    """A tiny file whose header gives this size."""
    Image.new("RGB", (16, 16)).save(file := io.BytesIO(), kind, **options)
    content = bytearray(file.getvalue())
    if kind == "JPEG":
        marker = b"\xff\xc2" if options.get("progressive") else b"\xff\xc0"
        struct.pack_into(">2H", content, content.index(marker) + 5, height, width)
    elif kind == "PNG":
        struct.pack_into(">2I", content, 16, width, height)
    else:
        struct.pack_into("<2H", content, 6, width, height)
    return bytes(content)


def gif_frame(width=1, height=1):
    return b"," + struct.pack("<4HB", 0, 0, width, height, 0) + b"\x02\x02\x44\x01\0"


def with_scans(count):
    content = claiming("JPEG", 4000, 3000, progressive=True)
    return content[:-2] + content[content.rindex(b"\xff\xda") : -2] * count + content[-2:]


TOO_COSTLY = {
    "many large frames": (claiming("GIF", 4096, 2304)[:-1] + gif_frame() * 500, {}, "gigapixels"),
    "a canvas that grows": (claiming("GIF", 16, 16)[:-1] + gif_frame(9000, 9000), {}, "pixels"),
    "a large PNG": (claiming("PNG", 8000, 8000), {}, "memory"),
    "a progressive JPEG": (claiming("JPEG", 16000, 16000, progressive=True), {}, "memory"),
    "a JPEG that a box keeps whole": (claiming("JPEG", 16000, 16000), {"box": "0,0,9,9"}, "memory"),
    "endless scans": (with_scans(5000), {}, "gigapixels"),
}


@pytest.fixture(scope="module")
def url():
    with serving(scripted_model(enough_pixels=1000)) as address:
        yield address


@pytest.mark.parametrize("case", TOO_COSTLY)
def test_a_small_file_that_costs_too_much_is_refused_undecoded(url, case, monkeypatch):
    monkeypatch.setattr("facepad.model.pipeline.Model.check", None)
    monkeypatch.setattr("facepad.model.pipeline.Model.check_video", None)
    content, options, cause = TOO_COSTLY[case]
    response = post(url, content, data=options)
    assert (response.status_code, cause in response.json()["message"]) == (413, True)


def test_a_video_is_costed_by_its_frames():
    with serving(MODEL, max_decoded_pixels=160 * 128 * 10) as url:
        assert [post(url, video("L" * n)).status_code for n in (10, 11)] == [200, 413]


@pytest.mark.parametrize("kind", ["GIF", "PNG"])
@pytest.mark.parametrize(("count", "cover"), [(1, False), (2, False), (2, True), (5, True)])
def test_frames_are_counted_as_pillow_counts_them(kind, count, cover):
    first, *rest = (Image.new("RGB", (30, 20), (40 * n, 0, 0)) for n in range(count))
    first.save(file := io.BytesIO(), kind, save_all=True, append_images=rest, default_image=cover)
    assert picture_extent(file.getvalue())[:2] == (600, Image.open(file).n_frames)


def test_a_gif_that_readers_would_split_differently_is_refused(url):
    content = animation("LL")[:-1] + b"!\xf9\0" + gif_frame() + b";"
    assert post(url, content).status_code == 400


def test_slow_work_lets_pictures_and_short_clips_by_and_ends_when_its_caller_leaves():
    spinner = Spinner()
    with serving(spinner.model, threads=1) as url:
        with sent(url, ENDLESS), sent(url, animation("???")):
            assert all(spinner.entered.acquire(timeout=60) for _ in range(2))
            assert post(url).status_code == post(url, CLIP).status_code == 200
        in_flight(url, 0)


def test_work_ends_with_its_processor_time():
    with serving(Spinner().model, max_cpu_seconds=0.1) as url:
        response = post(url, ENDLESS)
    assert (response.status_code, "processor time" in response.json()["message"]) == (413, True)


def test_slow_work_ends_if_it_takes_more_memory_than_its_headers_said(monkeypatch):
    with serving(MODEL) as url:
        monkeypatch.setattr("facepad.server.heap.resident_bytes", lambda: 10**15)
        assert (post(url, CLIP).status_code, post(url).status_code) == (413, 200)


@pytest.mark.parametrize(
    "slow", [CLIP, picture(np.tile(frame("L"), (2, 2, 1)))], ids=["clip", "crowd"]
)
def test_a_picture_is_judged_while_slow_work_cannot_be_paused(slow):
    held = Held()
    with serving(held.model, threads=1) as url, ThreadPoolExecutor() as pool:
        first = pool.submit(post, url, slow)
        assert held.entered.acquire(timeout=60)
        assert post(url, picture(frame("."))).status_code == 200
        held.released.set()
        assert first.result().status_code == 200


def test_in_a_full_queue_the_longest_clip_gives_way():
    held = Held()
    with serving(held.model, threads=1, queue=1) as url, ThreadPoolExecutor() as pool:
        running = pool.submit(post, url, CLIP)
        assert held.entered.acquire(timeout=60)
        with sent(url, video("L" * 50)) as long:
            in_flight(url, 2)
            short = pool.submit(post, url, CLIP)
            assert long.getresponse().status == 503
        held.released.set()
        assert running.result().status_code == short.result().status_code == 200


def test_clips_that_do_not_fit_in_memory_together_take_turns():
    held = Held()
    with serving(held.model, max_memory=1_500_000) as url, ThreadPoolExecutor() as pool:
        requests = [pool.submit(post, url, CLIP) for _ in range(2)]
        assert held.entered.acquire(timeout=60)
        in_flight(url, 2)
        assert held.calls == 1
        held.released.set()
        assert [request.result().status_code for request in requests] == [200, 200]


def test_connections_that_send_only_headers_take_no_place():
    with serving(MODEL, threads=1, queue=0) as url, ExitStack() as stack:
        for _ in range(66):
            stack.enter_context(begun_upload(url, 1000))
        in_flight(url, 66)
        assert post(url).status_code == 200


def test_unfinished_uploads_give_their_memory_to_a_small_one():
    with serving(MODEL, max_memory=4_000_000) as url, ExitStack() as stack:
        oldest = stack.enter_context(begun_upload(url, 10**6))
        oldest.send(PART + bytes(100_000))
        in_flight(url, 1)
        for _ in range(40):
            stack.enter_context(begun_upload(url, 10**6)).send(PART + bytes(100_000))
        assert oldest.getresponse().status == 503
        assert post(url, LIVE + bytes(50_000)).status_code == 200


def test_stalled_uploads_do_not_hold_up_sigterm(toy_file):
    with serve_command("--model", toy_file) as (process, url), begun_upload(url, 1000) as request:
        in_flight(url, 1)
        process.terminate()
        assert request.getresponse().status == 503
        assert process.communicate(timeout=60)[0] == ""
