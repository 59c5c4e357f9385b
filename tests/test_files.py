import resource

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from offshift import files
from offshift.errors import InputError
from offshift.files import atomic, load_arrays, load_rows, save_arrays, save_rows
from offshift.parquet import read_parquet, read_sample, write_parquet

COLUMNS = {
    "cell": np.arange(1000).astype(np.uint8),
    "value": np.where(np.arange(1000) % 3, np.arange(1000), np.nan).astype(np.float32),
    "flag": np.arange(1000) % 7 == 0,
}
FORMATS = {
    "parquet": (lambda path: write_parquet(path, [COLUMNS], settings={}), read_parquet),
    "npz": (lambda path: save_arrays(path, COLUMNS, settings={}), load_arrays),
    "json": (lambda path: save_rows(path, [COLUMNS], settings={}), load_rows),
}


def test_parquet_keeps_types_and_nulls_for_us_and_for_pandas(tmp_path):
    write_parquet(tmp_path / "a", [COLUMNS, COLUMNS], settings={"seed": 3})

    twice = {name: np.tile(column, 2) for name, column in COLUMNS.items()}
    pd.testing.assert_frame_equal(pd.DataFrame(read_parquet(tmp_path / "a")), pd.DataFrame(twice))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "a"), pd.DataFrame(twice))
    assert pq.read_table(tmp_path / "a")["value"].null_count == 2 * 334
    assert b'"seed": 3' in pq.read_schema(tmp_path / "a").metadata[b"offshift"]


def test_a_sample_has_distinct_rows_from_every_block(tmp_path):
    blocks = [{"row": part} for part in np.split(np.arange(1000), [100, 700])]
    write_parquet(tmp_path / "a", blocks, settings={})

    rows = read_sample(tmp_path / "a", ["row"], 50, np.random.default_rng(0))["row"]

    assert np.histogram(np.unique(rows), [0, 100, 700, 1000])[0].tolist() == [5, 30, 15]


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("damage", ["empty", "cut", "overwritten"])
def test_a_damaged_file_is_named(tmp_path, kind, damage):
    (write, read), path = FORMATS[kind], tmp_path / "stored"
    write(path)
    whole = path.read_bytes()
    half = len(whole) // 2
    damaged = {
        "empty": b"",
        "cut": whole[:half],
        "overwritten": whole[:half] + b"\1" * 8 + whole[half + 8 :],
    }
    path.write_bytes(damaged[damage])

    with pytest.raises(InputError, match="stored: damaged"):
        read(path)


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_from_a_later_release_is_refused(tmp_path, monkeypatch, kind):
    write, read = FORMATS[kind]
    with monkeypatch.context() as later:
        later.setattr(files, "FORMAT_VERSION", files.FORMAT_VERSION + 1)
        write(tmp_path / "stored")

    with pytest.raises(InputError, match="later offshift"):
        read(tmp_path / "stored")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_full_disk_is_named_and_the_old_file_stays(tmp_path, kind):
    (tmp_path / "stored").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    with pytest.raises(InputError, match=r"stored: cannot be written.*too large"):
        try:
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
            FORMATS[kind][0](tmp_path / "stored")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"stored": "old"}


def test_an_earlier_writer_can_neither_mix_with_a_later_one_nor_replace_its_file(tmp_path):
    with (
        pytest.raises(InputError, match="cannot be written"),
        atomic(tmp_path / "a[1]") as partial,
        partial.open("w") as earlier,
    ):
        files.write_text(tmp_path / "a[1]", "new")
        earlier.write("old and longer")

    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a[1]": "new"}


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "stored") as partial:
        partial.write_text("half")
        raise ZeroDivisionError

    assert list(tmp_path.iterdir()) == []
