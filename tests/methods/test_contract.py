"""What holds for every method."""

import dataclasses

import numpy as np
import pytest
from msgspec.structs import replace
from painted import BOX, shot
from tiny import write_backbone, write_landmarks

import facepad
from facepad.datasets import read_dataset
from facepad.faces.crops import WindowCrop
from facepad.faces.face import Face
from facepad.faces.quality import Cover, Gate
from facepad.methods import NAMES, all_methods, hybrid
from facepad.methods.settings import options_of
from facepad.model import loading
from facepad.model.card import Card
from facepad.runtime.part import Part


class Middle(Part, frozen=True, tag="tests.middle"):
    """Finds a face where the painted ones are."""

    def __call__(self, image):
        return [Face(BOX)] if image.shape == (96, 96, 3) else []


@pytest.fixture(scope="module")
def small(toy_model, tmp_path_factory):
    """Short schedules, and a base with a locator, a cover network and terms of its own."""
    folder = tmp_path_factory.mktemp("small")
    cover = Cover(WindowCrop(1.0, 8), toy_model.features["colour"].extractor.network, 0.0)
    card = Card("free", "finetune", ("free pictures",), ("Free terms.",))
    gate = Gate(min_sharpness=0, cover=cover)
    replace(toy_model, locator=Middle(), gate=gate, card=card).save(folder / "base")
    return {
        "model": str(folder / "base"),
        "backbone": write_backbone(folder / "net"),
        "landmarks": write_landmarks(folder / "points"),
        "size": 32,
        "steps": 3,
        "epochs": 1,
        "augment": 2,
        "components": 4,
    }


@pytest.mark.parametrize("name", NAMES)
def test_fit_save_load_and_check(name, painted, small, tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "_shipped", None)  # Only the named base may be opened.
    method, told = all_methods()[name], []
    given = {key: value for key, value in small.items() if key in options_of(method.Settings)}
    data = dataclasses.replace(read_dataset(painted), notes=["A note that names Ann."])
    model = method.fit(data, method.Settings(**given, name="mine", tell=told.append))
    model.save(tmp_path / "mine")
    loaded = facepad.load(tmp_path / "mine")

    for picture in (shot(1, 50), shot(2, 50, medium="screen")):
        result = loaded.check(picture)
        assert result == model.check(picture)
        assert result.score is not None
        assert bool(result) == (result.score >= loaded.threshold)
    assert not loaded.check(np.zeros((50, 50, 3), np.uint8))
    assert any("BPCER" in line for line in told)

    card = loaded.card
    assert (card.name, card.method, card.terms[0]) == ("mine", name, "Free terms.")
    assert "The terms of painted." in card.terms
    inherited, own = card.training_data
    assert inherited.endswith("free pictures") and own.startswith("painted: ")
    assert card.measured and "Ann" not in str(card) and "licence" not in str(card)
    assert loaded.gate.cover is None or loaded.gate.cover.crop.size == 8


def test_an_option_has_one_type_in_every_method():
    kinds = {}
    for method in all_methods().values():
        for field, (kind, _) in options_of(method.Settings).items():
            assert kinds.setdefault(field, kind | None) == kind | None


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"epochs": 0}, "--epochs is at least 1"),
        ({"layer_decay": 2}, "--layer-decay is at most 1"),
        ({"context": float("nan")}, "--context is at least 0.5"),
        ({"kernel": "cubic"}, "one of linear, rbf, polynomial"),
    ],
)
def test_settings_refuse_a_value_out_of_range(given, message):
    with pytest.raises(facepad.InputError, match=message):
        hybrid.Settings(**given)
