"""The recipes of the shipped models, and what `open` may descend from."""

import json
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

import cover
import liveness
import locator_network
import measure
import open_model
import pytest
import ship
from benchmark import FOLDS, model_file
from corpus import read_corpus
from msgspec import structs
from rights import CREDITS, require_apache
from store import read_examples

import facepad
from facepad.methods.finetune.encoder import Settings
from facepad.model.loading import SHIPPED
from facepad.runtime.errors import DataError


@pytest.fixture
def shortened(monkeypatch, tiny_backbone):
    """Two steps of tiny networks."""
    tiny = Settings(tiny_backbone, 32, steps=2, batch_size=4)
    for name in ("TEXTURE", "LARGE", "SMALL", "BASE_LARGE", "BASE_SMALL"):
        monkeypatch.setattr(liveness, name, tiny)
    for name in ("TAUGHT_BATCHES", "BASE_BATCHES"):
        monkeypatch.setattr(liveness, name, 2)
    monkeypatch.setattr(cover, "SETTINGS", replace(tiny, size=cover.CROP.size))
    monkeypatch.setattr(cover, "LEAST_MARGIN", -99.0)
    for name, value in (("SETTINGS", tiny), ("LOCATOR_STEPS", 1)):
        monkeypatch.setattr(open_model, name, value)
    monkeypatch.setattr(open_model, "require_apache", lambda _: None)
    untrained = partial(locator_network.train_locator, pretrained=False)
    monkeypatch.setattr(locator_network, "train_locator", untrained)


def test_cover_and_liveness(corpus, shortened, run_recipe, portrait, tmp_path):
    (tmp_path / "locator.onnx").write_bytes(facepad.load("fast").locator.network.onnx)
    run_recipe("cover", *corpus, tmp_path)
    run_recipe("liveness", *corpus, tmp_path, "--without", "A")
    for name in ("default", "fast"):
        model = facepad.load(model_file(tmp_path, name, "A"))
        assert model.check(portrait).score is not None
        sources = {line.split(":")[0] for line in model.card.training_data}
        assert "webcam02" in sources and not sources & {"webcam01", "phone01"}


def test_open_reads_no_other_picture(corpus, shortened, run_recipe, tmp_path):
    lists, data = corpus
    for source in ("people03", "objects02"):
        shutil.copytree(data / source, tmp_path / "data" / source)
    run_recipe("open_model", lists, tmp_path / "data", tmp_path)
    model = facepad.load(tmp_path / "open.facepad")
    assert model.card.training_data == tuple(
        f"{s}: {CREDITS[s]}" for s in ("objects02", "people03")
    )
    assert model.thresholds["normal"].data.startswith("2 open live pictures")


def test_the_notice_gives_every_credit_of_the_shipped_card():
    notice = " ".join((Path(__file__).parents[2] / "NOTICE").read_text().split())
    card = facepad.load("open").card
    assert card.training_data == tuple(f"{source}: {CREDITS[source]}" for source in sorted(CREDITS))
    assert all(credit in notice for credit in CREDITS.values())


def test_open_holds_people_out_of_training(corpus):
    entries = read_corpus(*corpus)
    trained, held_out = ({e.path for e in part} for part in open_model.split(entries))
    assert held_out and not held_out & trained and len(held_out | trained) == len(entries)


def test_open_refuses_a_source_that_is_only_called_open(corpus, run_recipe, tmp_path):
    lists = shutil.copytree(corpus[0], tmp_path / "lists")
    listed = lists / "sources.csv"
    listed.write_text(listed.read_text().replace("share_alike", "open"))
    with pytest.raises(DataError, match="not open: people01, webcam03"):
        run_recipe("open_model", lists, corpus[1], tmp_path)


def test_open_refuses_a_network_of_unknown_descent(corpus, run_recipe, tmp_path):
    (tmp_path / "open").mkdir()
    (tmp_path / "open/locator.onnx").write_bytes(facepad.load("fast").locator.network.onnx)
    with pytest.raises(DataError, match="may descend from other sources"):
        run_recipe("open_model", *corpus, tmp_path)


def test_open_refuses_stored_faces_from_other_sources(corpus, shortened, run_recipe, tmp_path):
    open_model.claim(tmp_path / "open", ["objects02", "people03"])
    others = [entry for entry in read_corpus(*corpus) if entry.source == "people01"]
    locator, stored = facepad.load("fast").locator, tmp_path / "open/examples.pickle"
    read_examples(others, locator, open_model.KEEPING, stored)
    with pytest.raises(DataError, match="not open: people01"):
        run_recipe("open_model", *corpus, tmp_path)


@pytest.mark.parametrize("name", ["timm/convnextv2_atto.fcmae", "a/folder"])
def test_open_refuses_a_backbone_under_other_terms(name):
    require_apache([open_model.SETTINGS.backbone])
    with pytest.raises(DataError, match=r"Apache-2\.0"):
        require_apache([name])


def test_measure_and_ship(corpus, toy_model, run_recipe, tmp_path, monkeypatch):
    for name in SHIPPED:
        named = structs.replace(toy_model, card=structs.replace(toy_model.card, name=name))
        for fold in (*FOLDS, ""):
            named.save(model_file(tmp_path, name, fold))
    for module in (measure, ship):
        monkeypatch.setattr(module, "RESULTS", tmp_path / "results.json")
    monkeypatch.setattr(measure, "PLOT", tmp_path / "plot.png")
    monkeypatch.setattr(measure, "LIVE_PICTURES", 2)
    monkeypatch.setattr(measure, "ATTACK_PICTURES", 2)
    monkeypatch.setattr(ship, "WEIGHTS", tmp_path)
    run_recipe("measure", *corpus, tmp_path)
    results = json.loads(measure.RESULTS.read_text())
    assert [results[name]["webcam"]["ACER"] for name in ("silent_face", "open")] == [0.5, 0]
    run_recipe("measure", *corpus, tmp_path, "--only-open")
    assert json.loads(measure.RESULTS.read_text()).keys() == results.keys()
    run_recipe("ship", tmp_path)
    assert facepad.load(tmp_path / "open.facepad").card.measured[0].rates["ACER"] == 0
