"""Fetch the wanted columns of a table in a file, a folder or a DataFrame, uninterpreted."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.readers.array_cells import arrow_column
from offshift.readers.table_formats import json_lines, parquet_parts, sheets

MAX_ROWS = 50_000_000
SEPARATORS = ",;\t|"
HEADER_SEARCH_LINES = 30
BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class Cells:
    """The columns found, under the caller's names for them."""

    columns: dict[str, pa.ChunkedArray]
    headers: dict[str, str]
    """How the file spells each column's name."""
    whole_header: Sequence[str]
    rows: NDArray[np.int64]
    """Each row's number as a spreadsheet shows it; for Parquet and DataFrames, from 1."""
    separator: str = ""


@dataclass(frozen=True)
class WantedColumns:
    """Columns to look for, each with the spellings that it may go by."""

    spellings: Mapping[str, Sequence[str]]
    required: Sequence[str]
    advice: str = ""
    family: str = "(?!)"
    """Columns whose plain names match this are taken too, under those names."""

    def with_optional(self, spellings: Mapping[str, Sequence[str]]) -> "WantedColumns":
        """Look for more columns, which may be absent."""
        return replace(self, spellings={**self.spellings, **spellings})

    def count_in(self, header: Iterable[str]) -> int:
        """Count the wanted columns that a line names."""
        present = set(map(plain_name, header))
        return sum(
            not present.isdisjoint(map(plain_name, names)) for names in self.spellings.values()
        )

    def locate(self, header: Sequence[str], source: str) -> dict[str, int]:
        """Give each wanted column's position; a column's first spelling beats the others."""
        present = [plain_name(name) for name in header]
        positions = {}
        for column, names in self.spellings.items():
            accepted = [plain_name(name) for name in names]
            if accepted[0] in present:
                accepted = accepted[:1]
            matches = [place for place, name in enumerate(present) if name in accepted]
            if len(matches) > 1:
                raise InputError(
                    f"{source}: columns {header[matches[0]]!r} and {header[matches[1]]!r} "
                    f"could both be {column!r}. Rename or remove one."
                )
            if matches:
                positions[column] = matches[0]
        missing = [column for column in self.required if column not in positions]
        if missing:
            raise InputError(f"{source}: {self.explain_missing(missing[0], header)}")
        family = {name: at for at, name in enumerate(present) if re.fullmatch(self.family, name)}
        return family | positions

    def explain_missing(self, column: str, header: Sequence[str]) -> str:
        shown = ", ".join(repr(name[:30]) for name in header[:15])
        if not self.count_in(header) and any(re.match(r"\s*[-+.]?\d", name) for name in header):
            examples = self.required if len(self.required) > 1 else list(self.spellings)[:3]
            example = ",".join(self.spellings[name][0] for name in examples)
            return (
                f"the header is missing: the first row holds data ({shown}). "
                f"Add a first row that names the columns, such as {example}"
            )
        names = " or ".join(map(repr, self.spellings[column][:4]))
        return f"no column is named {names}. The header has {shown}. {self.advice}".rstrip()


def plain_name(name: str) -> str:
    """Reduce a column name so that ``Next State``, ``next_state`` and ``nextState`` agree."""
    return re.sub(r"[\s_.#-]+", "", unicodedata.normalize("NFKC", name)).casefold()


def fetch_from_frame(frame: pd.DataFrame, wanted: WantedColumns, source: str) -> Cells:
    """Take the wanted columns of a DataFrame, its named index levels included."""
    check_size(len(frame), source)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    if levels:
        frame = frame.reset_index(level=levels)
    header = [str(name) for name in frame.columns]
    positions = wanted.locate(header, source)
    columns = {column: arrow_column(frame.iloc[:, place]) for column, place in positions.items()}
    headers = {column: header[place] for column, place in positions.items()}
    return Cells(columns, headers, header, np.arange(1, len(frame) + 1))


def fetch_from_file(path: Path, wanted: WantedColumns) -> Cells:
    """Read the wanted columns of Parquet, xlsx, or UTF-8 text that may be compressed."""
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in {".xls", ".ods", ".zip"}:
        raise InputError(f"{path}: this kind of file is not read. Save it as CSV or Parquet.")
    try:
        if path.is_dir() or suffix in {".parquet", ".pq"}:
            return _fetch_parquet(path, wanted)
        if suffix in {".xlsx", ".xlsm"}:
            return _fetch_workbook(path, wanted)
        if suffix in {".jsonl", ".ndjson", ".json"}:
            frame = json_lines(path, MAX_ROWS)
            return replace(fetch_from_frame(frame, wanted, str(path)), rows=frame.index.to_numpy())
        return _fetch_text(path, wanted)
    except UnicodeDecodeError:
        raise InputError(f"{path}: the file is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    except (OSError, csv.Error, pa.ArrowException) as error:
        raise InputError(
            f"{path}: the file cannot be read; it may be cut off, damaged or not UTF-8 "
            f"({str(error)[:200]!r}). Save it again."
        ) from None


def check_size(rows: int, source: str) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{source}: over the limit of {MAX_ROWS:,} rows. Use a part of it.")


def _fetch_parquet(path: Path, wanted: WantedColumns) -> Cells:
    from pyarrow.dataset import dataset

    files = parquet_parts(path) if path.is_dir() else [str(path)]
    if not files:
        raise InputError(f"{path}: a folder with no Parquet file or Minari dataset. Name the file.")
    options = {"partitioning": "hive", "partition_base_dir": str(path)}
    parts = dataset(files, **options)
    # A part in which a column happens to be empty, or whole, has another type for it.
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema = pa.unify_schemas(schemas, promote_options="permissive")
    parts, header = dataset(files, schema, **options), schema.names
    check_size(parts.count_rows(), str(path))
    headers = {column: header[at] for column, at in wanted.locate(header, str(path)).items()}
    table = parts.to_table(columns=list(set(headers.values())))
    columns = {}
    for column, name in headers.items():
        values = table[name]
        is_coded = pa.types.is_dictionary(values.type)
        columns[column] = values.cast(values.type.value_type) if is_coded else values
    return Cells(columns, headers, header, np.arange(1, len(table) + 1))


def _fetch_workbook(path: Path, wanted: WantedColumns) -> Cells:
    """Take the sheet, and the early row in it, that names most wanted columns."""
    book = sheets(path)
    found = {
        (name, row): wanted.count_in(map(str, sheet.iloc[row]))
        for name, sheet in book.items()
        for row in range(min(len(sheet), HEADER_SEARCH_LINES))
    }
    if not found:
        raise InputError(f"{path}: the file is empty.")
    name, row = max(found, key=found.__getitem__)
    rivals = {other for (other, _), count in found.items() if count == found[name, row] > 0}
    if len(rivals) > 1:
        raise InputError(f"{path}: the sheets {sorted(rivals)} could each be meant. Keep one.")
    sheet = book[name].iloc[row + 1 :].set_axis(book[name].iloc[row], axis=1)
    sheet = sheet[(sheet.astype(str).apply(lambda cells: cells.str.strip()) != "").any(axis=1)]
    return replace(fetch_from_frame(sheet, wanted, str(path)), rows=sheet.index.to_numpy() + 1)


def _find_header(path: Path, wanted: WantedColumns) -> tuple[int, str, list[str]]:
    """Give the number, separator and cells of the early line that names most wanted columns."""
    with pa.input_stream(path) as stream:
        start = io.BytesIO(stream.read(BLOCK_BYTES))
    lines = islice(io.TextIOWrapper(start, encoding="utf-8-sig"), HEADER_SEARCH_LINES)
    readings = [
        (number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
        for number, line in enumerate(lines, start=1)
        if line.strip()
        for separator in SEPARATORS
    ]
    if not readings:
        raise InputError(f"{path}: the file is empty.")
    return max(readings, key=lambda reading: (wanted.count_in(reading[2]), len(reading[2]) > 1))


def _fetch_text(path: Path, wanted: WantedColumns) -> Cells:
    header_row, separator, header = _find_header(path, wanted)
    positions = wanted.locate(header, str(path))
    # Counting lines takes a fraction of the time of parsing them, and no memory.
    with pa.input_stream(path) as stream:
        lines = -header_row
        while block := stream.read(BLOCK_BYTES):
            lines += block.count(b"\n")
            check_size(lines, str(path))

    table, rows = _parse_rows(path, header_row, separator, len(header), positions.values())
    # A quote that never closes swallows the rest of the file into the very last cell.
    if len(table) and table[str(len(header) - 1)][-1].as_py().endswith(("\n", "\r")):
        raise InputError(f"{path}, row {rows[-1]}: a quote opens and never closes. Remove it.")
    filled = np.zeros(len(table), dtype=bool)
    for values in table.columns:
        if not filled.all():
            filled |= pc.not_equal(pc.utf8_trim_whitespace(values), "").to_numpy()
    filled &= rows > header_row
    table = table.slice(1) if filled[1:].all() else table.filter(filled)
    return Cells(
        {column: table[str(place)] for column, place in positions.items()},
        {column: header[place].strip() for column, place in positions.items()},
        [name.strip() for name in header],
        rows[filled],
        separator,
    )


def _parse_rows(
    path: Path, header_row: int, separator: str, width: int, places: Iterable[int]
) -> tuple[pa.Table, NDArray[np.int64]]:
    """Parse the header and all below it as text, so that ``007`` and ``NA`` stay as typed."""
    blank_rows: list[int] = []
    ragged_rows = []

    def sort_out(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f"{separator} \t"):
            ragged_rows.append(row)
            return "error"
        blank_rows.append(row.number)
        return "skip"

    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            path,
            # Arrow knows a bad row's number only when it reads on one thread.
            pyarrow.csv.ReadOptions(
                column_names=names,
                skip_rows=header_row - 1,
                use_threads=False,
                block_size=BLOCK_BYTES,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=sort_out,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=[names[place] for place in sorted({*places, width - 1})],
            ),
        )
    except pa.ArrowInvalid:
        if not ragged_rows:
            raise
        row = ragged_rows[0]
        advice = (
            "The file may be cut off: complete or remove the row."
            if row.actual_columns < width
            else f"Put quotes around any cell that holds {separator!r}."
        )
        raise InputError(
            f"{path}, row {row.number}: {row.actual_columns} cells where the header has {width} "
            f"({row.text[:60]!r}). {advice}"
        ) from None
    rows = header_row + np.arange(len(table) + len(blank_rows))
    return table, np.delete(rows, np.array(blank_rows, dtype=np.int64) - header_row)
