import cv2
import numpy as np
import pytest
import timm
import torch
from timm.models._hub import save_for_hf
from typer.testing import CliRunner

from facepad.cli.app import app
from facepad.faces.landmarks import DEBIAN_FILE, read_landmarker


@pytest.fixture(scope="session")
def landmarker():
    if not DEBIAN_FILE.exists():
        pytest.skip("dlib's landmark data is not installed")
    return read_landmarker(DEBIAN_FILE)


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """A folder with a tiny CNN that has random weights."""
    folder = tmp_path_factory.mktemp("backbone")
    torch.manual_seed(0)
    save_for_hf(timm.create_model("test_resnet"), folder, safe_serialization=True)
    return str(folder)


@pytest.fixture(scope="session")
def simulate(portrait, blue_portrait):
    """A new frame of the portrait: grainy if live, and else blurred and blue."""

    def frame(live, seed):
        grain = np.random.default_rng(seed).normal(0, 6, portrait.shape)
        pixels = ((portrait if live else blue_portrait) + grain).clip(0, 255).astype(np.uint8)
        return pixels if live else cv2.GaussianBlur(pixels, (0, 0), 1.2)

    return frame


@pytest.fixture(scope="session")
def manifest(simulate, save_picture, tmp_path_factory):
    """Five people, one of them the test split, each live, on paper and on a screen."""
    folder, rows = tmp_path_factory.mktemp("data"), ["path,label,species,subject,split,box"]
    for person in range(5):
        for species in ("", "", "print", "screen"):
            name, split = f"{len(rows)}.bmp", "test" if person == 4 else "train"
            save_picture(simulate(not species, len(rows)), folder / name)
            label = "attack" if species else "live"
            rows.append(f"{name},{label},{species},<b>{person}|,{split},120 66 212 178")
    (folder / "people.csv").write_text("\n".join(rows))
    return folder / "people.csv"


@pytest.fixture(scope="session")
def command(landmarker, backbone, tmp_path_factory):
    """Run a command in this process, with the tiny backbone and a short schedule."""

    def run(*arguments):
        small = ["--backbone", backbone, "--size", "32", "--augment", "2"]
        words = [*map(str, arguments[:1]), *small, *map(str, arguments[1:])]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.output

    return run
