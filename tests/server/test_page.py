"""The page in real Chromium, whose camera plays a file of a public-domain portrait.

Set FACEPAD_SCREENSHOTS to a folder to keep a screenshot of each state.
"""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scripted import picture, swaying, video
from serving import serving

SIZES = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def feed(tmp_path_factory):
    """Choose what the camera sees from the next time that it starts."""
    path = tmp_path_factory.mktemp("camera") / "feed.y4m"

    def show(image):
        path.unlink(missing_ok=True)
        path.write_bytes(
            video(swaying(image, 19), container="yuv4mpegpipe", codec="wrapped_avframe")
        )
        return path

    return show


@pytest.fixture(scope="module")
def browser(feed, portrait):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    camera = ["--use-fake-device-for-media-stream", "--deny-permission-prompts"]
    camera.append(f"--use-file-for-fake-video-capture={feed(portrait)}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=camera)


@pytest.fixture(scope="module")
def url(toy_model):
    with serving(toy_model) as address:
        yield address


@contextmanager
def visit(browser, url, size="desktop", permissions=("camera",), **options):
    """Open the page, and fail if it throws or asks any other site for anything."""
    with browser.new_context(viewport=SIZES[size], permissions=permissions, **options) as context:
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield page
    assert not faults
    home = url.removesuffix("/docs")
    assert all(request.startswith((home, f"blob:{home}", "data:")) for request in requests)


def wait_for(page, verdict, screenshot=None):
    expect(page.locator("#verdict")).to_have_text(verdict)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if screenshot and (folder := os.environ.get("FACEPAD_SCREENSHOTS")):
        page.screenshot(path=Path(folder) / f"{screenshot}.png")


def choose(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a file").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "image/png", "buffer": content})


@pytest.mark.parametrize("size", SIZES)
def test_the_camera_gives_a_box_and_a_verdict_by_keyboard(browser, url, feed, portrait, size):
    feed(portrait)
    with visit(browser, url, size) as page:
        wait_for(page, "Is this face live?", f"{size}-idle")
        for key in ("Tab", "Tab", "Enter"):
            page.keyboard.press(key)
        wait_for(page, "Live face", f"{size}-live")
        box = page.evaluate("document.querySelector('rect.bona_fide').getBoundingClientRect()")
        stage = page.locator("#stage").bounding_box()
        scale = min(stage["width"], stage["height"]) / 320
        x = 160 - (box["x"] + box["width"] / 2 - stage["x"] - stage["width"] / 2) / scale
        y = 160 + (box["y"] + box["height"] / 2 - stage["y"] - stage["height"] / 2) / scale
        assert (x, y) == pytest.approx((165, 120), abs=15)
        expect(page.get_by_role("button", name="Stop camera")).to_be_in_viewport()
        page.keyboard.press("Space")
        wait_for(page, "Camera off")
        assert not page.evaluate("document.getElementById('camera').srcObject.active")


def test_the_camera_shows_an_attack(browser, url, feed, blue_portrait):
    feed(blue_portrait)
    with visit(browser, url, color_scheme="dark") as page:
        page.get_by_role("button", name="Start camera").click()
        wait_for(page, "Not live", "desktop-attack-dark")


def test_a_far_face_is_asked_to_move_closer(browser, url, feed, portrait):
    feed(cv2.resize(portrait, (96, 96), interpolation=cv2.INTER_AREA))
    with visit(browser, url, "phone") as page:
        page.get_by_role("button", name="Start camera").click()
        expect(page.locator("#advice")).to_contain_text("Move closer.")
        wait_for(page, "Can't tell yet", "phone-advice")


def test_a_refused_camera_is_explained(browser, url):
    with visit(browser, url, "phone", permissions=()) as page:
        page.get_by_role("button", name="Start camera").click()
        wait_for(page, "Camera blocked", "phone-refused")
        expect(page.get_by_role("button", name="Start camera")).to_be_visible()


def test_files_can_be_dropped_or_chosen(browser, url, portrait, blue_portrait):
    name = "<img src=x onerror=alert(1)>.jpg"
    with visit(browser, url) as page:
        dropped = page.evaluate_handle(
            """([bytes, name]) => {
                const transfer = new DataTransfer();
                transfer.items.add(new File([new Uint8Array(bytes)], name));
                return transfer;
            }""",
            [list(picture(portrait, "JPEG")), name],
        )
        page.dispatch_event("#stage", "drop", {"dataTransfer": dropped})
        expect(page.locator("#boxes rect.bona_fide")).to_be_visible()
        expect(page.locator("#file-name")).to_have_text(name)
        wait_for(page, "Live face", "desktop-picture")

        frames = [portrait] * 10 + [blue_portrait] * 5 + [np.zeros_like(portrait)] * 2
        choose(page, "clip.webm", video(frames, 5, "webm", "libvpx", piped=True))
        expect(page.locator("#clip")).to_be_visible()
        expect(page.locator("#timeline rect.attack")).to_have_count(5)
        expect(page.locator("#boxes rect.attack")).to_be_visible()
        wait_for(page, "Not live", "desktop-clip")

        choose(page, "notes.jpg", b"notes")
        wait_for(page, "Not checked", "desktop-error")
        expect(page.locator("#advice")).to_contain_text("Not a readable picture")
        expect(page.locator("rect")).to_have_count(0)


def test_the_page_asks_for_the_key_and_drops_its_verdict_with_the_server(
    browser, toy_model, feed, portrait
):
    feed(portrait)
    server = serving(toy_model, api_key="open sesame")
    with visit(browser, server.__enter__(), "phone") as page:
        try:
            start = page.get_by_role("button", name="Start camera")
            start.click()
            wait_for(page, "API key needed", "phone-key")
            page.keyboard.type("wrong")
            start.click()
            wait_for(page, "Could not connect")
            page.get_by_label("API key").fill("open sesame")
            choose(page, "a.png", picture(portrait))
            wait_for(page, "Live face")
            start.click()
            wait_for(page, "Live face")
        finally:
            server.__exit__(None, None, None)
        wait_for(page, "Connection lost")


@pytest.mark.parametrize("kind", ["video/webm", "video/mp4"])
def test_a_browsers_own_recording_is_judged(browser, url, feed, portrait, kind):
    feed(portrait)
    with visit(browser, url) as page:
        answer = page.evaluate(
            """async (mimeType) => {
                const camera = await navigator.mediaDevices.getUserMedia({ video: true });
                const recorder = new MediaRecorder(camera, { mimeType }), pieces = [];
                await new Promise((done) => {
                    recorder.ondataavailable = ({ data }) => pieces.push(data);
                    recorder.onstart = () => setTimeout(() => recorder.stop(), 1000);
                    recorder.onstop = done;
                    recorder.start(100);
                });
                const body = new FormData();
                body.append("file", new Blob(pieces));
                return (await fetch("v1/check", { method: "POST", body })).json();
            }""",
            kind,
        )
    assert {frame["verdict"] for frame in answer["timeline"]} == {"bona_fide"}


def test_the_api_docs_need_no_other_site(browser, url):
    with visit(browser, f"{url}/docs") as page:
        expect(page.get_by_text("/v1/check").first).to_be_visible()
