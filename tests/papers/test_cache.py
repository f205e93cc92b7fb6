import os
from dataclasses import replace

import numpy as np
import pytest
from clusters import dask_cluster
from msgspec.structs import replace as changed

from facepad.datasets import Sample
from facepad.faces.aligned import AlignedCrop, View
from facepad.features.lbp import Ovlbp
from facepad.methods.papers import frames
from facepad.methods.papers.cache import Work


@pytest.fixture
def describe(landmarker, simulate, save_picture, tmp_path):
    save_picture(simulate(True, 0), tmp_path / "a.bmp")
    usual = AlignedCrop(landmarker, "eyes", 60), Ovlbp()

    def features(
        box=(120, 66, 212, 178), view=None, crop=None, size=60, light=None, cache="cache", on=None
    ):
        work = Work(tmp_path / cache, threads=1, scheduler=on)
        sample = Sample(tmp_path / "a.bmp", "bona_fide", box_xyxy=box)
        (frame,) = frames.Finder(None, landmarker).frames([sample], [None], work)
        parts = changed(usual[0], **crop or {}), changed(usual[1], size=size)
        return frames.extract([replace(frame, view=view or View(), light=light)], *parts, work, "")

    return features


def test_a_second_run_decodes_nothing(describe, monkeypatch):
    first = describe()
    monkeypatch.setattr(frames, "read_picture", None)
    np.testing.assert_array_equal(describe(), first)


@pytest.mark.parametrize(
    "change",
    [
        {"box": (150, 90, 230, 200)},
        {"view": View(flip=True)},
        {"crop": {"scale": 2}},
        {"size": 35},
        {"light": 0},
    ],
)
def test_a_changed_setting_reads_no_stale_features(describe, change):
    assert not np.array_equal(describe(), describe(**change))


def test_a_changed_picture_of_the_same_size_and_date_reads_none_either(
    describe, simulate, save_picture, tmp_path
):
    before, status = describe(), (tmp_path / "a.bmp").stat()
    save_picture(simulate(False, 1), tmp_path / "a.bmp")
    os.utime(tmp_path / "a.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    after = describe()
    assert not np.array_equal(after, before)
    np.testing.assert_array_equal(after, describe(cache="fresh"))


@pytest.mark.parametrize("kept", [0, 50, 200])
def test_a_truncated_cache_file_is_made_again(describe, tmp_path, kept):
    first = describe()
    for path in (tmp_path / "cache").rglob("*.npy"):
        os.truncate(path, kept)
    np.testing.assert_array_equal(describe(), first)


def test_a_cluster_extracts_the_local_features(describe, tmp_path):
    with dask_cluster(tmp_path) as (address, _):
        assert np.array_equal(describe(cache="remote", on=address), describe())
