"""Each recipe runs to its end on a generated corpus."""

import json
from functools import partial

import agreement
import artwork
import locator
import measure_adapt
import numpy as np
import pytest
import torch
from benchmark import FOLDS, model_file
from msgspec.structs import replace

from facepad.classifiers.fusion import Cascade
from facepad.classifiers.linear import Linear
from facepad.datasets import read_dataset
from facepad.faces.crops import WindowCrop
from facepad.features.feature import Embedding, Feature
from facepad.methods.adapt import advice
from facepad.methods.finetune.encoder import Encoder, Settings
from facepad.training.export import export


def save_for_each_fold(model, folder):
    for fold in FOLDS:
        model.save(model_file(folder, "default", fold))
    return folder


@pytest.fixture(scope="module")
def models(toy_model, tmp_path_factory):
    return save_for_each_fold(toy_model, tmp_path_factory.mktemp("models"))


def test_locator(corpus, run_recipe, portrait, tmp_path, monkeypatch):
    monkeypatch.setattr(locator, "STAGES", {n: (r, 1) for n, (r, _) in locator.STAGES.items()})
    monkeypatch.setattr(locator, "train_locator", partial(locator.train_locator, pretrained=False))
    run_recipe("locator", *corpus, tmp_path)
    assert {path.name for path in tmp_path.glob("*.onnx")} == set(locator.STAGES)
    assert locator.load_locator(tmp_path)(portrait) == []  # Two steps teach it nothing.


def test_measure_locator(corpus, run_recipe):
    printed = run_recipe("measure_locator", *corpus)
    assert f"found in webcam {json.dumps([48, 48])}" in printed
    assert "phantoms in scenes" in printed and "found at 60 pixels in 1080p" in printed


def test_measure_adapt(corpus, models, run_recipe, monkeypatch):
    monkeypatch.setattr(measure_adapt, "LEAST_FILES", 24)
    monkeypatch.setattr(advice, "LEAST_FACES", 8)
    printed = run_recipe("measure_adapt", *corpus, models, "--fold", "A")
    assert "mean of 1 " in printed and "too little data" not in printed


def test_clips(corpus, models, run_recipe):
    printed = run_recipe("clips", *corpus, models, "--most", 1)
    for data in ("Videos", "Runs"):
        assert f"| {data} | clips | 0 of 1 (0.0%) | 0 of 1 (0.0%) |" in printed


def test_agreement(corpus, toy_model, tiny_backbone, run_recipe, tmp_path, monkeypatch):
    settings = Settings(tiny_backbone, 32)
    encoder = Encoder(settings).eval()
    monkeypatch.setattr(agreement, "ENCODERS", {"small": ("student", settings)})
    for fold in FOLDS:
        (folder := tmp_path / f"checkpoints-without-{fold}").mkdir()
        torch.save({"average": encoder.state_dict()}, folder / "student.pt")
    examples = np.random.default_rng(0).integers(0, 256, (2, 32, 32, 3), np.uint8)
    feature = Feature(WindowCrop(1.0, 32), Embedding(export(encoder, examples, "float16")))
    head = Linear("small_window", np.full(encoder.width, 0.1, np.float32), 1.0)
    model = replace(toy_model, features={"small_window": feature}, classifier=head)
    printed = run_recipe("agreement", *corpus, save_for_each_fold(model, tmp_path), "--every", 25)
    for name in ("without optimisations", "PyTorch"):
        assert f"{name}: 4 of 4 verdicts agree; scores differ by 0.00" in printed


def test_one_view(corpus, toy_model, run_recipe, tmp_path):
    def constant(margin):
        return Linear("colour", np.zeros(3), margin)

    large = Cascade(constant(2.0), constant(-1.0), -2.5, 1.5)
    replace(toy_model, classifier=Cascade(constant(0.0), large, -3, 3)).save(tmp_path / "toy")
    unseen, changed = run_recipe("one_view", *corpus, "--model", tmp_path / "toy").splitlines()
    assert "'faces': 2, 'reach DINOv2': 2, 'need both views': 0" in unseen
    assert "'attack newly passed at normal': 1" in unseen and "refused" not in changed


def test_artwork(toy_file, portrait, save_picture, run_recipe, tmp_path):
    for patterns in artwork.SETS.values():
        save_picture(portrait, tmp_path / patterns[0].replace("**", "x").replace("*", "x"))
    lines = run_recipe("artwork", tmp_path, toy_file).splitlines()
    assert [line.split(": ")[-1] for line in lines] == ["1 pictures, 1 judged, 1 passed"] * 5


def test_webcam_manifest(corpus, run_recipe, tmp_path):
    run_recipe("webcam_manifest", *corpus, tmp_path / "webcams.csv")
    samples = read_dataset(tmp_path / "webcams.csv").samples
    assert len(samples) == 56 and all(sample.box_xyxy for sample in samples)
