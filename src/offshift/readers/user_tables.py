"""The one reader of users' tables: numbers, flags and labels, with errors that name the cell."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.readers.array_cells import distinct_rows, is_list, matrix, spell_array
from offshift.readers.labels import (
    NUMBER,
    PART_SEPARATOR,
    escape_parts,
    folded,
    in_order,
    spell_labels,
    tidy,
)
from offshift.readers.table_files import Cells, WantedColumns, fetch_from_file, fetch_from_frame

TableSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame

# How programs and people write that a number is missing.
MISSING = r"(?i)|#?n/?a|-?nan|null|none|<na>|[-?.]"

_TRUE = ["1", "true", "t", "yes", "y"]
_FALSE = ["0", "false", "f", "no", "n"]
_LARGEST_EXACT_INTEGER = 2**53


def read_table(
    source: TableSource,
    *,
    required: Mapping[str, Sequence[str]],
    optional: Mapping[str, Sequence[str]] | None = None,
    frame_name: str = "the DataFrame",
) -> "UserTable":
    """Read the named columns of CSV, TSV, JSON Lines, xlsx, Parquet or a DataFrame.

    Title lines above the header, blank rows and other columns are passed over.

    Args:
        source: A path or a DataFrame.
        required: Each needed column's other names. Case, spaces, ``_`` and ``-`` do not matter.
        optional: The same for columns that may be absent.
        frame_name: What messages call ``source`` if it is a DataFrame.
    """
    aliases = {**required, **(optional or {})}
    spellings = {column: [column, *others] for column, others in aliases.items()}
    return read_columns(source, WantedColumns(spellings, list(required)), frame_name)


def read_columns(source: TableSource, wanted: WantedColumns, frame_name: str) -> "UserTable":
    """Read a table whose columns need not go by the caller's names for them at all."""
    if isinstance(source, pd.DataFrame):
        table = UserTable(frame_name, fetch_from_frame(source, wanted, frame_name))
    else:
        table = UserTable(os.fspath(source), fetch_from_file(Path(source), wanted))
    if not len(table):
        raise InputError(f"{table.name}: there are no rows below the header.")
    return table


@dataclass(frozen=True)
class UserTable:
    """Columns as a user saved them, converted on request."""

    name: str
    cells: Cells

    def __len__(self) -> int:
        """Count the rows."""
        return len(self.cells.rows)

    def __contains__(self, column: str) -> bool:
        """Tell whether the table has an optional column."""
        return column in self.cells.columns

    def sample(self, most: int) -> "UserTable":
        """Some rows from all over the table."""
        if len(self) <= most:
            return self
        rows = np.linspace(0, len(self) - 1, most).astype(np.intp)
        columns = {name: _take(values, rows) for name, values in self.cells.columns.items()}
        return replace(self, cells=replace(self.cells, columns=columns, rows=self.cells.rows[rows]))

    def refuse(self, bad: NDArray[np.bool_], column: str, problem: str) -> None:
        """Raise for the first ``bad`` row, if any; ``problem`` follows the cell's content."""
        if not bad.any():
            return
        index = int(bad.argmax())
        value = self.cells.columns[column][index].as_py()
        content = "an empty or NaN cell" if value in (None, "") else repr(str(value)[:60])
        others = f" ({bad.sum():,} rows are like this.)" if bad.sum() > 1 else ""
        raise InputError(
            f"{self.name}, row {self.cells.rows[index]}, column {self.cells.headers[column]!r}: "
            f"{content} {problem}{others}"
        )

    def numbers(self, column: str, *, allow_empty: bool = False) -> NDArray[np.float64]:
        """Give finite numbers, read with a decimal point or comma. Allowed gaps become NaN."""
        values = self.cells.columns[column]
        # Clean numbers skip the slow path. Beside semicolons, "1.250" needs a closer look.
        if pa.types.is_string(values.type) and self.cells.separator != ";":
            with suppress(pa.ArrowInvalid):
                cast = values.cast(pa.float64())
                values = values if pc.any(pc.is_nan(cast)).as_py() else cast
        if pa.types.is_integer(values.type) or pa.types.is_floating(values.type):
            numbers = np.array(values.to_numpy(), dtype=np.float64)
            empty = np.isnan(numbers)
        else:
            codes, spellings = self.distinct(column)
            text = self._with_decimal_points(tidy(spellings), codes, column)
            text = text.replace({"True": "1", "False": "0"})
            valid = pa.array(text.where(text.str.fullmatch(NUMBER)))
            numbers = valid.cast(pa.float64()).to_numpy(zero_copy_only=False)[codes]
            empty = text.str.fullmatch(MISSING).to_numpy()[codes]
        bad = ~np.isfinite(numbers) & ~(empty & allow_empty)
        self.refuse(bad, column, "is not a finite number. Correct it or remove the row.")
        return numbers

    def integers(self, column: str) -> NDArray[np.int64]:
        """Give whole numbers, which may have been saved as ``4.0``."""
        numbers = self.numbers(column)
        bad = (numbers != np.round(numbers)) | (np.abs(numbers) > _LARGEST_EXACT_INTEGER)
        self.refuse(bad, column, "is not a whole number of at most 15 digits.")
        return numbers.astype(np.int64)

    def flags(
        self, column: str, may_be_empty: NDArray[np.bool_] | bool = False
    ) -> NDArray[np.bool_]:
        """Give truth values, saved as 1 and 0, true and false, or yes and no. Empty is false."""
        codes, spellings = self.distinct(column)
        words = spell_labels(spellings.str.replace(",", ".")).str.lower()
        known = words.isin(_TRUE + _FALSE).to_numpy()[codes]
        known |= words.isin(["", "nan"]).to_numpy()[codes] & may_be_empty
        self.refuse(~known, column, "is neither true nor false. Write 1 or 0.")
        return np.asarray(words.isin(_TRUE))[codes]

    def labels(self, *columns: str, exact: bool = True) -> tuple[list[NDArray[np.int32]], pd.Index]:
        """Number the labels of columns that share them, such as state and next state.

        Unless `exact`, labels that differ only in letter case or Unicode form are refused.

        Returns:
            For each column, every row's place among the labels, or -1 for an empty cell.
            Then the labels, numbers first and in order.
        """
        distinct = [self.distinct(column) for column in columns]
        typed = tidy(pd.concat([spellings for _, spellings in distinct], ignore_index=True))
        with_comma = typed.str.contains(",", regex=False)
        # "1,0" is a whole number saved with a decimal comma, unless "1,2" shows it to be a pair.
        all_whole = typed[with_comma].str.fullmatch(r"-?\d+,0+").all()
        if all_whole and self.cells.separator not in {",", ""}:
            typed = typed.str.replace(",", ".")
        spelled = spell_labels(typed)
        is_number = spelled.str.fullmatch(NUMBER)
        is_gap = spelled.str.fullmatch(r"(?i)-?(nan|inf)?")
        # Among words, "nan" is one more word.
        spelled = spelled.mask(is_gap if (is_number | is_gap).all() else spelled == "")
        if (is_number & spelled.str.contains(".", regex=False)).any():
            self._refuse_merged_spellings(typed, spelled, columns[0])
        labels = in_order(spelled)
        ends = np.cumsum([len(spellings) for _, spellings in distinct])
        places = np.split(labels.get_indexer(pd.Index(spelled)).astype(np.int32), ends[:-1])
        coded = [place[codes] for place, (codes, _) in zip(places, distinct, strict=True)]
        if not exact and not is_number.all():
            self._refuse_twins(columns, coded, labels)
        return coded, labels

    def joined_labels(
        self, *groups: Sequence[str], exact: bool = True
    ) -> tuple[list[NDArray[np.int32]], pd.Index]:
        """Like `labels`, where each group of columns makes one label, such as ``3|east``."""
        first, *others = zip(*groups, strict=True)
        codes, labels = self.labels(*first, exact=exact)
        if not others:
            return codes, labels
        joined, names = np.concatenate(codes).astype(np.int64), escape_parts(labels)
        for columns in others:
            codes, labels = self.labels(*columns, exact=exact)
            part = np.concatenate(codes)
            whole = (joined >= 0) & (part >= 0)
            places, pairs = pd.factorize(joined[whole] * len(labels) + part[whole], sort=True)
            joined[whole], joined[~whole] = places, -1
            left, right = np.divmod(pairs, len(labels))
            names = names[left] + PART_SEPARATOR + escape_parts(labels)[right]
        return np.split(joined.astype(np.int32), len(groups)), names

    def distinct(self, column: str) -> tuple[NDArray[np.int32], pd.Series]:
        """Give each row's place among the column's distinct cells, and those cells as text."""
        values = self.cells.columns[column]
        if is_list(values) and (arrays := matrix(values)) is not None:
            places, firsts = distinct_rows(arrays)
            return places.astype(np.int32), pd.Series(map(spell_array, arrays[firsts]), dtype="str")
        if pa.types.is_nested(values.type):
            values = pa.chunked_array([[None if c is None else str(c) for c in values.to_pylist()]])
        try:
            if pa.types.is_boolean(values.type):
                values = pc.if_else(values, "True", "False")
            coded = values.dictionary_encode(null_encoding="encode").combine_chunks()
            text = coded.dictionary.cast(pa.string()).fill_null("")
        except pa.ArrowException:
            raise InputError(
                f"{self.name}, column {self.cells.headers[column]!r}: cells of type {values.type} "
                "cannot be read. Give each cell one number or word."
            ) from None
        codes, cells = coded.indices.to_numpy(), pd.Series(text, dtype="str")
        shortened = cells.str.contains(r"(?s)^\s*\[.*\d.*\s\.\.\.[,\s].*\d.*\]\s*$").to_numpy()
        if shortened.any():
            problem = "is an array that was shortened when saved as text. Save the log as Parquet."
            self.refuse(shortened[codes], column, problem)
        return codes, cells

    def _refuse_twins(
        self, columns: Sequence[str], coded: list[NDArray[np.int32]], labels: pd.Index
    ) -> None:
        plain = folded(labels)
        if plain.is_unique:
            return
        twins = np.flatnonzero(plain == plain[plain.duplicated()][0])
        rows = sum(np.bincount(codes + 1, minlength=len(labels) + 1)[twins + 1] for codes in coded)
        usual, rare = twins[np.argsort(-rows, kind="stable")[:2]]
        problem = (
            f"differs from {labels[usual][:60]!r} only in letter case or Unicode form. Spell them "
            "alike or, if they are two labels, pass --exact-labels."
        )
        for column, codes in zip(columns, coded, strict=True):
            self.refuse(codes == rare, column, problem)

    def _with_decimal_points(
        self, text: pd.Series, codes: NDArray[np.int32], column: str
    ) -> pd.Series:
        """Turn decimal commas into points, unless a mark might group thousands."""
        text = text.str.replace("\N{MINUS SIGN}", "-").str.strip('"')
        commas = text.str.fullmatch(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
        points = text.str.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?")
        if commas.any() and points.any():
            self.refuse(
                commas.to_numpy()[codes],
                column,
                f"has a comma, but {text[points].iloc[0]!r} has a point. "
                "Use one decimal mark, and no thousands separator.",
            )
        doubtful = commas | (points & (self.cells.separator == ";"))
        if text[doubtful].str.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}").all():
            self.refuse(
                doubtful.to_numpy()[codes],
                column,
                "could hold a decimal mark or a thousands separator. Save the column without "
                "thousands separators, or with a number of decimals other than three.",
            )
        return text.str.replace(",", ".")

    def _refuse_merged_spellings(self, typed: pd.Series, spelled: pd.Series, column: str) -> None:
        """Beside ``1.001``, the label ``1.000`` may be a thousand rather than ``1``."""
        pairs = pd.DataFrame({"typed": typed, "spelled": spelled}).dropna().drop_duplicates()
        merged = pairs[pairs.duplicated("spelled", keep=False)].sort_values(["spelled", "typed"])
        if len(merged):
            first, second = merged["typed"].iloc[:2]
            raise InputError(
                f"{self.name}, column {self.cells.headers[column]!r}: {first!r} and {second!r} "
                "may be one label or two. Spell each label one way, with no thousands separator."
            )


def _take(values: pa.ChunkedArray, rows: NDArray[np.intp]) -> pa.ChunkedArray:
    """Take ascending rows chunk by chunk, since Arrow would first join the whole column."""
    ends = np.cumsum([len(chunk) for chunk in values.chunks])
    parts = zip(values.chunks, np.split(rows, np.searchsorted(rows, ends[:-1])), ends, strict=True)
    return pa.chunked_array([chunk.take(own - (end - len(chunk))) for chunk, own, end in parts])
