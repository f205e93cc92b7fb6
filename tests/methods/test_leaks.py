"""Nothing in the test split reaches training or a choice of settings."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from facepad.datasets import read_dataset
from facepad.methods import NAMES, all_methods, hybrid
from facepad.methods.settings import options_of


@pytest.fixture(scope="module")
def data(painted):
    """Everyone's last take is the test split. Each method cuts its dev split from the rest."""
    whole = read_dataset(painted)
    samples = [replace(s, split="test" if "-5" in s.path.stem else "train") for s in whole.samples]
    return replace(whole, samples=samples)


def scrambled(data, folder):
    """Each test picture gets shuffled pixels, and a random label."""
    rng, samples = np.random.default_rng(0), []
    for sample in data.samples:
        if sample.split == "test":
            pixels = rng.permuted(np.asarray(Image.open(sample.path)), axis=0)[..., ::-1]
            Image.fromarray(pixels).save(path := folder / sample.path.name)
            other = data.samples[rng.integers(len(data.samples))]
            sample = replace(sample, path=path, label=other.label, species=other.species)
        samples.append(sample)
    assert [s.label for s in samples] != [s.label for s in data.samples]
    return replace(data, samples=samples)


def settings_for(method, small, **more):
    given = {key: value for key, value in small.items() if key in options_of(method.Settings)}
    return method.Settings(**given | more)


@pytest.mark.parametrize(
    ("name", "more"), [*((name, {}) for name in NAMES), ("vote", {"faithful": True})]
)
def test_a_scrambled_test_split_gives_the_same_model_file(name, more, data, small, tmp_path):
    method, files = all_methods()[name], []
    for one in (data, scrambled(data, tmp_path)):
        model = method.fit(one, settings_for(method, small, **more))
        assert model.card.method == name  # Or adapting kept the base, which shows nothing.
        model.save(path := tmp_path / f"{len(files)}.facepad")
        files.append(path.read_bytes())
    assert files[0] == files[1]


def test_a_scrambled_test_split_changes_no_choice_or_network_of_reproduce(data, small, tmp_path):
    summaries, networks = [], []
    for one in (data, scrambled(data, tmp_path)):
        settings = settings_for(hybrid, small, fusion="score", checkpoints=tmp_path / "cache")
        summaries += hybrid.reproduce(one, settings).tables[0].rows
        networks.append(set((tmp_path / "cache").rglob("network.pt")))
    for column in ("Its settings", "Its validation ACER", "Its validation loss"):
        assert summaries[0][column] == summaries[1][column]
    assert summaries[0]["Chosen on validation"] != summaries[1]["Chosen on validation"]
    assert networks[0] == networks[1] != set()
