"""Turn measurements into a network's inputs, whatever their units, gaps and categories."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from offshift.mdp.model import Flags, Floats, Indices

MOST_LEVELS = 40
FEWEST_LEVEL_ROWS = 5
# Numbers are nearly linear within this many spreads of their median, and logarithmic beyond.
LINEAR_SPREADS = 3.0
IS_NUMBER, IS_MISSING = -2, -1


@dataclass(frozen=True)
class Encoding:
    """Each input's recipe.

    Attributes:
        source: The column of measurements that it comes from.
        level: The category that it marks, `IS_MISSING` if it marks gaps, or `IS_NUMBER`.
        centre: What is subtracted.
        spread: What it is then divided by.
    """

    source: Indices
    level: Indices
    centre: Floats
    spread: Floats

    @classmethod
    def fitted(cls, values: Floats, is_category: Flags) -> "Encoding":
        """Columns that never vary, and rare categories, get no input."""
        recipes = []
        for source, column in enumerate(values.T):
            known = column[~np.isnan(column)]
            if FEWEST_LEVEL_ROWS <= len(column) - len(known) < len(column):
                recipes.append((source, IS_MISSING, 1 - len(known) / len(column), 1.0))
            if not len(known) or np.ptp(known) == 0:
                continue
            if is_category[source]:
                rows = np.bincount(known.astype(np.intp))
                common = np.argsort(-rows, kind="stable")[:MOST_LEVELS]
                common = common[rows[common] >= FEWEST_LEVEL_ROWS]
                recipes += [(source, level, rows[level] / len(column), 1.0) for level in common]
            else:
                low, middle, high = np.quantile(known, [0.02, 0.5, 0.98])
                recipes.append((source, IS_NUMBER, middle, (high - low) / 4 or np.ptp(known)))
        columns = np.array(recipes or [(0, IS_MISSING, 0, 1)]).T
        return cls(columns[0].astype(np.intp), columns[1].astype(np.intp), columns[2], columns[3])

    def plain(self, values: Floats) -> Floats:
        """Numbers in their own units, with their gaps, and marks as 0 or 1."""
        taken = values[:, self.source]
        marks = np.where(self.level == IS_MISSING, np.isnan(taken), taken == self.level)
        return np.where(self.level == IS_NUMBER, taken, marks)

    def inputs(self, values: Floats) -> NDArray[np.float32]:
        inputs = np.empty((len(values), len(self.source)), dtype=np.float32)
        for first in range(0, len(values), 1 << 15):
            part = slice(first, first + (1 << 15))
            scaled = np.nan_to_num((self.plain(values[part]) - self.centre) / self.spread)
            inputs[part] = LINEAR_SPREADS * np.arcsinh(scaled / LINEAR_SPREADS)
        return inputs
