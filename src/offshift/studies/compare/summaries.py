"""From the jobs' rows to the study's tables."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import trim_mean

from offshift.display.spread import over_seeds
from offshift.files import Row
from offshift.mdp.model import Floats
from offshift.seeds import generator
from offshift.settings.compare import REFERENCES

RUN = ["env", "seed"]
RESAMPLES = 2000
_SCORE_COLUMNS = [
    *("env", "dataset", "learner", "seed", "value", "low", "high", "exact", "normalized"),
    "task_return",
]


def scales(scores: pd.DataFrame) -> pd.DataFrame:
    """Each run's random value, `floor`, and the `span` up to the optimum or else the teacher.

    The span is NaN where that is no better than random play.
    """
    references = scores[scores["dataset"].isna()]
    values = references.pivot(index=RUN, columns="learner", values="value")
    values = values.reindex(columns=list(REFERENCES))
    span = values["optimal"].fillna(values["teacher"]) - values["random"]
    span = span.where(span > 1e-9 * values["random"].abs())
    return pd.DataFrame({"floor": values["random"], "span": span}).reset_index()


def normalized_scores(rows: list[Row]) -> pd.DataFrame:
    """The rows of `compare.csv`."""
    scores = pd.DataFrame([row for row in rows if "skipped" not in row]).reindex(
        columns=_SCORE_COLUMNS
    )
    scores = scores.merge(scales(scores), on=RUN)
    scores["normalized"] = (scores["value"] - scores["floor"]) / scores["span"]
    return scores[_SCORE_COLUMNS]


def skipped(rows: list[Row]) -> pd.DataFrame:
    """The combinations that do not apply. With no `method`, the world lacks the dataset."""
    found = [
        (row["env"], row["dataset"], row.get("estimator", row.get("learner")), row["skipped"])
        for row in rows
        if "skipped" in row
    ]
    table = pd.DataFrame(found, columns=["env", "dataset", "method", "reason"]).drop_duplicates()
    return table.assign(method=table["method"].mask(table["method"] == "behavior"))


def with_returns(datasets: list[Row], scores: pd.DataFrame) -> pd.DataFrame:
    """Each dataset's measures, with what its behaviour is worth."""
    keys, columns = [*RUN, "dataset"], ["value", "normalized", "task_return"]
    behavior = scores.loc[scores["learner"] == "behavior", keys + columns]
    measures = pd.DataFrame(datasets)
    return measures.merge(behavior, on=keys, how="left")


def learned(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of the learners, where they have a normalised score."""
    return scores[~scores["learner"].isin(REFERENCES)].dropna(subset="normalized")


def interquartile_means(scores: pd.DataFrame) -> pd.DataFrame:
    """Each learner's over all the datasets, with no `dataset`, and then over each."""
    rows = []
    for dataset, part in _whole_and_parts(learned(scores), "dataset"):
        for learner, runs in part.groupby("learner", sort=False):
            worlds = [
                world.pivot(index="seed", columns="dataset", values="normalized").to_numpy()
                for _, world in runs.groupby("env", sort=False)
            ]
            rows.append({"dataset": dataset, "learner": learner, **stratified_iqm(worlds)})
    return pd.DataFrame(rows, columns=["dataset", "learner", "iqm", "low", "high", "runs"])


def stratified_iqm(worlds: list[Floats]) -> Row:
    """The interquartile mean, with a 95% stratified bootstrap interval (Agarwal et al., 2021).

    Each world has (seeds, datasets) scores. A seed's datasets share a teacher, so they are drawn
    together. One seed gives no interval.
    """
    rng = generator(0, "stratified_iqm")
    scores = np.concatenate([world.ravel() for world in worlds])
    drawn = [
        w[rng.integers(len(w), size=(RESAMPLES, len(w)))].reshape(RESAMPLES, -1) for w in worlds
    ]
    low, high = np.quantile(trim_mean(np.hstack(drawn), 0.25, axis=1), [0.025, 0.975])
    interval = {"low": low, "high": high} if min(map(len, worlds)) > 1 else {}
    blank = {"iqm": trim_mean(scores, 0.25), "low": np.nan, "high": np.nan, "runs": len(scores)}
    return blank | interval


def paired_differences(scores: pd.DataFrame) -> pd.DataFrame:
    """First minus second, for each two learners and each two datasets, on the runs of both.

    A seed's differences are averaged, and the 95% interval is Student's over seeds. An empty
    `env` or `within` means all of them.
    """
    keys = ["env", "within", "first", "second"]
    rows: list[Row] = []
    for compared, other in (("learner", "dataset"), ("dataset", "learner")):
        names = learned(scores)[compared].unique()
        wide = learned(scores).pivot(index=[*RUN, other], columns=compared, values="normalized")
        gaps = [
            (wide[first] - wide[second])
            .dropna()
            .reset_index(name="gap")
            .assign(first=first, second=second)
            for first, second in combinations(names, 2)
        ]
        if not gaps:
            continue
        paired = pd.concat(gaps).rename(columns={other: "within"})
        for pooled in (["env", "within"], ["env"], ["within"], []):
            part = paired.assign(**dict.fromkeys(pooled))
            by_seed = part.groupby([*keys, "seed"], sort=False, dropna=False)["gap"].mean()
            found = over_seeds(by_seed.reset_index(), keys, "gap").drop(columns="sd")
            rows += [{"compared": compared} | row for row in found.to_dict("records")]
    return pd.DataFrame(rows, columns=["compared", *keys, "mean", "low", "high", "seeds"])


def _whole_and_parts(table: pd.DataFrame, column: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    yield None, table
    yield from table.groupby(column, sort=False)
