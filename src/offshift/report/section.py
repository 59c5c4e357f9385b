"""One question of the report, and what its writers share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from offshift.display.spread import mean_and_sd
from offshift.display.tables import MISSING, Table

# A run's CSV files, by their stems.
Results = Mapping[str, pd.DataFrame]


class Section(NamedTuple):
    """Its first figure is shown under the answers. The others are folded, as are the tables.

    Attributes:
        name: Its anchor on the page.
        figures: Captions by the stem of a file in `figures/`. Any that the run lacks is left out.
        tables: Their cells hold the config's names, which the page puts into words.
        links: Other pages' paths, by their text.
    """

    name: str
    question: str
    answers: Sequence[str]
    figures: Mapping[str, str]
    tables: Sequence[Table]
    links: Mapping[str, str] = {}


def means_table(
    title: str,
    note: str,
    runs: pd.DataFrame,
    labels: Mapping[str, str],
    columns: Mapping[str, tuple[str, int, int]],
) -> Table:
    """A row for each group of runs.

    `labels` gives the heading of each column to group by, and `columns` the heading, scale and
    digits of each column to average.
    """
    return Table(
        title,
        f"{note} Mean ± standard deviation over seeds.",
        [*labels.values(), *(heading for heading, _, _ in columns.values())],
        [
            [*map(str, names), *(mean_and_sd(group[c], *how[1:]) for c, how in columns.items())]
            for names, group in runs.groupby(list(labels), sort=False)
        ],
        labels=len(labels),
    )


def rows_table(
    title: str,
    note: str,
    rows: pd.DataFrame,
    labels: Mapping[str, str],
    columns: Mapping[str, tuple[str, str]],
) -> Table:
    """Rows as they are. `labels` gives headings, and `columns` headings and formats."""
    return Table(
        title,
        note,
        [*labels.values(), *(heading for heading, _ in columns.values())],
        [
            [
                *(row[name] for name in labels),
                *(number(row[name], style) for name, (_, style) in columns.items()),
            ]
            for row in rows.to_dict("records")
        ],
        labels=len(labels),
    )


def number(value: float, style: str = ".3g") -> str:
    return MISSING if pd.isna(value) else format(value, style)


def with_interval(value: float, low: float, high: float) -> str:
    return f"{value:z.2f}" + ("" if pd.isna(low) else f" ({low:z.2f} to {high:z.2f})")
