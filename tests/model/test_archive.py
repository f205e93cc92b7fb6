import contextlib
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import facepad
from facepad import ModelFileError
from facepad.model import archive
from facepad.runtime.network import Network

FORMATS = Path(__file__).with_name("formats")


def rewrite(source, target, suffix, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.endswith(suffix) else old.read(name))
    return target


def test_a_saved_model_judges_and_saves_the_same(toy_model, toy_file, portrait, tmp_path):
    loaded = facepad.load(toy_file)
    assert loaded.check(portrait) == toy_model.check(portrait)
    assert loaded.card == toy_model.card
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == toy_file.read_bytes()


@pytest.mark.parametrize("version", range(1, archive.FORMAT_VERSION + 1))
def test_a_file_of_every_format_version_still_opens(version):
    model = facepad.load(FORMATS / f"version-{version}.facepad")
    result = model.check(np.full((192, 192, 3), (200, 100, 50), np.uint8))
    assert result.score == pytest.approx(1 / (1 + np.exp(-1.5)), abs=1e-5)
    assert (model.card.terms, model.threshold_for("high")) == (("no terms",), 0.99)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ModelFileError, match=r"door\.facepad: No such file"):
        facepad.load(tmp_path / "door.facepad")


def test_a_newer_version_asks_for_an_upgrade(toy_file, tmp_path):
    newer = rewrite(toy_file, tmp_path / "m", ".json", lambda _: '{"format_version": 99}')
    with pytest.raises(ModelFileError, match=r"version 99.*upgrade"):
        facepad.load(newer)


@given(kept=st.floats(0, 0.9999))
def test_a_truncated_file_is_refused(tmp_path_factory, kept):
    data, path = (FORMATS / "version-1.facepad").read_bytes(), tmp_path_factory.mktemp("m") / "m"
    path.write_bytes(data[: int(len(data) * kept)])
    with pytest.raises(ModelFileError, match="truncated"):
        facepad.load(path)


def test_a_file_that_is_too_large_unpacked_is_refused(toy_file, tmp_path):
    bomb = rewrite(toy_file, tmp_path / "m", ".json", lambda text: text + b" " * (17 << 20))
    with pytest.raises(ModelFileError, match="too large"):
        facepad.load(bomb)


def test_pickles_are_never_loaded(toy_file, tmp_path):
    buffer = io.BytesIO()
    np.save(buffer, np.array([{}], object))
    for data, message in ((buffer.getvalue(), "pickled"), (pickle.dumps([1]), "not a plain array")):
        with pytest.raises(ModelFileError, match=message):
            facepad.load(rewrite(toy_file, tmp_path / "m", ".npy", lambda _, data=data: data))


@pytest.mark.parametrize("location", ["{}/weights", "weights", "../{.name}/weights"])
def test_a_network_cannot_read_other_files(toy_model, tmp_path, monkeypatch, location):
    graph = onnx.load_from_string(toy_model.locator.network.onnx)
    onnx.save(graph, tmp_path / "graph", save_as_external_data=True, location="weights")
    graph = onnx.load(tmp_path / "graph", load_external_data=False)
    for entry in (e for t in graph.graph.initializer for e in t.external_data):
        if entry.key == "location":
            entry.value = location.format(tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ModelFileError):
        Network(graph.SerializeToString()).open()


@given(data=st.data())
def test_fuzzed_bytes_give_a_model_or_a_clear_error(tmp_path_factory, data):
    content = bytearray((FORMATS / "version-1.facepad").read_bytes())
    for at in data.draw(st.lists(st.integers(-400, 100), min_size=1, max_size=4)):
        content[at] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.mktemp("m") / "m"
    path.write_bytes(content)
    with contextlib.suppress(ModelFileError):
        assert facepad.load(path).card.name == "toy"


@given(data=st.data())
def test_fuzzed_fields_give_a_verdict_or_a_clear_error(tmp_path_factory, data):
    def change(text):
        index = parent = json.loads(text)
        key = "model"
        while isinstance(parent[key], dict) and data.draw(st.integers(0, 5)) < 5:
            parent = parent[key]
            key = data.draw(st.sampled_from(sorted(parent)))
        odd = [None, -1, 0, 1e300, 10**30, "", "../x", "model.json", [], {}, True]
        parent[key] = data.draw(st.sampled_from(odd))
        return json.dumps(index)

    path = rewrite(
        FORMATS / "version-1.facepad", tmp_path_factory.mktemp("m") / "m", "json", change
    )
    with contextlib.suppress(facepad.FacepadError):
        result = facepad.load(path).check(np.full((192, 192, 3), 99, np.uint8))
        assert result.score is None or 0 <= result.score <= 1


def test_a_lazy_model_reads_a_network_when_it_is_first_needed(toy_model, portrait, tmp_path):
    toy_model.save(path := tmp_path / "toy.facepad")
    used, unused = facepad.load(path, lazy=True), facepad.load(path, lazy=True)
    assert used.check(portrait) == toy_model.check(portrait)
    path.unlink()
    assert used.check(portrait) == toy_model.check(portrait)
    with pytest.raises(ModelFileError, match="cannot read the model"):
        unused.check(portrait)
