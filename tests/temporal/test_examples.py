"""The README's log-in and the door page's loop let in the live face, and no other."""

import re
from pathlib import Path

import pytest
from scripted import BOX, PAINT, animation, frame, marked, picture, scripted_model, stirred, video

import facepad

ROOT = Path(__file__).parents[2]


@pytest.fixture
def example(monkeypatch):
    """A page's function, with a model that reads its verdicts from paint."""
    monkeypatch.setattr(facepad, "load", lambda *_, **__: scripted_model())
    monkeypatch.setattr(facepad, "check", scripted_model().check)

    def defined(page, name):
        text, names = (ROOT / page).read_text("utf-8"), {"facepad": facepad}
        exec(re.search(rf"(?s)def {name}\(.*?\n\n\n", text)[0], names)
        return names[name]

    return defined


def paint_of(rgb, box):
    return rgb[(box[1] + box[3]) // 2, (box[0] + box[2]) // 2].tolist()


@pytest.mark.parametrize(
    "upload", [picture(frame("L")), video("AA" + "L" * 20), animation("LA" + "L" * 9)], ids=len
)
def test_log_in_recognises_the_live_face(example, upload):
    assert example("README.md", "log_in")(upload, paint_of) == pytest.approx(PAINT["L"], abs=8)


def test_log_in_refuses_an_animation_that_opens_on_an_attack(example):
    upload = animation("A" + "L" * 9, "PNG", default_image=True)
    assert example("README.md", "log_in")(upload, paint_of).startswith("attack")


@pytest.mark.parametrize(("kind", "admitted"), [("L", [BOX]), ("A", [])])
def test_the_door_opens_once_for_a_person_beside_a_poster(example, kind, admitted):
    images = stirred([marked(kind) + frame("A", (120, 4, 156, 40))] * 10)
    camera = ((step / 10, image[..., ::-1]) for step, image in enumerate(images))
    assert list(example("docs/door.md", "watch_door")(camera, lambda _, box: box)) == admitted
