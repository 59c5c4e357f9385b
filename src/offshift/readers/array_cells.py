"""Cells that hold a whole array, such as an observation."""

import sys
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from offshift.mdp.model import Floats, Numbers


def arrow_column(values: pd.Series) -> pa.ChunkedArray:
    """Convert a DataFrame's column. Arrays of one shape become lists, and other objects text."""
    if values.dtype == object:
        filled = values.notna().to_numpy()
        if filled.any() and isinstance(values.iloc[filled.argmax()], np.ndarray | list):
            with suppress(ValueError, TypeError):
                stacked = np.array(values[filled].tolist())
                if stacked.dtype.kind in "biuf" and stacked.size:
                    lists = as_lists(stacked)
                    places = pa.array(np.cumsum(filled) - 1, mask=~filled)
                    return pa.chunked_array([lists if filled.all() else lists.take(places)])
    if values.dtype == object or isinstance(values.dtype, pd.CategoricalDtype):
        # By default NumPy shortens long arrays and rounds, so that different cells look alike.
        with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
            values = values.astype("string")
    return pa.chunked_array(pa.array(values, from_pandas=True))


def as_lists(stacked: np.ndarray) -> pa.FixedSizeListArray:
    return pa.FixedSizeListArray.from_arrays(stacked.ravel(), stacked[0].size)


def is_list(values: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_nested(values.type) and hasattr(values.type, "value_type"))


def from_text(values: pa.ChunkedArray) -> pa.ChunkedArray | None:
    """Read cells such as ``[0.5, 1]`` or ``[0.5 1. ]`` as lists, if all of them are like that."""
    if not (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        return None
    if not pc.any(pc.match_substring_regex(values[:100], r"^\s*[\[(]")).as_py():
        return None
    bare = pc.utf8_trim_whitespace(pc.replace_substring_regex(values, r"[\[\](),;]", " "))
    cells = pc.utf8_split_whitespace(pc.if_else(pc.equal(bare, ""), None, bare))
    with suppress(pa.ArrowInvalid):
        return cells.cast(pa.large_list(pa.float64()))
    return None


def matrix(values: pa.ChunkedArray) -> np.ndarray | None:
    """Stack lists of numbers, (rows, width), with NaN for an empty cell. None if they differ."""
    filled = values.is_valid().to_numpy()
    flat = values
    while is_list(flat):
        if len(pc.unique(pc.list_value_length(flat).drop_null())) != 1:
            return None
        flat = pc.list_flatten(flat)
    numbers = flat.to_numpy()
    if numbers.dtype.kind not in "biuf" or not numbers.size:
        return None
    numbers = numbers.reshape(filled.sum(), -1)
    if filled.all():
        return np.asarray(numbers)
    whole = np.full((len(filled), numbers.shape[1]), np.nan)
    whole[filled] = numbers
    return whole


def distinct_rows(numbers: np.ndarray) -> tuple[Numbers, Numbers]:
    """Give each row's place among the distinct ones, and the first row that holds each."""
    if numbers.dtype.kind == "f":
        # 0 and -0 differ in their bytes, and so may two NaNs.
        numbers = np.where(np.isnan(numbers), np.nan, numbers + 0).astype(numbers.dtype, copy=False)
    numbers = np.ascontiguousarray(numbers)
    kind = pa.binary(numbers.itemsize * numbers.shape[1])
    cells = pa.FixedSizeBinaryArray.from_buffers(kind, len(numbers), [None, pa.py_buffer(numbers)])
    places = cells.cast(pa.large_binary()).dictionary_encode().indices.to_numpy().astype(np.intp)
    return places, np.flatnonzero(np.diff(np.maximum.accumulate(places), prepend=-1))


def spell_array(row: Floats) -> str:
    """An array's label: all of its numbers."""
    if row.dtype.kind == "f" and np.isnan(row).all():
        return ""
    is_whole = row.dtype.kind != "f" or (np.isfinite(row) & (row == np.round(row))).all()
    return str((row.astype(np.int64) if is_whole else row).tolist())
