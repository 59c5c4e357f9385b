"""Parquet files as named NumPy columns, written and read in blocks. NaN is stored as null.

Numbers cross by their buffers, because pyarrow's own converters import pandas, which would
double the time of a short job.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from offshift.files import STAMP_KEY, Arrays, atomic, check_stamp, reading, stamp


def write_parquet(
    path: str | Path, blocks: Iterable[Arrays], *, settings: Mapping[str, Any]
) -> None:
    """Write one or more blocks of numeric or boolean columns, each as a row group."""
    batches = (
        pa.RecordBatch.from_arrays([_to_arrow(column) for column in block.values()], list(block))
        for block in blocks
    )
    first = next(batches)
    schema = first.schema.with_metadata({STAMP_KEY: json.dumps(stamp(settings))})
    integers = [field.name for field in schema if pa.types.is_integer(field.type)]
    with (
        atomic(path) as partial,
        pq.ParquetWriter(
            partial, schema, use_dictionary=integers, write_page_checksum=True
        ) as writer,
    ):
        for batch in chain([first], batches):
            writer.write_batch(batch, row_group_size=max(len(batch), 1))


def read_blocks(path: str | Path, columns: Sequence[str] | None = None) -> Iterator[Arrays]:
    """Yield the blocks that `write_parquet` was given."""
    with reading(path), pq.ParquetFile(path, page_checksum_verification=True) as file:
        check_stamp(path, json.loads((file.schema_arrow.metadata or {})[STAMP_KEY.encode()]))
        for group in range(file.num_row_groups):
            table = file.read_row_group(group, columns, use_threads=False)
            yield {name: _to_numpy(table[name]) for name in table.column_names}


def read_parquet(path: str | Path, columns: Sequence[str] | None = None) -> Arrays:
    return join_blocks(read_blocks(path, columns))


def read_sample(
    path: str | Path, columns: Sequence[str], max_rows: int, rng: np.random.Generator
) -> Arrays:
    """All the rows, or a random `max_rows` of them. The rest are never in memory together."""
    with reading(path):
        unread = pq.read_metadata(path).num_rows
    wanted, kept = min(max_rows, unread), []
    for block in read_blocks(path, columns):
        length = len(block[columns[0]])
        share = round(wanted * length / max(unread, 1))
        rows = np.sort(rng.choice(length, share, replace=False)) if share < length else slice(None)
        kept.append(take(block, rows))
        wanted, unread = wanted - share, unread - length
    return join_blocks(kept)


def is_stamped(path: str | Path) -> bool:
    """Whether this is a Parquet file that offshift wrote."""
    try:
        return STAMP_KEY.encode() in (pq.read_schema(path).metadata or {})
    except (OSError, pa.ArrowException):
        return False


def take(block: Arrays, rows: NDArray[Any] | slice) -> Arrays:
    return {name: column[rows] for name, column in block.items()}


def join_blocks(blocks: Iterable[Arrays]) -> Arrays:
    blocks = list(blocks)
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _to_arrow(column: NDArray[Any]) -> pa.Array:
    valid = _bitmap(~np.isnan(column)) if column.dtype.kind == "f" else None
    data = _bitmap(column) if column.dtype == bool else pa.py_buffer(np.ascontiguousarray(column))
    return pa.Array.from_buffers(pa.from_numpy_dtype(column.dtype), len(column), [valid, data])


def _to_numpy(chunks: pa.ChunkedArray) -> NDArray[Any]:
    column = pa.concat_arrays(chunks.chunks)
    valid, data = column.buffers()
    if pa.types.is_boolean(column.type):
        return _flags(data, len(column))
    values = np.frombuffer(data, column.type.to_pandas_dtype(), len(column))
    return np.where(_flags(valid, len(column)), values, np.nan) if column.null_count else values


def _bitmap(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _flags(bitmap: pa.Buffer, count: int) -> NDArray[np.bool_]:
    return np.unpackbits(np.frombuffer(bitmap, np.uint8), count=count, bitorder="little").view(bool)
