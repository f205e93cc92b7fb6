import json
import subprocess
import sys

import av
import numpy as np
import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

import facepad
from facepad.classifiers.fusion import WeightedSum
from facepad.cli.app import app
from facepad.methods.hybrid import published, sweep
from facepad.methods.papers import network
from facepad.methods.papers.report import with_missed
from facepad.methods.vote.published import VOTE
from facepad.runtime.errors import DataError
from facepad.server.app import create_app
from facepad.server.settings import Settings


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(autouse=True)
def short_sweep(monkeypatch):
    monkeypatch.setattr(sweep, "COSTS", (10.0,))
    monkeypatch.setattr(sweep, "WHITENINGS", (0.5,))


def tables(folder):
    report = json.loads((folder / "report.json").read_text())
    return {table["title"].split(":")[0]: table["rows"] for table in report["tables"]}


@pytest.mark.parametrize(
    ("options", "features"),
    [
        (["hybrid"], {"cnn", "mlbp"}),
        (["hybrid", "--fusion", "score", "--kernel", "rbf"], {"cnn", "mlbp"}),
        (["hybrid", "--fusion", "mlbp", "--components", "0"], {"mlbp"}),
        (["hybrid", "--fusion", "cnn", "--components", "3"], {"cnn"}),
        (["hybrid", "--faithful"], {"cnn", "mlbp"}),
        (["vote"], {"cnn", "ovlbp"}),
    ],
)
def test_a_trained_model_judges_new_frames(
    command, manifest, simulate, cache, tmp_path, options, features
):
    out = tmp_path / "own.facepad"
    common = ["--out", out, "--epochs", 1, "--checkpoints", cache]
    assert "HTER 0.00%" in command("train", manifest, *common, "--method", *options)
    model = facepad.load(out)
    assert (model.card.method, set(model.features)) == (options[0], features)
    assert isinstance(model.classifier, WeightedSum) == ("score" in options)
    assert model.card.training_data[-1] == "people: 8 bona fide and 8 attack faces"
    assert model.check(simulate(True, 100))
    assert model.check(simulate(False, 101)).verdict == "attack"
    out.unlink()


@pytest.mark.parametrize(
    ("options", "frames", "relit"),
    [
        (["hybrid"], [12, 16], True),
        (["hybrid", "--faithful"], [12, 16], False),
        (["vote"], [12], False),
        (["vote", "--faithful"], [12, 16], False),
    ],
)
def test_which_frames_each_network_trains_on(
    command, manifest, cache, tmp_path, monkeypatch, options, frames, relit
):
    trained, train = [], network._train
    monkeypatch.setattr(network, "_train", lambda *given: (trained.append(given[1]), train(*given)))
    common = ["--out", tmp_path / "own", "--epochs", 1, "--checkpoints", cache]
    command("train", manifest, *common, "--method", *options)
    assert [len({picture.sample for picture in pictures}) for pictures in trained] == frames
    assert any(picture.light is not None for picture in trained[-1]) == relit


def test_models_check_without_pytorch_and_serve_and_evaluate(command, manifest, cache, tmp_path):
    for method in ("hybrid", "vote"):
        out = ["--out", tmp_path / method, "--epochs", 1, "--method", method]
        command("train", manifest, *out, *(["--checkpoints", cache] if method == "hybrid" else []))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["hybrid", "vote"]
    code = (
        "import sys, facepad\n"
        "print(*(facepad.check(sys.argv[1], model=m).verdict for m in ('hybrid', 'vote')))\n"
        "print(*{'torch', 'timm', 'sklearn'} & set(sys.modules))"
    )
    picture = manifest.with_name("17.bmp")
    printed = subprocess.check_output(
        [sys.executable, "-c", code, picture], cwd=tmp_path, text=True
    )
    assert printed.split() == ["bona_fide"] * 2

    for method in ("hybrid", "vote"):
        with TestClient(
            create_app(facepad.load(tmp_path / method), Settings()), "http://localhost"
        ) as client:
            reply = client.post("/v1/check", files={"file": (picture.name, picture.read_bytes())})
        assert reply.json()["verdict"] == "bona_fide", reply.text
        report = tmp_path / f"{method}-report"
        words = ["evaluate", manifest, "--model", tmp_path / method, "--out", report]
        CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
        assert json.loads((report / "metrics.json").read_text())["acer"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method", "hybrid", "--backbone", "no_such_network"], "could not be loaded"),
        (["--method", "hybrid", "--augment", 26], "from 1 to 25"),
        (["--method", "hybrid", "--components", 5000], "at most 700"),
        (["--method", "hybrid", "--steps", 5], "--steps needs the method finetune"),
        (["--method", "vote", "--kernel", "rbf"], "needs the method hybrid, not vote"),
        (["--method", "finetune", "--quick"], "needs the method hybrid or vote, not finetune"),
    ],
)
def test_a_wrong_option_is_refused_and_leaves_nothing(
    command, manifest, tmp_path, options, message
):
    with pytest.raises(facepad.InputError, match=message):
        command("train", manifest, "--out", tmp_path / "own.facepad", *options)
    assert not list(tmp_path.iterdir())


def test_reproducing_hybrid_writes_its_tables_and_a_second_run_trains_nothing(
    command, manifest, tmp_path, monkeypatch
):
    arguments = ["reproduce", "hybrid", manifest, "--out", tmp_path, "--quick-steps", 2]
    arguments += ["--cache", tmp_path / "cache"]
    assert "Feature-level fusion" in command(*arguments)
    first = tables(tmp_path)
    for number in (5, 7, 8, 9):
        rows = first[f"Table {number}"]
        assert [(r["PCA"], r["Kernel"]) for r in rows] == [
            (pca, kernel) for pca in ("no", "yes") for kernel in ("linear", "rbf", "polynomial")
        ]
        assert all(row["Published"] is None for row in rows)
    assert first["Table 8"][-1]["Chosen on validation"] == [0, 0, 0]
    assert {"MLBP", "CNN", "PCA", "SVM", "Total"} <= {row["Stage"] for row in first["Table 12"]}
    assert "Table 14" not in first
    assert "a quick run" in (tmp_path / "report.md").read_text()
    assert (tmp_path / "det-hybrid.png").read_bytes().startswith(b"\x89PNG")
    assert {path.suffix for path in (tmp_path / "cache").rglob("*.*")} == {".npy", ".pt"}

    for module, name in ((network, "_cut_once"), (network, "export"), (sweep, "_margins")):
        monkeypatch.setattr(module, name, None)
    command(*arguments)
    assert tables(tmp_path)["Summary"] == first["Summary"]


def test_reproducing_mlbp_alone_needs_no_network_and_compares_its_settings(
    command, manifest, tmp_path, monkeypatch
):
    monkeypatch.setattr(network, "load_encoder", None)
    command("reproduce", "hybrid", manifest, "--out", tmp_path, "--fusion", "mlbp")
    found = tables(tmp_path)
    assert list(found) == ["Summary", "Table 5", "What matters for MLBP"]
    assert "The same, 2 pictures a frame" in [
        row["Variant"] for row in found["What matters for MLBP"]
    ]


def test_casia_gets_tables_14_and_16_beside_the_published_figures(command, simulate, tmp_path):
    videos = {}
    for live in (True, False):
        with av.open(path := tmp_path / f"{live}.avi", "w") as container:
            stream = container.add_stream("mjpeg", 25, width=320, height=320, pix_fmt="yuvj420p")
            stream.codec_context.bit_rate = 20_000_000
            for seed in range(3):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(simulate(live, seed))))
        videos[live] = path.read_bytes()
    for person in ("train_release/1", "train_release/2", "test_release/1"):
        (folder := tmp_path / "casia" / person).mkdir(parents=True)
        for stem in [*"12345678", "HR_1", "HR_2", "HR_3", "HR_4"]:
            (folder / f"{stem}.avi").write_bytes(videos[stem in ("1", "2", "HR_1")])
    out = tmp_path / "out"
    command(
        "reproduce", "hybrid", tmp_path / "casia", "--out", out, "--quick-steps", 1, "--frames", 1
    )
    found = tables(out)
    assert [row["Subset"] for row in found["Table 14"][::3]] == ["low", "normal", "high"]
    assert [row["Subset"] for row in found["Table 16"][::3]] == ["warped", "cut", "video"]
    assert found["Table 16"][5]["Published"] == [0.949, 0.142, 0.545]
    assert found["Table 8"][3]["Published"] == [2.037, 1.356, 1.696]
    assert all(row["Best on test"] == [0, 0, 0] for row in found["Table 14"] + found["Table 16"])
    assert "Test: 3 live and 9 attack frames" in (out / "report.md").read_text()


def test_reproducing_vote_gives_print_and_video_apart(command, manifest, tmp_path):
    command("reproduce", "vote", manifest, "--out", tmp_path, "--epochs", 1, "--repeats", 2)
    found = tables(tmp_path)
    assert [row["Method"] for row in found["Table 1"]] == ["Gabor", "LBP", "HOG", "IQA", "OVLBP"]
    assert {row["Method"] for n in "123" for row in found[f"Table {n}"]} == set(VOTE)
    voted = found["Table 3"][-1]
    assert voted["Print: each split"] == voted["Video: each split"] == [0, 0]
    assert voted["Print: published"] is None
    written = {"det-print.png", "det-video.png", "report.json", "report.md"}
    assert {path.name for path in tmp_path.glob("[!.]*")} == written
    text = (tmp_path / "report.md").read_text()
    assert "all layers trained for 1 epochs" in text
    assert "<b>" not in text


def test_hybrid_needs_a_test_split(command, manifest, tmp_path):
    unsplit = manifest.with_name("unsplit.csv")
    unsplit.write_text(manifest.read_text().replace(",test,", ",train,"))
    with pytest.raises(DataError, match="no test split"):
        command("reproduce", "hybrid", unsplit, "--out", tmp_path)


def test_a_frame_with_no_face_keeps_its_place_without_a_margin():
    frames = [type("Frame", (), {"points": points}) for points in (1, None, 1)]
    np.testing.assert_array_equal(with_missed(np.array([2.0, -3.0]), frames), [2, np.nan, -3])


def test_each_published_acer_is_the_mean_of_its_rates_but_for_one_misprint():
    triples = [t for table in published.HYBRID.values() for half in table for t in half]
    triples += [t for table in published.CASIA_SUBSETS.values() for s in table.values() for t in s]
    assert [t for t in triples if abs((t[0] + t[1]) / 2 - t[2]) > 0.005] == [(3.344, 2.004, 2.174)]
