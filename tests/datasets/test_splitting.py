from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facepad.datasets import Dataset, Sample, with_dev_split
from facepad.runtime.errors import DataError


def data(count, **fields):
    samples = [
        Sample(Path(f"{label}/{i}.jpg"), label, **{k: f(i) for k, f in fields.items()})
        for label in ("bona_fide", "attack")
        for i in range(count)
    ]
    return Dataset("door", samples)


@settings(derandomize=True, max_examples=20, deadline=None, database=None)
@given(st.sampled_from(["subject", "source", "clip"]), st.integers(2, 12), st.integers(0, 99))
def test_no_group_lies_on_both_sides(unit, groups, seed):
    dataset = with_dev_split(data(24, **{unit: lambda i: str(i % groups)}), seed)
    train, dev = dataset.split("train"), dataset.split("dev")
    assert not {getattr(s, unit) for s in train} & {getattr(s, unit) for s in dev}
    assert len(train) + len(dev) == 48
    assert 8 <= len(dev) <= 24
    assert f"by {unit}" in dataset.notes[-1]


def test_the_seed_decides():
    dataset = data(40, subject=str)
    assert with_dev_split(dataset, 1) == with_dev_split(dataset, 1) != with_dev_split(dataset, 2)


def test_one_person_is_split_by_clip():
    dataset = with_dev_split(data(8, subject=lambda i: "ann", clip=lambda i: str(i // 2)))
    assert "by clip" in dataset.notes[-1]


def test_loose_pictures_are_cut_once_with_a_warning():
    dataset = with_dev_split(data(12))
    assert [s.path.stem for s in dataset.split("dev")] == ["9", "10", "11"] * 2
    assert "optimistic" in dataset.notes[-1]


def test_people_stay_whole_when_only_the_attacks_are_loose():
    live = data(8, subject=lambda i: str(i // 2)).samples[:8]
    attacks = [Sample(Path(f"{k}/{i}.jpg"), "attack", k) for k in ("print", "tv") for i in range(4)]
    dev = with_dev_split(Dataset("door", live + attacks)).split("dev")
    assert [s.path.as_posix() for s in dev[2:]] == ["print/3.jpg", "tv/3.jpg"]
    assert dev[0].subject == dev[1].subject


def test_folders_stand_in_for_clips():
    labels = "bona_fide", "attack"
    samples = [Sample(Path(f"{c}{i // 3}/{i}.jpg"), c) for c in labels for i in range(12)]
    dataset = with_dev_split(Dataset("door", samples))
    assert len({s.path.parent for s in dataset.split("dev")}) == 2
    assert dataset.notes[-1].endswith("6 of 24 files were set aside as one, by folder.")


def test_a_single_clip_is_never_cut():
    with pytest.raises(DataError, match="at least two subjects, sources or clips"):
        with_dev_split(data(12, clip=lambda i: "one"))


def test_the_test_split_is_never_touched():
    dataset = data(12, subject=str, split=lambda i: "test" if i < 4 else "train")
    once = with_dev_split(dataset)
    assert once.split("test") == dataset.split("test")
    assert with_dev_split(once) is once
    with pytest.raises(DataError, match="only a test split"):
        with_dev_split(data(4, split=lambda i: "test"))
