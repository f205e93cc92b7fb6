import json
import os
from dataclasses import replace

import pytest
from clusters import dask_cluster
from msgspec.structs import replace as replace_part
from painted import BOX, shot
from PIL import Image

import facepad
from facepad.cli.app import app
from facepad.datasets import read_dataset
from facepad.runtime.errors import DataError
from facepad.workflows.cross_test import Trainer, cross_test
from facepad.workflows.scoring import Scoring


class Colour(facepad.Part, frozen=True, tag="cross.colour"):
    def __call__(self, image, face):
        return image.mean((0, 1))


@pytest.fixture
def manifests(tmp_path):
    """Three cameras. Each calls its own four people p0 to p3."""
    for at, name in enumerate("abc"):
        rows = ["path,label,subject,box"]
        for person in range(4):
            for take, (label, medium) in enumerate([("live", None), ("attack", "screen")] * 4):
                file = f"{name}-{person}-{take}.bmp"
                Image.fromarray(shot(4 * at + person, take, medium=medium)).save(tmp_path / file)
                rows.append(f"{file},{label},p{person},{' '.join(map(str, BOX))}")
        (tmp_path / f"{name}.csv").write_text("\n".join(rows))
    return [tmp_path / f"{name}.csv" for name in "abc"]


def counting(calls, fail_at=None):
    def fit(data):
        if len(calls) == fail_at:
            raise KeyboardInterrupt
        calls.append(data)
        return facepad.from_feature(Colour(), data, locator="none")

    return Trainer("colour", fit)


def test_nothing_of_the_left_out_data_trains_or_fixes_the_threshold(manifests, tmp_path):
    calls = []
    runs = cross_test(counting(calls), [*map(read_dataset, manifests)], tmp_path / "work")
    for run, data, name in zip(runs, calls, "abc", strict=True):
        trained, dev = {s.subject for s in data.samples}, set(run.dev.text("claimed_id"))
        assert (run.dataset, run.scores.score.size) == (name, 32)
        assert (len(trained), len(dev), trained & dev) == (6, 2, set())
        assert not any(subject.startswith(name) for subject in trained | dev)
        assert run.dev.attacks["attack"].max() < run.threshold <= run.dev.live.min()
        assert not any("trained or tuned" in note for note in run.notes)


def test_it_resumes_and_redoes_only_what_changed(manifests, tmp_path, monkeypatch):
    datasets, work, calls = [*map(read_dataset, manifests)], tmp_path / "work", []
    with pytest.raises(KeyboardInterrupt):
        cross_test(counting(calls, fail_at=2), datasets, work)
    first = cross_test(counting(calls), datasets, work)
    with monkeypatch.context() as patch:
        patch.delattr(Scoring, "score")
        again = cross_test(counting(calls), datasets, work)
    assert len(calls) == 3
    assert [r.scores.score.tolist() for r in again] == [r.scores.score.tolist() for r in first]
    datasets[0] = replace(datasets[0], samples=datasets[0].samples[8:])
    assert cross_test(counting(calls), datasets, work)[0].scores.score.size == 24
    assert [data.name for data in calls[3:]] == ["a + c", "a + b"]
    cross_test(replace(counting(calls), recipe="other"), datasets, work)
    assert len(calls) == 8


def test_a_copy_under_another_name_is_pointed_out_and_one_data_set_is_too_few(manifests, tmp_path):
    one = read_dataset(manifests[0])
    runs = cross_test(counting([]), [one, replace(one, name="copy")], tmp_path / "work")
    assert any("trained or tuned on 24 of these 32 files" in note for note in runs[0].notes)
    with pytest.raises(DataError, match="two or more"):
        cross_test(counting([]), [one], tmp_path / "work")


def test_the_command(manifests, tmp_path, toy_model, monkeypatch, capsys):
    # On so few faces, chance decides whether simulated recaptures veto the correction.
    monkeypatch.setattr("facepad.methods.adapt.trial.MOST_RECAPTURES", 1)
    replace_part(toy_model, locator=None, gate=None).save(base := tmp_path / "base.facepad")
    arguments = *manifests, "--method", "adapt", "--model", base, "--out", tmp_path / "out"
    app(["cross-test", *map(str, arguments)], standalone_mode=False)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[-1] for line in lines[1:5]] == ["a", "b", "c", "(mean)"]
    results = json.loads((tmp_path / "out/metrics.json").read_text())["results"]
    assert [result["auc"] > 0.9 for result in results] == [True] * 3

    adapted = facepad.load(next(tmp_path.glob("out/turns/without-1-*.facepad")))
    assert len(adapted.card.trained_on) == 7 * 48
    monkeypatch.delattr("facepad.methods.adapt.fit")
    app(["cross-test", *map(str, arguments)], standalone_mode=False)
    assert capsys.readouterr().out.splitlines() == lines


def test_a_cluster_trains_and_scores(manifests, tmp_path, toy_model):
    model = replace_part(toy_model, locator=None, gate=None)

    def fit(data):
        return replace_part(model, card=replace_part(model.card, name=str(os.getpid())))

    datasets, trainer = [*map(read_dataset, manifests[:2])], Trainer("toy", fit)
    with dask_cluster(tmp_path) as (address, workers):
        runs = cross_test(trainer, datasets, tmp_path / "work", scoring=Scoring(scheduler=address))
    makers = {int(facepad.load(file).card.name) for file in tmp_path.glob("work/*.facepad")}
    assert makers & {worker.pid for worker in workers}
    here = cross_test(trainer, datasets, tmp_path / "here")
    assert [r.scores.score.tolist() for r in runs] == [r.scores.score.tolist() for r in here]
