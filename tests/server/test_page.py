"""The service's own page, in a real browser."""

import io
import threading

import cv2
import numpy as np
import pytest
from browsing import SIZES, look, visit
from heads import MODEL, head
from PIL import ExifTags, Image
from playwright.sync_api import expect
from scripted import picture, video
from serving import serving

from facepad.server import sockets


@pytest.fixture(scope="module")
def url(toy_model):
    with serving(toy_model) as address:
        yield address


def wait_for(page, verdict, screenshot=None):
    expect(page.locator("#verdict")).to_have_text(verdict)
    look(page, screenshot)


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


def test_a_verdict_expires_when_the_server_hangs(browser, url, feed, portrait, monkeypatch):
    feed(portrait)
    released, check = threading.Event(), sockets.check_frame
    with visit(browser, url) as page:
        page.get_by_role("button", name="Start camera").click()
        wait_for(page, "Live face")
        monkeypatch.setattr(sockets, "check_frame", lambda *all: released.wait(60) and check(*all))
        try:
            wait_for(page, "No answer")
            expect(page.locator("rect")).to_have_count(0)
        finally:
            released.set()
        wait_for(page, "Live face")


def test_a_verdict_expires_when_the_camera_freezes(browser, url, feed, portrait):
    feed(portrait)
    with visit(browser, url) as page:
        page.get_by_role("button", name="Start camera").click()
        wait_for(page, "Live face")
        page.evaluate("document.getElementById('camera').pause()")
        expect(page.locator("#advice")).to_contain_text("the picture is not changing")
        expect(page.locator("rect.bona_fide")).to_have_count(0)


def test_a_live_face_beside_an_attack_keeps_its_own_colour(browser, feed):
    feed(head(beside="A", size=(360, 240)))
    with serving(MODEL) as url, visit(browser, url) as page:
        page.get_by_role("button", name="Start camera").click()
        wait_for(page, "Not live")
        expect(page.locator("#boxes rect.bona_fide")).to_have_count(1)
        expect(page.locator("#boxes rect.attack")).to_have_count(1)


def test_darkness_and_distance_are_named(browser, url, portrait):
    distant = np.full((1080, 1920, 3), 120, np.uint8)
    distant[500:540, 900:940] = cv2.resize(portrait, (40, 40), interpolation=cv2.INTER_AREA)
    dark = "More light on the face."
    with visit(browser, url) as page:
        for image, advice in [
            (portrait // 12, dark),
            (distant, "No face found. Move closer, and face the camera."),
            (portrait // 250, dark),
        ]:
            choose(page, "a.png", picture(image))
            expect(page.locator("#advice")).to_have_text(advice)


def test_every_file_is_checked_and_shown_as_the_model_saw_it(browser, url, portrait, blue_portrait):
    wide, turned, exif = portrait[:220], io.BytesIO(), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(wide)).save(turned, "WEBP", exif=exif)
    files = {
        "turned.webp": turned.getvalue(),
        "scan.tiff": picture(wide, "TIFF"),
        "phone.heic": picture(wide, "HEIF"),
        "hevc.mp4": video([wide] * 3 + [blue_portrait[:220]] * 5, 5, codec="libx265"),
    }
    with visit(browser, url) as page:
        chosen = [{"name": name, "mimeType": "a/b", "buffer": one} for name, one in files.items()]
        page.set_input_files("#file", chosen)
        expect(page.locator("#files b")).to_have_text(["Live face"] * 3 + ["Not live"])
        for name in files:
            page.get_by_role("button", name=name).click()
            expect(page.locator("#file-name")).to_have_text(name)
            expect(box := page.locator("#boxes rect")).to_be_visible()
            assert page.locator("#boxes").get_attribute("viewBox") == "0 0 320 220"
            assert float(box.get_attribute("x")) == pytest.approx(118, abs=15)
            assert page.evaluate("document.getElementById('picture').naturalWidth") == 320
        expect(page.locator("#boxes rect.attack")).to_be_visible()
        expect(page.locator("#legend")).to_contain_text("Not live")
        look(page, "desktop-files")


def test_a_dropped_link_or_folder_is_explained(browser, url, tmp_path):
    with visit(browser, url) as page:
        devtools = page.context.new_cdp_session(page)
        link = {"items": [{"mimeType": "text/uri-list", "data": f"{url}/page/icon.svg"}]}
        for data, words in [
            (link, "a link"),
            ({"items": [], "files": [str(tmp_path)]}, "a folder"),
        ]:
            for kind in ("dragEnter", "dragOver", "drop"):
                event = {"type": kind, "x": 400, "y": 300, "data": data | {"dragOperationsMask": 1}}
                devtools.send("Input.dispatchDragEvent", event)
            expect(page.locator("#advice")).to_contain_text(words)
