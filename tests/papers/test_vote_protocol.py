from collections import Counter
from pathlib import Path

import pytest

from facepad.datasets import Dataset, Sample, replay
from facepad.methods.vote.protocol import draw, kind_of, random_splits
from facepad.runtime.errors import DataError

REPLAY = [""] * 4 + ["print"] * 4 + ["mobile-video", "highdef-photo"] * 8


def dataset(people, species=REPLAY, suffix="mov", unit="subject"):
    samples = [
        Sample(
            Path(f"{person}-{at}.{suffix}"),
            "attack" if name else "bona_fide",
            name,
            **({unit: str(person)} if unit else {}),
        )
        for person in range(people)
        for at, name in enumerate(species)
    ]
    return Dataset("people", samples)


def test_fifty_people_give_the_papers_counts():
    data = dataset(50)
    quotas = draw(data, seed=0)
    splits = random_splits(data, list(quotas), repeats=3, seed=0)
    tested = set()
    for split in splits:
        counts, people = Counter(), {"train": set(), "dev": set(), "test": set()}
        for sample, quota in quotas.items():
            counts[split[sample] == "test", kind_of(sample)] += quota
            people[split[sample]].add(sample.subject)
        assert [counts[False, kind] for kind in ("live", "print", "video")] == [450, 450, 600]
        assert [counts[True, kind] for kind in ("live", "print", "video")] == [300, 300, 400]
        assert (sum(map(len, people.values())), len(people["test"])) == (50, 20)
        assert people["dev"]
        tested.add(frozenset(people["test"]))
    assert len(tested) == 3


def test_a_picture_is_drawn_once_and_sources_stand_in_for_people():
    data = dataset(5, suffix="jpg", unit="source")
    assert draw(data, 0) == dict.fromkeys(data.samples, 1)
    (split,) = random_splits(data, data.samples, 1, 0)
    assert len({(sample.source, side) for sample, side in split.items()}) == 5


def test_data_that_cannot_be_split_by_person_is_refused():
    with pytest.raises(DataError, match="subject or a source in every row"):
        draw(dataset(5, unit=None), 0)
    with pytest.raises(DataError, match="too few subjects"):
        random_splits(two := dataset(2), two.samples, 3, 0)


def test_replay_attacks_video_column_has_no_photo_on_a_screen(tmp_path):
    (folder := tmp_path / "train/attack/hand").mkdir(parents=True)
    for display in ("print", "mobile", "highdef"):
        for medium in ("photo",) if display == "print" else ("photo", "video"):
            name = f"attack_{display}_client001_session01_highdef_{medium}_adverse.mov"
            (folder / name).touch()
    drawn = draw(replay.read(tmp_path, ""), seed=0)
    for kind in ("print", "video"):
        own = replay.read(tmp_path, kind).samples
        assert [sample for sample in drawn if kind_of(sample) == kind] == list(own) != []
