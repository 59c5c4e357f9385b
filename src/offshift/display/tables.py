"""Tables for people, in Markdown or on a page."""

from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from offshift.display.labels import plain
from offshift.files import reading, write_text

MISSING = "–"
# A user's name may look like a number.
_NAME_COLUMNS = (
    *("env", "dataset", "model", "step", "point", "learner", "estimator", "target"),
    *("first", "second", "within", "method"),
)


class Table(NamedTuple):
    title: str
    note: str
    header: list[str]
    rows: list[list[str]]
    # How many of the first columns hold words.
    labels: int = 1

    def for_readers(self) -> "Table":
        """With names put into words, and without the columns in which nothing was measured."""
        kept = [
            place
            for place in range(len(self.header))
            if place < self.labels or not all(row[place].startswith(MISSING) for row in self.rows)
        ]
        header, *rows = (
            [plain(line[place]) for place in kept] for line in [self.header, *self.rows]
        )
        return self._replace(header=header, rows=rows)

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        body = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        return f"## {self.title}\n\n{self.note}\n\n{body}"


def read_results(path: str | Path, *columns: str) -> pd.DataFrame:
    """Read a table that the workflow wrote, which must have the given columns."""
    names = dict.fromkeys(_NAME_COLUMNS, str)
    with reading(path):
        table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
        table[list(columns)]
    return table


def write_results(path: str | Path, table: pd.DataFrame) -> None:
    write_text(path, table.to_csv(index=False, lineterminator="\n"))


def select(table: pd.DataFrame, **labels: Any) -> pd.DataFrame:
    return table[(table[list(labels)] == pd.Series(labels)).all(axis=1)]
