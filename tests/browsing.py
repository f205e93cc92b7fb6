"""Visiting a page. Set FACEPAD_SCREENSHOTS to a folder to keep a screenshot of each state."""

import os
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

SIZES = {"phone": {"width": 360, "height": 740}, "desktop": {"width": 1280, "height": 800}}
expect.set_options(timeout=60_000)


@contextmanager
def visit(
    browser, url, size="desktop", permissions=("camera",), script="", service=None, **options
):
    """Open the page, and fail if it throws or asks any other site for anything."""
    with browser.new_context(viewport=SIZES[size], permissions=permissions, **options) as context:
        page, faults, requests = context.new_page(), [], []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.add_init_script(script)
        page.goto(url)
        yield page
    assert not faults
    home = url.removesuffix("/docs")
    assert all(
        request.startswith((home, service or home, f"blob:{home}", "data:")) for request in requests
    )


def look(page, screenshot=None):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if screenshot and (folder := os.environ.get("FACEPAD_SCREENSHOTS")):
        page.screenshot(path=Path(folder) / f"{screenshot}.png")
