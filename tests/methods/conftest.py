import pytest
from msgspec.structs import replace
from painted import BOX, write_manifest
from tiny import write_backbone, write_landmarks

from facepad.faces.crops import WindowCrop
from facepad.faces.face import Face
from facepad.faces.quality import Cover, Gate
from facepad.model.card import Card
from facepad.runtime.part import Part


@pytest.fixture(scope="session")
def painted(tmp_path_factory):
    return write_manifest(tmp_path_factory.mktemp("painted"))


class Middle(Part, frozen=True, tag="tests.middle"):
    """Finds a face where the painted ones are."""

    def __call__(self, image):
        return [Face(BOX)] if image.shape == (96, 96, 3) else []


@pytest.fixture(scope="session")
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
