"""Win rates set against each other, paired by seed, for the Gridworld's sections."""

from collections.abc import Iterable, Mapping

import pandas as pd

from offshift.display.labels import board_name, listed, plain
from offshift.display.spread import mean_and_sd, over_seeds
from offshift.display.tables import Table


def lead(runs: pd.DataFrame, column: str, first: str, second: str) -> pd.Series:
    """The win rate of one value of a column minus another's, with its interval over seeds."""
    wins = runs.groupby(["seed", column])["win_rate"].mean().unstack()
    gaps = pd.DataFrame({"first": first, "gap": wins[first] - wins[second]})
    return over_seeds(gaps, ["first"], "gap").iloc[0]


def points(gap: pd.Series) -> str:
    interval = f"95% interval {gap['low'] * 100:z.2f} to {gap['high'] * 100:z.2f}"
    return f"{gap['mean'] * 100:z.2f} points ({interval if gap['seeds'] > 1 else 'one seed'})"


def mean_wins(runs: pd.DataFrame, column: str) -> pd.Series:
    return runs.groupby(column, sort=False)["win_rate"].mean()


def ranking(wins: pd.Series) -> str:
    """Such as "CQL wins 98.00% and FQI 95.00%"."""
    return listed(
        f"{plain(name)} {'' if place else 'wins '}{rate:.2%}"
        for place, (name, rate) in enumerate(wins.sort_values(ascending=False).items())
    )


def by_dataset(title: str, note: str, runs: pd.DataFrame, labels: Mapping[str, str]) -> Table:
    """Win rates with a column for each dataset. A seed's two targets are averaged."""
    keys, datasets = list(labels), list(runs["dataset"].unique())
    wins = runs.groupby([*keys, "seed", "dataset"], sort=False)["win_rate"].mean().reset_index()

    def cells(group: pd.DataFrame) -> Iterable[str]:
        return (mean_and_sd(group["win_rate"][group["dataset"] == name], 100) for name in datasets)

    return Table(
        title,
        f"Exact win rate in %. {note} Mean ± standard deviation over seeds.",
        [*labels.values(), *datasets],
        [[*map(str, names), *cells(group)] for names, group in wins.groupby(keys, sort=False)],
        labels=len(labels),
    )


def with_boards(runs: pd.DataFrame) -> pd.DataFrame:
    return runs.assign(board=runs["size"].map(board_name))
