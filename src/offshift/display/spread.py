"""Means over seeds, with their uncertainty."""

from collections.abc import Sequence

import pandas as pd
from scipy.special import stdtrit


def over_seeds(table: pd.DataFrame, by: Sequence[str], column: str) -> pd.DataFrame:
    """Each group's mean, standard deviation and 95% Student interval, with one row to a seed.

    The seed is the unit: games within a seed share a policy, so they say nothing about training.
    One seed gives no spread, which is NaN.
    """
    groups = table.groupby(list(by), sort=False, dropna=False)[column]
    summary = groups.agg(mean="mean", sd="std", seeds="count").reset_index()
    margin = stdtrit(summary["seeds"] - 1, 0.975) * summary["sd"] / summary["seeds"] ** 0.5
    return summary.assign(low=summary["mean"] - margin, high=summary["mean"] + margin)


def mean_and_sd(values: pd.Series, scale: float = 1, digits: int = 2) -> str:
    if not values.count():
        return "–"
    spread = f" ± {values.std() * scale:.{digits}f}" if values.count() > 1 else ""
    return f"{values.mean() * scale:.{digits}f}{spread}"
