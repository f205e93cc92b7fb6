"""`<facepad-capture>` in examples/login, on another origin than the service, in a real browser."""

import base64
import json
import runpy
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
import uvicorn
from browsing import SIZES, look, visit
from heads import MODEL, head
from playwright.sync_api import expect
from scripted import picture
from serving import serving

APP = Path(__file__).parents[2] / "examples" / "login" / "app.py"
KEY = "secret"
# A camera that shows a drawn head, which does what the words on the screen ask.
OBEDIENT = """navigator.mediaDevices.getUserMedia = async () => {
    const heads = await Promise.all(HEADS.map(async (png) => {
        const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
        await image.decode();
        return image;
    }));
    const canvas = Object.assign(document.createElement("canvas"), { width: 240, height: 240 });
    const prompt = document.querySelector("facepad-capture").shadowRoot.querySelector("p");
    const aims = { "Turn to your right": 0, "Look at the camera": 4, "Turn to your left": 8 };
    let [at, aim] = [4, 4];
    setInterval(() => {
        const asked = aims[prompt.textContent];
        if (asked !== undefined) setTimeout(() => { aim = asked; }, 300);
        at += Math.sign(aim - at);
        const sway = performance.now() / 200;
        canvas.getContext("2d").drawImage(heads[at], 2 * Math.sin(sway), 2 * Math.cos(sway));
    }, 60);
    return canvas.captureStream();
};"""


def obedient(kind="L"):
    heads = [base64.b64encode(picture(head(9 * at, 0, kind))).decode() for at in range(-4, 5)]
    return OBEDIENT.replace("HEADS", json.dumps(heads))


@contextmanager
def login(service, challenge="turn"):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://localhost:{listener.getsockname()[1]}"
        app = runpy.run_path(str(APP))["create_app"](origin, service, KEY, challenge)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield origin
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def service():
    with serving(MODEL, api_key=KEY) as address:
        yield address


@pytest.fixture(scope="module")
def site(service):
    with login(service) as origin:
        yield origin


def prompt(page):
    return page.locator("[part=prompt]")


def status_of(page, path):
    return page.evaluate("async (path) => (await fetch(path, { method: 'POST' })).status", path)


def camera_is_on(page):
    return page.locator("video").evaluate("(video) => video.srcObject.active")


@pytest.mark.parametrize("size", SIZES)
def test_following_the_prompts_signs_in_by_keyboard(browser, site, service, size):
    with visit(browser, site, size, script=obedient(), service=service) as page:
        expect(page.get_by_role("button", name="Start")).to_be_in_viewport(ratio=1)
        look(page, f"login-{size}-ready")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        card = page.locator("[part=card]").element_handle()
        arrow = page.wait_for_function(
            """(card) => [...card.querySelectorAll(".arrow")].map((arrow) => {
                const [{ x, width }, words] = [arrow.getBoundingClientRect(), card.textContent];
                return width && [x < innerWidth / 2, words.includes("Turn to your left")];
            }).find(Boolean)""",
            arg=card,
        ).json_value()
        look(page, f"login-{size}-turn")
        assert arrow in ([True, True], [False, False])
        expect(page.get_by_role("heading", name="You are signed in")).to_be_focused()
        page.wait_for_function("document.querySelector('img').naturalWidth === 240")
        look(page, f"login-{size}-done")
        assert not camera_is_on(page)
        assert status_of(page, "/login") == 403


def test_an_attack_fails_and_the_page_cannot_say_otherwise(browser, site, service):
    options = {"script": obedient("A"), "service": service, "color_scheme": "dark"}
    with visit(browser, site, "phone", **options) as page:
        page.get_by_role("button", name="Start").click()
        expect(prompt(page)).to_have_text("That didn't work")
        look(page, "login-phone-failed-dark")
        assert not camera_is_on(page)
        assert status_of(page, "/login") == 403
        assert [status_of(page, "/liveness") for _ in range(4)] == [200] * 4
        assert status_of(page, "/login") == 403
        page.get_by_role("button", name="Try again").click()
        expect(page.get_by_role("alert")).to_contain_text("Too many tries")


def test_texts_and_colours_can_be_replaced_and_text_stays_text(browser, site, service):
    with visit(browser, site, "phone", permissions=(), service=service) as page:
        page.locator("facepad-capture").evaluate(
            """(capture) => {
                capture.texts = { start: "<b>Los</b>", camera_blocked: "Kamera gesperrt" };
                capture.style.setProperty("--facepad-accent", "rgb(1, 2, 3)");
                document.addEventListener("facepad-end", (end) => { window.ended = end.detail; });
            }"""
        )
        start = page.get_by_role("button", name="<b>Los</b>")
        expect(start).to_have_css("background-color", "rgb(1, 2, 3)")
        start.click()
        expect(page.get_by_role("status")).to_contain_text("Kamera gesperrt")
        assert page.evaluate("ended") == {
            "id": None,
            "status": "error",
            "trouble": "camera_blocked",
        }


def test_a_session_given_as_attributes_is_used_once(browser, site, service):
    with visit(browser, site, "phone", script=obedient("?"), service=service) as page:
        page.locator("facepad-capture").evaluate(
            """async (capture) => {
                const { id, token } = await capture.createSession();
                delete capture.createSession;
                capture.setAttribute("session", id);
                capture.setAttribute("token", token);
            }"""
        )
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("status")).to_contain_text("Keep the camera steady.")
        expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
        look(page, "login-phone-advice")
        page.get_by_role("button", name="Cancel").click()
        assert not camera_is_on(page)
        expect(page.get_by_role("button")).to_have_count(0)


def test_losing_the_service_ends_it_plainly(browser):
    server = serving(MODEL, api_key=KEY)
    service = server.__enter__()
    with (
        login(service) as site,
        visit(browser, site, script=obedient("."), service=service) as page,
    ):
        try:
            page.get_by_role("button", name="Start").click()
            expect(page.get_by_role("status")).to_contain_text("Bring your face into the oval.")
        finally:
            server.__exit__(None, None, None)
        expect(page.get_by_role("status")).to_contain_text("The connection was lost.")
        assert not camera_is_on(page)


def test_the_example_runs_as_a_program_with_chromiums_own_camera(browser, feed, portrait, toy_file):
    feed(portrait)
    command = [sys.executable, APP, "--port", "0", "--challenge", "none", "--model", toy_file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            site = process.stdout.readline().split()[1]
            with visit(browser, site, service="http://127.0.0.1:") as page:
                page.get_by_role("button", name="Start").click()
                expect(prompt(page)).to_have_text("Hold it there")
                look(page, "login-desktop-hold")
                expect(page.get_by_role("heading")).to_have_text("You are signed in")
        finally:
            process.terminate()
