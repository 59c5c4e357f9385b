"""Plain files that appear whole or not at all, and say what made them."""

import csv
import glob
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offshift.errors import InputError

FORMAT_VERSION = 1
STAMP_KEY = "offshift"

Arrays = dict[str, NDArray[Any]]
Row = dict[str, Any]


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    path = Path(path)
    partial = path.with_name(f".partial.{os.urandom(4).hex()}.{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # An earlier writer was killed or is still at work. Without its file, it cannot finish.
        for earlier in path.parent.glob(f".partial.????????.{glob.escape(path.name)}"):
            earlier.unlink(missing_ok=True)
        try:
            yield partial
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def reading(path: str | Path) -> Iterator[None]:
    """Name a stored file in whatever error reading it raises."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file") from error
    except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path}: damaged ({error}). If a run made it, the next run will rebuild it."
        ) from error


def stamp(settings: Mapping[str, Any]) -> dict[str, Any]:
    """What every stored file records about itself."""
    return {"format_version": FORMAT_VERSION, "settings": settings}


def check_stamp(path: str | Path, recorded: Mapping[str, Any]) -> None:
    if recorded["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: written by a later offshift. Upgrade to read it.")


def save_arrays(
    path: str | Path, arrays: Mapping[str, ArrayLike], *, settings: Mapping[str, Any]
) -> None:
    entries: dict[str, Any] = {**arrays, STAMP_KEY: json.dumps(stamp(settings))}
    with atomic(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **entries)


def load_arrays(path: str | Path) -> Arrays:
    with reading(path), Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        check_stamp(path, json.loads(str(stored[STAMP_KEY])))
        return {name: stored[name] for name in stored if name != STAMP_KEY}


def stored_names(path: str | Path) -> list[str]:
    with reading(path), Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
        return list(stored)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(path: str | Path, content: object) -> None:
    write_text(path, json.dumps(content, indent=1, default=lambda value: value.tolist()) + "\n")


def read_json(path: str | Path) -> dict[str, Any]:
    """Read a JSON file that has a `stamp` at its top."""
    with reading(path):
        stored: dict[str, Any] = json.loads(Path(path).read_bytes())
        check_stamp(path, stored)
    return stored


def save_rows(path: str | Path, rows: Iterable[Row], *, settings: Mapping[str, Any]) -> None:
    """Store a job's few result rows as JSON, for a later job to gather into a table."""
    write_json(path, {**stamp(settings), "rows": list(rows)})


def load_rows(*paths: str | Path) -> list[Row]:
    rows = []
    for path in paths:
        with reading(path):
            rows += read_json(path)["rows"]
    return rows


def write_csv(path: str | Path, rows: Iterable[Row]) -> None:
    """Write rows under the union of their keys. None and NaN become empty cells."""
    rows = list(rows)
    header = list(dict.fromkeys(name for row in rows for name in row))
    with atomic(path) as partial, partial.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, header, lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: cell for name, cell in row.items() if cell == cell} for row in rows)
