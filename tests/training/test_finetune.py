import numpy as np
import pytest
import timm
import torch
from distilling import distil
from hypothesis import given
from hypothesis import strategies as st
from lessons import prepare_lessons
from locator_network import train_locator
from locator_scenes import Labelled, Scenes
from timm.models._hub import save_for_hf
from typer.testing import CliRunner

import facepad
from facepad.cli.app import app
from facepad.faces.face import Face
from facepad.methods.finetune.assembly import scene_features, thresholds
from facepad.methods.finetune.encoder import Settings
from facepad.methods.finetune.examples import Example, balanced_weights, keep_examples
from facepad.methods.finetune.fitting import exported, finetune
from facepad.methods.finetune.pools import Pool
from facepad.methods.finetune.views import scene_view
from facepad.training.backbones import load_backbone
from facepad.training.loop import Run
from facepad.training.simulation.shot import Shot

FACE = Face((120, 66, 212, 178))
RUN = Run(torch.device("cpu"))


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    """Folders with a tiny transformer and a tiny CNN, both with random weights."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("test_vit", "test_resnet")}
    for name, folder in folders.items():
        torch.manual_seed(0)
        save_for_hf(timm.create_model(name), folder, safe_serialization=True)
    return {name: str(folder) for name, folder in folders.items()}


@pytest.mark.parametrize("locator", [[], ["--locator", "none"]])
def test_training_gives_a_model_that_has_learnt(
    portrait, blue_portrait, save_picture, backbones, tmp_path, locator
):
    rows = ["path,label,subject,box"]
    for subject in range(4):
        for label, pixels in (("live", portrait), ("attack", blue_portrait)):
            save_picture(np.roll(pixels, subject, 0), tmp_path / f"{label}{subject}.png")
            rows.append(f"{label}{subject}.png,{label},{subject},120 66 212 178")
    (tmp_path / "data.csv").write_text("\n".join(rows))
    out = tmp_path / "own.facepad"
    command = ["train", str(tmp_path / "data.csv"), "--method", "finetune", "--out", str(out)]
    command += ["--backbone", backbones["test_resnet"], "--size", "32", "--steps", "30", *locator]
    done = CliRunner().invoke(app, command, catch_exceptions=False)
    assert "ACER 0.00%" in done.output

    model = facepad.load(out)
    assert model.check(portrait, box_xyxy=FACE.box_xyxy)
    assert model.check(blue_portrait, box_xyxy=FACE.box_xyxy).verdict == "attack"
    assert ("no stated licence" in " ".join(model.card.terms)) == (not locator)
    assert "dev split" in model.thresholds["normal"].data
    with pytest.raises(facepad.InputError, match="--force"):
        CliRunner().invoke(app, command, catch_exceptions=False)


def test_a_student_learns_both_answers_of_an_exported_transformer(
    portrait, blue_portrait, backbones
):
    shots = [
        Shot(image, FACE) for image in (portrait, blue_portrait, portrait * np.uint8([0, 1, 0]))
    ]
    live, attack = keep_examples([(shots[0], True, ""), (shots[1], False, "")])
    pools = [Pool([live, attack], 2), Pool([live], 1, lambda *_: shots[2], (np.nan, 0))]
    large = Settings(backbones["test_vit"], 32, steps=60, batch_size=16, rate=1e-3, frozen_stages=0)
    small = Settings(backbones["test_resnet"], 32, steps=80, frozen_stages=0, rate=5e-3)
    teacher = finetune(pools, scene_view, large, RUN, "teacher")
    for encoder in (teacher, distil(prepare_lessons(teacher, pools, 12, RUN), small, RUN)):
        trained = exported(encoder, pools)
        for feature in scene_features("x", trained).values():
            for answer, refused in enumerate(shots[1:]):
                head = trained.head("x", answer)
                yes, no = (head.margin({"x": feature(*shot)}) for shot in (shots[0], refused))
                assert yes > 0 > no
        # Squares one above another give their mean embedding.
        squares = np.random.default_rng(0).integers(0, 256, (3, 32, 32, 3), np.uint8)
        stacked = trained.embedding(squares.reshape(1, 96, 32, 3))
        assert stacked[0] == pytest.approx(trained.embedding(squares).mean(0), abs=1e-4)


@given(st.floats(0.001, 0.999))
def test_the_three_thresholds_stay_in_order(normal):
    low, middle, high = (threshold.value for threshold in thresholds(normal).values())
    assert 0 < low < middle == normal < high < 1


@given(st.lists(st.tuples(st.booleans(), st.sampled_from("abc")), max_size=40))
def test_sampling_weighs_the_classes_equally(rows):
    examples = [Example(None, FACE, *row) for row in [*rows, (True, "a"), (False, "b")]]
    weights = balanced_weights(examples)
    assert weights[[x.live for x in examples]].sum() == pytest.approx(0.5)


def test_a_missing_backbone_is_a_clear_error():
    with pytest.raises(facepad.InputError, match="'no_such_net' could not be loaded"):
        load_backbone("no_such_net")


def test_locator_targets_follow_the_pasted_face_and_the_network_exports():
    image = np.zeros((100, 100, 3), np.uint8)
    empty = Labelled(image.copy(), np.empty((0, 7, 2)))
    image[30:70, 20:60] = 255
    square = Labelled(image, np.array([[(40, 40)] + [(40, 50)] * 6], float))
    scenes = Scenes([[square]], [square], [empty], 8)
    pixels, wanted, _ = scenes(np.random.default_rng(0))
    marked = np.argwhere(wanted[:, 0])
    assert len(marked)
    for at, row, column in marked:
        cell = wanted[at, :, row, column]
        x, y = ((np.array([column, row]) + 0.5) * 8 + cell[3:5] * np.exp(cell[1:3]) * 48).astype(
            int
        )
        assert pixels[at, y, x].mean() > pixels[at].mean()
    (locator,) = train_locator([(scenes, 1)], RUN, pretrained=False)
    assert locator(np.zeros((90, 200, 3), np.uint8)) == []
