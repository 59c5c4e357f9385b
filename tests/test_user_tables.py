"""Tables as people save them read the same, or are refused with the cause."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from offshift.errors import InputError
from offshift.readers import table_files
from offshift.readers.user_tables import TableSource, UserTable, read_table

CLEAN = "state,next_state,reward\n0,10,-0.5\n10,2,1250\n"


def read(source: TableSource) -> UserTable:
    return read_table(source, required={"state": ["s"], "next_state": ["sp"], "reward": ["r"]})


def contents(source: TableSource) -> tuple[list[str], list[str], list[float]]:
    table = read(source)
    (states, next_states), labels = table.labels("state", "next_state")
    assert min(states.min(), next_states.min()) >= 0
    return list(labels[states]), list(labels[next_states]), list(table.numbers("reward"))


def saved(folder: Path, content: str | bytes, name: str = "table.csv") -> Path:
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


EXPECTED = (["0", "10"], ["10", "2"], [-0.5, 1250.0])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\n\n  \n,,\n"),
        CLEAN.replace("\n", ",\n"),
        "Logged state, by day\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
        "state;next_state;reward\n0,00;10,00;-0,50\n10,00;2,00;1250,00\n",
        'R,Next State,note,S\n"-0,5",10,"two\nlines",0\n125e1,2,,10\n',
        '"s", "sp", "r"\n"0", "10", "\N{MINUS SIGN}0.5"\n"10", "2", "1250"\n',
        "s,sp,r\n0.0000,1.000000000000000000e+01,-5.0e-01\n10.0000,2.0e+00,1250.0\n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path: Path, text: str) -> None:
    assert contents(saved(tmp_path, text)) == EXPECTED


def test_gzip_parquet_and_dataframes_read_like_csv(tmp_path: Path) -> None:
    frame = pd.DataFrame(
        {"state": [0.0, 10.0], "next_state": pd.Categorical(["10", "2"]), "reward": [-0.5, 1250]}
    )
    frame.to_parquet(tmp_path / "table.parquet")

    assert contents(frame) == EXPECTED
    assert contents(frame.set_index("state")) == EXPECTED
    assert contents(tmp_path / "table.parquet") == EXPECTED
    assert contents(saved(tmp_path, gzip.compress(CLEAN.encode()), "table.csv.gz")) == EXPECTED


def test_labels_stay_the_labels_they_are(tmp_path: Path) -> None:
    labels = ["NA", "007", "7", "=1+1", "<b>", "1e3", "nan", "1,0", "9007199254740993", "None"]
    text = "s\tsp\tr\n" + "".join(f"{label}\t1,2\t0\n" for label in labels)

    assert contents(saved(tmp_path, text))[0] == labels


def test_labels_are_ordered_by_size_and_gaps_are_marked() -> None:
    table = read(pd.DataFrame({"s": [10, "b", 9, "a"], "sp": [None, -1, 9, 9], "r": 0}))

    (_, next_states), labels = table.labels("state", "next_state")

    assert list(labels) == ["-1", "9", "10", "a", "b"]
    assert list(next_states) == [-1, 0, 1, 1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("s,sp,r\n", "no rows"),
        ("0.0,1.0,0.0\n1.0,2.0,0.0\n", "header is missing"),
        ("s,r\n0,1\n", "no column is named 'next_state' or 'sp'"),
        ("state,State,sp,r\n0,1,1,1\n", "could both be 'state'"),
        ("Title\ns,sp,r\n\n \n0,1,1\n0,1,NaN\n", "row 6, column 'r': 'NaN' is not a finite"),
        ("s,sp,r\n0,1,\n", "row 2, column 'r': an empty"),
        ("s,sp,r\n0,1,１\n", "not a finite"),
        ("s,sp,r\n0,1,1e999\n", "not a finite"),
        ("s,sp,r\n0,1,1\n0,1", "row 3: 2 cells.*cut off"),
        ("s,sp,r\n0,1,0,5\n", "row 2: 4 cells"),
        ('s,sp,r,note\n0,1,1,"oops\n0,1,1,x\n', "row 2: a quote"),
        ("s;sp;r\n0;1;1,250\n", "thousands"),
        ("s;sp;r\n0;1;1.250\n", "thousands"),
        ("s;sp;r\n0;1;1.5\n0;1;2,5\n", "one decimal mark"),
        ("s;sp;r\n1;1.000;1\n1.001;1;1\n", "one label or two"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("s,sp,r\né,1,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(
    tmp_path: Path, content: str | bytes, message: str
) -> None:
    with pytest.raises(InputError, match=rf"table\.csv.*{message}"):
        contents(saved(tmp_path, content))


@pytest.mark.parametrize("name", ["table.csv.gz", "table.parquet"])
def test_a_cut_off_binary_file_is_refused(tmp_path: Path, name: str) -> None:
    frame = pd.DataFrame({"s": np.arange(1000), "sp": 1, "r": 0})
    path = tmp_path / name
    frame.to_parquet(path) if name.endswith("parquet") else frame.to_csv(path)
    path.write_bytes(path.read_bytes()[:-200])

    with pytest.raises(InputError, match="cut off"):
        read(path)


def test_flags_and_integers_take_their_usual_spellings() -> None:
    frame = pd.DataFrame({"a": ["TRUE", "0.0", "yes"], "b": [1.0, 2.0, 2.5], "c": [True] * 3})
    table = read_table(frame, required={"a": [], "b": []}, optional={"c": [], "d": []})

    assert list(table.flags("a")) == [True, False, True]
    assert table.flags("c").all()
    assert "d" not in table
    with pytest.raises(InputError, match=r"row 2, column 'b'.*neither true nor false"):
        table.flags("b")
    with pytest.raises(InputError, match=r"row 3, column 'b'.*whole number"):
        table.integers("b")


def test_too_many_rows_are_refused(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(table_files, "MAX_ROWS", 1)

    with pytest.raises(InputError, match="limit of 1 rows"):
        read(saved(tmp_path, CLEAN))
