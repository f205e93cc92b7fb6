import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from facepad.datasets import Sample, read_dataset, table
from facepad.runtime.errors import DataError

CLEAN = (
    "path,label,species,subject,split,box,light\n"
    "p/é 1.jpg,bona_fide,,007,test,1 2 30 40,dim\n"
    "p/b.jpg,attack,print,008,test,,sun\n"
)


@pytest.fixture
def read(tree):
    path = tree("p/é 1.jpg", "p/b.jpg") / "list.csv"

    def read(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dataset(path).samples

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Door camera, March\n\n" + CLEAN + ",,,,,,\n\n",
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("path,label", '"Path", LABEL').replace("bona_fide", "Bona Fide"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é 1", "é\xa01"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("1 2 30 40", '"[1.2, 2, 30, 40]"'),
        CLEAN.replace("dim\n", "dim\n" + CLEAN.splitlines(True)[0]),
        CLEAN.replace("box", "x1,y1,x2,y2")
        .replace("1 2 30 40", "1,2,30,40")
        .replace(",sun", ",,,,sun"),
    ],
)
def test_spreadsheet_forms_read_alike(read, tmp_path, content):
    live = tmp_path / "p/é 1.jpg", "bona_fide", "", "007", "", "test", "", (1, 2, 30, 40)
    attack = tmp_path / "p/b.jpg", "attack", "print", "008", "", "test", "", None
    assert read(content) == [Sample(*live, {"light": "dim"}), Sample(*attack, {"light": "sun"})]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no column named label or path"),
        ("path,kind\n", "no column named label;"),
        ("path,label\n", "no rows"),
        ("path,label,Label\n", "two columns for label"),
        (CLEAN.replace("attack", "1"), "line 3: unknown label '1'"),
        (CLEAN.replace("attack", ""), "line 3: the label is empty"),
        (CLEAN.replace("b.jpg", "c.jpg"), "line 3: missing file 'p/c.jpg'"),
        (CLEAN.replace("008,test", "008,"), "line 3: the split is empty"),
        (CLEAN.replace("1 2 30 40", "30 2 1 40"), "line 2: the box"),
        (CLEAN.replace("1 2 30 40", "0.1 0.1 0.9 0.9"), "in pixels"),
        (CLEAN.replace("dim", "dim,warm"), "line 2: 8 cells"),
        (CLEAN.replace("dim", '"dim'), "quotation marks after line 1"),
        (CLEAN.encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_faults_are_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_size_limit(read, monkeypatch):
    monkeypatch.setattr(table, "MAX_TABLE_BYTES", 10)
    with pytest.raises(DataError, match="larger than the limit"):
        read(CLEAN)


@settings(
    derandomize=True,
    max_examples=300,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    at=st.integers(0, len(CLEAN)),
    cut=st.integers(0, 12),
    junk=st.binary(max_size=6) | st.text('",;\n\r\0\\/.-9e ').map(str.encode),
)
def test_damage_gives_a_data_error_or_real_files(read, at, cut, junk):
    data = CLEAN.encode()
    with contextlib.suppress(DataError):
        assert all(sample.path.is_file() for sample in read(data[:at] + junk + data[at + cut :]))
