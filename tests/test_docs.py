"""The docs' Python examples run, their commands parse, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from scripted import swaying, video
from serving import serving
from typer.main import get_command

import facepad
from facepad.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def found(pattern):
    return [
        pytest.param(page, text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(re.findall(pattern, page.read_text("utf-8")))
    ]


@pytest.mark.parametrize(("page", "code"), found(r"(?s)```python\n(.*?)```"))
def test_python_examples_run(page, code, portrait, save_picture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    selfie = save_picture(portrait, tmp_path / "selfie.jpg")
    Path("clip.mp4").write_bytes(video(swaying(portrait, 10)))
    for subject in "abcd":
        for label in ("bona_fide", "attack/print"):
            save_picture(portrait[:8, :8], tmp_path / "door" / label / subject / "1" / "1.png")
    names = {
        "facepad": facepad,
        "frames": swaying(portrait[..., ::-1], 3),
        "jpegs": [selfie.read_bytes()] * 3,
    }
    if "127.0.0.1:8000" in code:
        with serving(facepad.load()) as url:
            exec(code.replace("127.0.0.1:8000", url.split("/")[2]), names)
    else:
        exec(code, names)


@pytest.mark.parametrize(("page", "line"), found(r"(?m)^ {4}facepad ((?:.*\\\n)*.*)"))
def test_commands_parse(page, line):
    name, *arguments = shlex.split(line.replace("\\\n", " "), comments=True)
    command = get_command(app).commands[name]
    options = {option for parameter in command.params for option in parameter.opts}
    assert {word for word in arguments if word.startswith("--")} <= options


@pytest.mark.parametrize(("page", "link"), found(r"\]\((?!http)([^)]+)\)"))
def test_links_lead_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    assert target.exists()
    if anchor:
        headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
        assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}
