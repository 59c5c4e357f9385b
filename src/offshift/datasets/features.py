"""States that are described by measurements."""

from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from offshift.mdp.model import Flags, Floats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Feature:
    """A column of the user's: numbers, or categories with `levels`, or arrays with a `width`."""

    name: str
    levels: list[str] | None = None
    width: int | None = None


@dataclass(frozen=True)
class Features:
    """Each distinct state's measurements.

    Attributes:
        columns: What was measured.
        values: (states, numbers). A category is its place among the levels. NaN is missing.
    """

    columns: list[Feature]
    values: Floats

    def numbers(self) -> list[Feature]:
        """One entry for each column of `values`: an array's numbers are named by their places."""
        return [
            Feature(f"{column.name}[{place}]") if column.width else column
            for column in self.columns
            for place in range(column.width or 1)
        ]

    @property
    def is_category(self) -> Flags:
        return np.array([number.levels is not None for number in self.numbers()])

    def frame(self) -> "pd.DataFrame":
        """The states as the user wrote them."""
        import pandas as pd

        named: dict[str, Any] = {}
        ends = accumulate(column.width or 1 for column in self.columns)
        for column, end in zip(self.columns, ends, strict=True):
            values = self.values[:, end - 1]
            if column.width:
                named[column.name] = list(self.values[:, end - column.width : end])
            elif column.levels is not None:
                places = np.nan_to_num(values, nan=-1).astype(np.intp)
                named[column.name] = pd.Categorical.from_codes(places, column.levels).astype("str")
            else:
                is_whole = ((values == np.round(values)) & (np.abs(values) < 2**53)).all()
                named[column.name] = values.astype(np.int64) if is_whole else values.copy()
        return pd.DataFrame(named)
