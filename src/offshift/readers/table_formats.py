"""Load the formats whose libraries give a whole table at once: xlsx, JSON Lines, Parquet parts."""

import io
import json
import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
import pyarrow as pa

from offshift.errors import InputError


def sheets(path: Path) -> dict[str, pd.DataFrame]:
    """Every sheet of a workbook, with no header, and with cells as they were typed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            found = pd.read_excel(
                path, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except (BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path}: the workbook cannot be read ({str(error)[:200]!r}). Save it again."
        ) from None
    return {str(name): sheet for name, sheet in found.items()}


def json_lines(path: Path, most_rows: int) -> pd.DataFrame:
    """One row for each line that is not blank, indexed by the line's number."""
    records: dict[int, Any] = {}
    with pa.input_stream(path) as stream:
        for number, line in enumerate(io.TextIOWrapper(stream, encoding="utf-8-sig"), start=1):
            if not line.strip():
                continue
            try:
                records[number] = json.loads(line)
            except (ValueError, RecursionError):
                records[number] = None
            if not isinstance(records[number], dict):
                raise InputError(
                    f"{path}, row {number}: {line.strip()[:60]!r} is not a whole JSON object. "
                    "Each line must hold one."
                )
            if len(records) > most_rows:
                break
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def parquet_parts(folder: Path) -> list[str]:
    """A folder's parts, with part 2 before part 10. Writers' own files start with _ or a dot."""
    parts = [
        str(file)
        for file in folder.rglob("*")
        if file.suffix.lower() in {".parquet", ".pq"}
        and file.is_file()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(folder).parts)
    ]
    return sorted(parts, key=lambda name: re.sub(r"\d+", lambda run: run[0].zfill(20), name))
