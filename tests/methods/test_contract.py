"""What holds for every method."""

import dataclasses

import numpy as np
import pytest
from painted import shot

import facepad
from facepad.datasets import read_dataset
from facepad.datasets.marks import marks_of
from facepad.methods import NAMES, all_methods, hybrid
from facepad.methods.settings import options_of
from facepad.model import loading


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
    assert card.trained_on == marks_of(data.samples)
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
