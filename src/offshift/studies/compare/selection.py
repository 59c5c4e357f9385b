"""How well each estimator values a pool of policies, and picks the best."""

import numpy as np
import pandas as pd

from offshift.files import Row
from offshift.studies.compare.summaries import RUN, scales

POOL = ["env", "dataset", "estimator", "seed"]
# Normalised values this close differ by rounding alone.
_DIGITS = 9
_NUMBERS = ["value", "low", "high", "truth", "truth_low", "truth_high"]
_ESTIMATE_COLUMNS = [*POOL, "policy", *_NUMBERS, "informative"]


def normalized_estimates(rows: list[Row], scores: pd.DataFrame) -> pd.DataFrame:
    """Each estimate beside the truth, and both on the normalised scale."""
    table = pd.DataFrame([row for row in rows if "skipped" not in row], columns=_ESTIMATE_COLUMNS)
    table = table.astype({"env": str, "seed": int} | dict.fromkeys(_NUMBERS, float))
    scale = table[RUN].merge(scales(scores), on=RUN, how="left")
    slack = 10.0**-_DIGITS * table["truth"].abs()
    # A sampled truth has an interval of its own, which the estimate's need only meet.
    meets = (table["low"] <= table["truth_high"] + slack) & (
        table["truth_low"] - slack <= table["high"]
    )
    return table.assign(
        normalized=(table["value"] - scale["floor"]) / scale["span"],
        normalized_truth=(table["truth"] - scale["floor"]) / scale["span"],
        covers=meets.where(table["low"].notna()),
    )


def selection_table(estimates: pd.DataFrame) -> pd.DataFrame:
    """The rows of `selection.csv`. `regret_by_bound` is that of picking by the lower bound."""
    rows = []
    for labels, pool in estimates.groupby(POOL, sort=False):
        pool = pool.dropna(subset="value")
        guess, truth = (pool[c].round(_DIGITS) for c in ("normalized", "normalized_truth"))
        varies = guess.nunique() > 1 and truth.nunique() > 1
        covers, informative = pool["covers"].astype(float), pool["informative"].astype(bool)
        rows.append(
            dict(zip(POOL, labels, strict=True))
            | {
                "rmse": np.sqrt(((guess - truth) ** 2).mean()),
                "coverage": covers.mean(),
                "spearman": guess.rank().corr(truth.rank()) if varies else None,
                "regret": _regret(truth, guess),
                "informative": informative.mean(),
                "policies": len(pool),
                "informative_coverage": covers[informative].mean(),
                "regret_by_bound": _regret(truth, pool["low"].round(_DIGITS)),
            }
        )
    measures = ["rmse", "coverage", "spearman", "regret", "informative", "policies"]
    return pd.DataFrame(rows, columns=[*POOL, *measures, "informative_coverage", "regret_by_bound"])


def _regret(truth: pd.Series, merit: pd.Series) -> float:
    """Of picking the highest merit. Where several policies tie for that, their mean counts."""
    return float(truth.max() - truth[merit == merit.max()].mean())
