"""The sessions' recipe runs to its end on drawn heads."""

import heads
import numpy as np
import sessions
from corpus import Entry
from scripted import video
from session_load import through_the_service


def test_sessions(run_recipe, tmp_path, monkeypatch):
    def clip(source, label, **looks):
        yaws = 40 * np.sin(np.linspace(-2.2, 2.2, 30))
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.mp4"
        path.write_bytes(video([heads.head(yaw, at / 10, **looks) for at, yaw in enumerate(yaws)]))
        return Entry(path, source, "phone", "A", "test_only", label, "", "", "", [])

    people = [clip("phone02", "bona_fide", other=other) for other in (False, True)]
    corpus = [*people, clip("phone03", "attack", kind="A")]
    monkeypatch.setattr(sessions, "MOST", 2)
    monkeypatch.setattr(sessions, "read_corpus", lambda *_: corpus)
    monkeypatch.setattr(sessions.facepad, "load", lambda _: heads.MODEL)
    monkeypatch.setattr(sessions, "through_the_service", lambda *_: "")
    printed = run_recipe("sessions", tmp_path, tmp_path)
    assert "| A willing user, 5 frames a second | 2 of 2" in printed
    assert "| A cut to another person, 5 frames a second | 0 of 2" in printed
    assert "| The same, played to order | 0 of 2" in printed
    assert "A fade is seen in 0 of 2 real live clips" in printed


def test_session_load(toy_file, blue_portrait):
    def attacker(state, time):
        return np.roll(blue_portrait, round(6 * np.sin(5 * time)), axis=1), []

    assert through_the_service(str(toy_file), [attacker]).startswith("Through the service: attack.")
