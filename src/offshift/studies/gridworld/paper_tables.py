"""The paper's Tables II, III and IV, with our figure beside each of its own."""

import pandas as pd

from offshift.display.labels import board_name
from offshift.display.spread import mean_and_sd
from offshift.display.tables import Table, select
from offshift.studies.gridworld.methods import learners, value_models
from offshift.studies.gridworld.published import TABLE_II, TABLE_III, TABLE_IV
from offshift.studies.gridworld.q_rows import TARGETS

_LEGEND = "Mean ± standard deviation over seeds, with the published figure in brackets."
_METRICS = {"win_rate": "Win rate, %", "acr": "Cumulative reward", "ael": "Episode length"}


def paper_tables(scores: pd.DataFrame) -> list[Table]:
    tables = [_table_ii(scores), _table_iii(scores), _table_iv(scores)]
    return [table for table in tables if table.rows]


def failed_fits(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of fits that ended worse than predicting the mean."""
    return scores[scores["failed"].eq(True)] if "failed" in scores else scores[:0]


def _cell(rows: pd.DataFrame, published: float | None = None, metric: str = "win_rate") -> str:
    ours = mean_and_sd(rows[metric], 100 if metric == "win_rate" else 1)
    if failed := len(failed_fits(rows)):
        ours += f" ({failed} of {len(rows)} failed)"
    return ours if published is None else f"{ours} [{published:g}]"


def _table_ii(scores: pd.DataFrame) -> Table:
    size = 4 if 4 in scores["size"].array else scores["size"].iloc[0]
    fits, rows = select(value_models(scores), size=size), []
    for (model, dataset, target), runs in fits.groupby(["model", "dataset", "target"], sort=False):
        published = TABLE_II.get((model, dataset), {}) if size == 4 else {}
        cells = [
            _cell(runs, published[metric][TARGETS.index(target)] if published else None, metric)
            for metric in _METRICS
        ]
        rows.append([model, dataset, target, *cells, _cell(runs, metric="rmse")])
    return Table(
        f"Table II: models on the {board_name(size)} board",
        f"Played exactly, from every start. {_LEGEND}",
        ["Model", "Dataset", "Target", *_METRICS.values(), "Regression RMSE"],
        sorted(rows, key=lambda row: row[0]),
        labels=3,
    )


def _table_iii(scores: pd.DataFrame) -> Table:
    rows = []
    for key, runs in scores.dropna(subset="target").groupby(
        ["dataset", "env", "size", "model"], sort=False
    ):
        dataset, env, size, model = key
        if key in TABLE_III or model == "mlp":
            published = TABLE_III.get(key, (None, None))
            cells = [
                _cell(select(runs, target=t), p) for t, p in zip(TARGETS, published, strict=True)
            ]
            rows.append([dataset, env, board_name(size), model, *cells])
    return Table(
        "Table III: boards and environments",
        f"Win rate in %: exact on the custom board, from sampled games in MiniGrid. {_LEGEND}",
        ["Dataset", "Environment", "Board", "Model", *TARGETS],
        sorted(rows, key=lambda row: row[0] != "uniform"),
        labels=4,
    )


def _table_iv(scores: pd.DataFrame) -> Table:
    rows, datasets = [], list(scores["dataset"].dropna().unique())
    for size, runs in select(scores, env="custom").groupby("size", sort=False):
        published = TABLE_IV.get(size, {})
        mlp = select(runs, model="mlp", target="q_current")
        cells = [_cell(select(mlp, dataset=name), published.get(name)) for name in datasets]
        dqn = _cell(select(runs, model="dqn"), published.get("dqn"))
        best = mean_and_sd(select(runs, model="optimal")["win_rate"], 100, digits=3)
        rows.append([board_name(size), *cells, dqn, best])
    return Table(
        "Table IV: offline models and their teacher",
        f"Exact win rate in %, the MLP's on the current Q target. {_LEGEND} "
        "The published non-uniform figure at 6×6 is the polynomial's.",
        ["Board", *(f"MLP, {name}" for name in datasets), "DQN", "Optimal"],
        rows,
    )


def learner_table(scores: pd.DataFrame) -> Table:
    learned = learners(scores)
    datasets = list(learned["dataset"].unique())
    return Table(
        "Learners that see only transitions",
        "Exact win rate in %. Mean ± standard deviation over seeds. The paper has no such table.",
        ["Board", "Learner", *datasets],
        [
            [board_name(size), model, *(_cell(select(runs, dataset=name)) for name in datasets)]
            for (size, model), runs in learned.groupby(["size", "model"], sort=False)
        ],
        labels=2,
    )
