"""Which actions each state allows, from a column that lists them."""

import re

import numpy as np
import pandas as pd

from offshift.mdp.model import Flags
from offshift.readers.labels import folded, spell_labels
from offshift.readers.user_tables import UserTable


def listed_actions(table: UserTable, column: str, actions: pd.Index) -> tuple[Flags, pd.Index]:
    """Read cells such as ``up|left`` or ``[0, 2]``; under a name with "mask", ``[1, 0, 1]``.

    Returns:
        Each row's legal actions, (rows, actions), and the actions with any that were never taken.
    """
    codes, cells = table.distinct(column)
    lists = [_split(cell) for cell in cells]
    if "mask" in table.cells.headers[column].lower():
        lists = [
            [
                str(place)
                for place, on in enumerate(mask)
                if on.lower() in ("1", "1.0", "1.", "true")
            ]
            for mask in lists
        ]
    named = pd.Index(spell_labels([label for labels in lists for label in labels]))
    if folded(actions).is_unique:
        places = folded(actions).get_indexer(folded(named))
        named = named.where(places < 0, actions[places])
    actions = actions.append(named.unique().difference(actions, sort=False))
    legal = np.zeros((len(lists), len(actions)), dtype=bool)
    legal[np.repeat(np.arange(len(lists)), list(map(len, lists))), actions.get_indexer(named)] = (
        True
    )
    return legal[codes], actions


def _split(cell: str) -> list[str]:
    cell = cell.strip().strip("[](){}")
    separator = next((re.escape(mark) for mark in "|;," if mark in cell), r"\s+")
    return [part for raw in re.split(separator, cell) if (part := raw.strip().strip("'\""))]
