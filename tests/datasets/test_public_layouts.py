"""Generated trees with each data set's official names and, where it has few files, counts."""

import json
from collections import Counter
from itertools import product

import pytest

from facepad.datasets import read_dataset
from facepad.runtime.errors import DataError

LIGHTS = ("controlled", "adverse")


def counts(dataset):
    found = Counter((sample.split, sample.label) for sample in dataset.samples)
    splits = [split for split in ("train", "dev", "test") if dataset.split(split)]
    return [(found[split, "bona_fide"], found[split, "attack"]) for split in splits]


def by_key(dataset):
    return {dataset.key(sample): sample for sample in dataset.samples}


@pytest.mark.parametrize(
    ("top", "variant", "line"),
    [
        ("raw", "Raw", "\\{}\\{}.jpg"),
        ("raw", "Raw", "/kaggle/input/nuaaaa/raw/ClientRaw/{}/{}.jpg"),
        ("Detectedface", "Face", "{}\\{}.jpg 1.5 2.5 3.5 4.5 5.5 6.5"),
        ("NormalizedFace", "Normalized", "{}\\{}.bmp"),
    ],
)
def test_nuaa(tree, top, variant, line):
    suffix = "bmp" if "bmp" in line else "jpg"
    for kind, (split, session) in product(["Client", "Imposter"], [("train", 1), ("test", 3)]):
        stem = f"0001_00_05_0{session}_7"
        root = tree(f"{top}/{kind}{variant}/0001/{stem}.{suffix}")
        listing = root / top / f"{kind.lower()}_{split}_{variant}.txt"
        listing.write_bytes(line.format("0001", stem).encode() + b"\r\n")
    dataset = read_dataset(root)
    assert counts(dataset) == counts(read_dataset(root / top)) == [(1, 1), (1, 1)]
    sample = by_key(dataset)[f"Imposter{variant}/0001/{stem}.{suffix}"]
    assert (sample.species, sample.columns) == ("print", {"glasses": "yes", "session": "03"})
    assert "the official one has 3,362 and 5,761" in dataset.notes[1]
    assert "Subjects in both the train and the test split (1): 0001." in dataset.notes
    sample.path.unlink()
    with pytest.raises(DataError, match=f"missing file .*{stem}"):
        read_dataset(root)


def test_casia(tree):
    stems = [*"12345678", "HR_1", "HR_2", "HR_3", "HR_4"]
    people = [f"train_release/{n + 1}" for n in range(20)]
    people += [f"test_release/{n + 1}" for n in range(30)]
    root = tree(*(f"{person}/{stem}.avi" for person, stem in product(people, stems)))
    dataset = read_dataset(root)
    assert (counts(dataset), dataset.notes) == ([(60, 180), (90, 270)], [])
    samples = by_key(dataset)
    assert samples["test_release/1/2.avi"].label == "bona_fide"
    assert samples["test_release/1/HR_2.avi"].species == "warped"
    assert samples["test_release/1/HR_2.avi"].subject == "21"
    for protocol, expected in {
        "low": "2 4 6 8",
        "normal": "1 3 5 7",
        "high": "HR_1 HR_2 HR_3 HR_4",
        "warped": "1 2 HR_1 3 4 HR_2",
        "cut": "1 2 HR_1 5 6 HR_3",
        "video": "1 2 HR_1 7 8 HR_4",
    }.items():
        chosen = read_dataset(root, protocol=protocol)
        assert ({s.path.stem for s in chosen.samples}, chosen.notes) == (set(expected.split()), [])


def idiap(tree, attacks):
    clients = {
        "train": "1 2 4 6 7 8 12 16 18 25 27 103 105 108 110",
        "devel": "3 5 10 15 17 22 29 30 101 111 113 114 116 118 119",
        "test": "9 11 13 14 19 20 21 23 24 26 28 31 102 104 106 107 109 112 115 117",
    }
    for split, numbers in clients.items():
        for number, light in product(numbers.split(), LIGHTS):
            client = f"client{number:0>3}_session01"
            tree(*(f"{split}/real/{client}_webcam_authenticate_{light}_{n}.mov" for n in "12"))
            root = tree(f"enroll/{split}/{client}_webcam_enroll_{light}.mov")
            for support, (display, kind) in product(["fixed", "hand"], attacks):
                tree(f"{split}/attack/{support}/attack_{display}_{client}_{kind}_{light}.mov")
    return root


def test_replay_attack(tree):
    screens = [(d, f"{d}_{m}") for d, m in product(["mobile", "highdef"], ["photo", "video"])]
    root = idiap(tree, [("print", "highdef_photo"), *screens])
    dataset = read_dataset(root)
    assert (dataset.name, dataset.notes) == ("replay-attack", [])
    assert counts(dataset) == [(60, 300), (60, 300), (80, 400)]
    assert len({sample.clip for sample in dataset.samples}) == 1200
    for protocol, total in {
        "print": 200,
        "mobile": 400,
        "highdef": 400,
        "photo": 600,
        "video": 400,
    }.items():
        assert len(read_dataset(root, protocol=protocol).samples) == 200 + total
    assert len(read_dataset(root, "print-attack").samples) == 400


def test_print_attack(tree):
    dataset = read_dataset(idiap(tree, [("print", "highdef_photo")]))
    assert (dataset.name, dataset.notes) == ("print-attack", [])
    assert counts(dataset) == [(60, 60), (60, 60), (80, 80)]
    with pytest.raises(DataError, match=r"odd\.mov is not named as"):
        read_dataset(tree("test/real/odd.mov"))


def test_msu(tree):
    clients = [1, 2, 3, 5, 6, 7, 8, 9, 11, 12, 13, 14, 21, 22, 23, 24, 26, 28, 29, 30]
    clients += [32, 33, 34, 35, 36, 37, 39, 42, 48, 49, 50, 51, 53, 54, 55]
    for number, (camera, suffix) in product(clients, [("laptop", "mov"), ("android", "mp4")]):
        name = f"client{number:03}_{camera}_SD"
        root = tree(*(f"scene01/real/real_{name}_scene01.{end}" for end in (suffix, "face")))
        for attack in ("ipad_video", "iphone_video", "printed_photo"):
            tree(f"scene01/attack/attack_{name}_{attack}_scene01.{suffix}")
    dataset = read_dataset(root)
    assert counts(dataset) == [(30, 90), (40, 120)]
    sample = by_key(dataset)["scene01/attack/attack_client001_android_SD_ipad_video_scene01.mp4"]
    assert (sample.split, sample.source, sample.species) == ("test", "android", "ipad_video")


def test_oulu(tree):
    for split, users in {
        "Train": range(1, 21),
        "Dev": range(21, 36),
        "Test": range(36, 56),
    }.items():
        test = split == "Test"
        videos = {
            f"{phone}_{session}_{user:02}_{kind}": (
                (session == "3") == test,
                kind in ("135" if test else "124"),
                (phone == "2") == test,
            )
            for phone, session, user, kind in product("123456", "123", users, "12345")
        }
        folder = "Dev_files/Dev_files" if split == "Dev" else f"{split}_files"
        root = tree(*(f"{folder}/{stem}.avi" for stem in videos))
        for number, limits in {1: [0], 2: [1], 3: [2], 4: [0, 1, 2]}.items():
            name = f"Protocols/Protocol_{number}/{split}{'_2' if number > 2 else ''}.txt"
            kept = [stem for stem, passes in videos.items() if all(passes[i] for i in limits)]
            lines = [f"{'+1' if s[-1] == '1' else -1 - (s[-1] > '3')},{s}\n" for s in kept]
            (tree(name) / name).write_text("".join(lines))
    for protocol, expected in {
        None: [(360, 1440), (270, 1080), (360, 1440)],
        "1": [(240, 960), (180, 720), (120, 480)],
        "2": [(360, 720), (270, 540), (360, 720)],
        "3-2": [(300, 1200), (225, 900), (60, 240)],
        "4-2": [(200, 400), (150, 300), (20, 40)],
    }.items():
        dataset = read_dataset(root, protocol=protocol)
        assert (counts(dataset), dataset.notes) == (expected, [])
    assert by_key(dataset)["Test_files/2_3_36_5.avi"].species == "replay"
    with pytest.raises(DataError, match=r"Train_1\.txt"):
        read_dataset(root, protocol="4-1")


def test_celeba_spoof(tree):
    for split, person in (("train", 1), ("test", 2)):
        labels = {f"Data/{split}/{person}/live/000001.jpg": [1] * 40 + [0, 0, 0, 0]}
        labels[f"Data/{split}/{person}/spoof/000002.png"] = [0] * 40 + [9, 4, 2, 1]
        name = f"metas/intra_test/{split}_label.json"
        root = tree(*labels, name)
        (root / name).write_text(json.dumps(labels))
    dataset = read_dataset(root)
    assert counts(dataset) == [(1, 1), (1, 1)]
    sample = dataset.samples[-1]
    assert (sample.species, sample.subject, sample.columns["light"]) == ("phone", "2", "dark")
    (root / name).write_text('{"a.jpg": [1]}')
    with pytest.raises(DataError, match=r"test_label\.json"):
        read_dataset(root)


def test_lcc_with_a_flat_evaluation_folder(tree):
    sizes = {"training": (1223, 7076), "development": (405, 2543), "evaluation": (314, 7266)}
    for split, both in sizes.items():
        for kind, size in zip(["real", "spoof"], both, strict=True):
            start = kind if split == "evaluation" else f"{kind}/FT720P_G780_id{len(split)}_s0"
            root = tree(*(f"LCC_FASD/LCC_FASD_{split}/{start}_{n}.png" for n in range(size)))
    dataset = read_dataset(root)
    assert counts(dataset) == list(sizes.values())
    first, last = dataset.samples[0], dataset.samples[-1]
    assert (first.subject, first.clip, last.subject) == ("8", "bona_fide/FT720P_G780_id8_s0", "")
