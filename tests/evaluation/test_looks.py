"""What a reader of the report sees."""

import io
import re
import shutil

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from scripted import BOX, scripted_model, video

from facepad.datasets import read_dataset
from facepad.evaluation import Run, Scores
from facepad.evaluation.plots import Palette, det_plot, histogram_plot
from facepad.evaluation.report import prepare_folder, write_report
from facepad.workflows.evaluate import evaluate
from facepad.workflows.exhibits import Gallery


def run(system, dataset="data", size=60):
    random, live = np.random.default_rng(0), np.arange(size) % 2 == 0
    columns = {"claimed_id": [f"person {n // 2}" for n in range(size)]}
    columns["test_label"] = list(map(str, range(size)))
    return Run(system, dataset, Scores(live, random.normal(live), columns), 0.5, "given")


def test_a_system_keeps_its_colour_where_another_is_absent():
    runs = [run("a", "door"), run("b", "door"), run("b", "lobby")]
    palette = Palette(runs)
    a, b = (palette.system(name)[0]["color"].encode() for name in "ab")
    for plot in (det_plot(runs[2:], palette), histogram_plot(runs[2], palette)):
        assert (a in plot.svg, b in plot.svg) == (False, True)


@pytest.mark.filterwarnings("error")
def test_names_in_any_script_are_never_boxes(monkeypatch):
    def drawn(name):
        runs = [run(name), run("other")]
        return det_plot(runs, Palette(runs))

    # Matplotlib brings a font that has this letter, though its usual one does not.
    assert re.search(
        "STIX[^>]*>\N{HIRAGANA LETTER NO}<", drawn("\N{HIRAGANA LETTER NO}").svg.decode()
    )
    monkeypatch.setattr(
        "facepad.evaluation.canvas._family_with", lambda c: "DejaVu Sans" if c.isascii() else None
    )
    one, other = drawn("系统"), drawn("顔認")
    assert ">系统<" in one.svg.decode()
    assert one.png == other.png != drawn("xy").png


def test_the_gallery_shows_the_frame_and_the_face_that_decided(tmp_path):
    for label, script in {"real": "L" * 20 + "A" * 15, "fake": "A" * 10}.items():
        (tmp_path / label).mkdir()
        (tmp_path / label / "a.mp4").write_bytes(video(script))
    models, data = {"m": scripted_model()}, read_dataset(tmp_path)
    (mistake,) = Gallery(1, models, {data.name: data})(*evaluate(models, [data]))
    assert float(mistake.moment.split()[1]) >= 2
    shown = np.asarray(Image.open(io.BytesIO(mistake.jpeg)))
    x, y = (BOX[0] + BOX[2]) // 2, (BOX[1] + BOX[3]) // 2
    assert shown[y, x, 1] < 127
    assert shown[BOX[1], x] == pytest.approx([255, 212, 0], abs=50)


def test_the_box_is_on_the_face_that_failed(toy, pictures):
    data = read_dataset(pictures({"real/a": (0.9, 0.1), "fake/a": 0.1}))
    (mistake,) = Gallery(1, {"m": toy}, {"data": data})(*evaluate({"m": toy}, [data]))
    top = np.asarray(Image.open(io.BytesIO(mistake.jpeg)))[0].astype(int)
    assert top[44, 0] - top[44, 2] > 150 > top[16, 0] - top[16, 2]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_in_print_every_cell_is_on_the_page(tmp_path):
    runs = [run(f"a-system-with-a-long-name-{n}") for n in range(7)]
    write_report(runs, prepare_folder(tmp_path, []))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 688, "height": 1000})  # A4, less its margins.
        page.emulate_media(media="print")
        page.goto((tmp_path / "report.html").as_uri())
        lost = page.evaluate(
            """() => [...document.querySelectorAll("td, th")].filter(cell => {
                const at = cell.getBoundingClientRect();
                const frame = cell.closest("div").getBoundingClientRect();
                return !cell.checkVisibility() || at.right > frame.right + 1
                    || at.bottom > frame.bottom + 1;
            }).length"""
        )
        assert (lost, page.get_by_text("person 29").count()) == (0, 3)
