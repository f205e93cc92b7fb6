"""Real Chromium, whose camera plays a file of a public-domain portrait."""

import shutil

import pytest
from scripted import swaying, video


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
    from playwright.sync_api import sync_playwright  # The base tests run without it.

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    camera = ["--use-fake-device-for-media-stream", "--deny-permission-prompts"]
    camera.append(f"--use-file-for-fake-video-capture={feed(portrait)}")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=camera)
