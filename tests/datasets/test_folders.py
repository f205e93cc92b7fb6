import pytest

from facepad.datasets import read_dataset
from facepad.runtime.errors import DataError


def test_levels_are_species_subject_and_clip(tree):
    root = tree("bona_fide/ann/1/a.jpg", "bona_fide/bo/b.mp4", "attack/print/ann/1/a.jpg")
    found = {(s.label, s.species, s.subject, s.clip, s.split) for s in read_dataset(root).samples}
    assert found == {
        ("bona_fide", "", "ann", "bona_fide/ann/1", ""),
        ("bona_fide", "", "bo", "bona_fide/bo/b.mp4", ""),
        ("attack", "print", "ann", "attack/print/ann/1", ""),
    }


@pytest.mark.parametrize(
    ("live", "attack"), [("Real", "FAKE"), ("live", "Spoof"), ("GENUINE", "attacks")]
)
def test_other_class_names(tree, live, attack):
    root = tree(f"Training/{live}/a.JPG", f"Training/{attack}/a.png", f"val/{live}/b.jpg")
    tree(f"val/{attack}/b.jpg")
    dataset = read_dataset(root)
    assert [len(dataset.split(name)) for name in ("train", "dev", "test")] == [2, 2, 0]
    assert {s.species for s in dataset.samples if s.label == "attack"} == {"attack"}


def test_stray_files_are_passed_over(tree):
    root = tree("real/a.jpg", "fake/b.jpg", "real/.DS_Store", "real/._a.jpg", "fake/Thumbs.db")
    tree("__MACOSX/real/._a.jpg", "docs/notes.txt", "out/det.png", "out/metrics.json", "logo.png")
    dataset = read_dataset(root)
    assert sorted(map(dataset.key, dataset.samples)) == ["fake/b.jpg", "real/a.jpg"]
    assert dataset.notes == ["Left out, since they are in no class folder: logo.png."]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([], "no layout"),
        (["cats/a.jpg"], "it holds cats"),
        (["real/a.jpg"], "no attack files"),
        (["real/a.jpg", "fake/notes.txt"], "fake holds no pictures"),
        (["real/a.jpg", "fake/a.jpg", "maybe/a.jpg"], "unknown label 'maybe'"),
        (["train/real/a.jpg", "train/fake/a.jpg", "test/fake/a.jpg"], "test split .* no bona_fide"),
        (["train/real/a.jpg", "fake/a.jpg"], "beside the split folders"),
    ],
)
def test_faults_are_named(tree, names, message):
    with pytest.raises(DataError, match=message):
        read_dataset(tree(*names))


def test_bad_arguments_are_named(tree):
    root = tree("real/a.jpg", "fake/a.jpg")
    with pytest.raises(DataError, match="absent: No such file"):
        read_dataset(root / "absent")
    with pytest.raises(DataError, match="unknown layout 'x'"):
        read_dataset(root, "x")
    with pytest.raises(DataError, match="no protocol 'low'"):
        read_dataset(root, protocol="low")


def test_duplicates_and_shared_subjects_are_reported(tree):
    root = tree(
        "train/real/Ann/a.jpg", "train/fake/b.jpg", "test/real/ann/c.jpg", "test/fake/d.jpg"
    )
    (root / "test/fake/d.jpg").write_text("train/real/Ann/a.jpg")
    pair = "(1): test/fake/d.jpg = train/real/Ann/a.jpg."
    assert read_dataset(root).notes == [
        "Subjects in both the train and the test split (1): ann.",
        f"Duplicate files {pair}",
        f"Duplicates in more than one split {pair}",
        f"Duplicates that carry both labels {pair}",
    ]
