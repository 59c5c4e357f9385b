"""The study's report: its answers, tables, figures and settings on one page."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from offshift.display.spread import mean_and_sd
from offshift.display.tables import Table, read_results
from offshift.files import read_json
from offshift.report.compare_sections import compare_tables
from offshift.report.page import embed_png, render_page
from offshift.report.study_answers import answers, distribution_gaps, points
from offshift.studies.gridworld.paper_tables import paper_tables

CAPTIONS = {
    "visitation": "Where each dataset's rows lie, on the first board and seed.",
    "predictions": "Predicted against actual values, on a sample of the fitted rows.",
    "learning_curves": "The teachers' training. Early points count only the games that end soon.",
    "board": "A layout that the learned policies find hard, with each one's moves.",
    "degree": "Win rate and regression error against polynomial degree.",
    "sweep": "The teacher's exact win rate at each point of the sweep.",
    "data_size": "Win rate against the number of rows collected.",
    "ablation": "Each step adds one change to those above it.",
    "ope": "Each estimate with its 95% interval, against the exact value.",
    "neural_dice": "How neural DICE approaches the closed form.",
    "calibration": "Interval coverage, error and width against the size of the log.",
    "warm_start": "Q-learning from each starting table.",
    "compare": "Mean normalised score of each learner on each dataset, below the behaviour's own.",
    "compare_summary": "Each learner over all worlds.",
    "compare_datasets": "Each dataset's return and coverage, coloured by what was learned from it.",
    "selection": "What each estimator makes of the pooled policies, against their true values.",
    "warm_start_sweep": "Regret against the target's quality and the size of the log.",
}


def study_page(results: Sequence[str], manifest: Mapping[str, Any]) -> str:
    """Show the tables and figures among a study's files."""
    paths = [Path(file) for file in results]
    tables = _read_tables(paths)
    figures = [path for path in paths if path.match("figures/*.png")]
    logs = [path.parent.name for path in paths if path.match("assess/*/report.html")]
    return render_page(
        "study.html",
        found=answers(tables),
        tables=list(_tables(tables)),
        figures=[(embed_png(path), CAPTIONS.get(path.stem, path.stem)) for path in figures],
        logs=logs,
        versions=manifest["versions"],
        settings={
            name: json.dumps(value, indent=1) for name, value in manifest["settings"].items()
        },
    )


def findings(results: Sequence[str]) -> list[str]:
    """The page's answers, and what each log's assessment found."""
    paths = [Path(file) for file in results]
    return answers(_read_tables(paths)) + [
        f"{path.parent.name}: {' '.join(read_json(path)['findings'])}"
        for path in paths
        if path.match("assess/*/summary.json")
    ]


def _read_tables(paths: Sequence[Path]) -> dict[str, pd.DataFrame]:
    return {path.stem: read_results(path) for path in paths if path.match("tables/*.csv")}


def _tables(tables: Mapping[str, pd.DataFrame]) -> Iterator[Table]:
    if "gridworld" in tables:
        yield from paper_tables(tables["gridworld"])
    for name, write in {
        "coverage": _coverage,
        "ablation": _ablation,
        "ope": _estimates,
        "ope_error": _errors,
        "warm_start": _warm_start,
    }.items():
        if name in tables and (table := write(tables[name])).rows:
            yield table
    if "compare" in tables:
        yield from (table for table in compare_tables(tables) if table.rows)


def _coverage(coverage: pd.DataFrame) -> Table:
    columns = {
        "rows": ("Rows", 1, 0),
        "state_share": ("States, %", 100, 1),
        "pair_share": ("Pairs, %", 100, 1),
        "entropy_bits": ("Entropy, bits", 1, 1),
        "optimal_pairs_covered": ("Optimal play, %", 100, 1),
    }
    return Table(
        "Coverage",
        "The share of states, of state–action pairs and of the optimal policy's moves that each "
        "dataset shows. Mean ± standard deviation over seeds.",
        ["Board", "Dataset", *(title for title, _, _ in columns.values())],
        [
            [
                f"{size}×{size}",
                name,
                *(mean_and_sd(runs[c], *how[1:]) for c, how in columns.items()),
            ]
            for (size, name), runs in coverage.groupby(["size", "dataset"], sort=False)
        ],
        labels=2,
    )


def _ablation(scores: pd.DataFrame) -> Table:
    return Table(
        "From the paper's recipe to the default",
        "Exact win rate, averaged over seeds and both targets. Each step keeps those above it.",
        ["Step", "Uniform", "Non-uniform", "Gap"],
        [
            [gap["step"], f"{gap['uniform']:.2%}", f"{gap['non_uniform']:.2%}", points(gap)]
            for _, gap in distribution_gaps(scores, ["step"]).iterrows()
        ],
    )


def _estimates(estimates: pd.DataFrame) -> Table:
    rows = []
    for (env, estimator), runs in estimates.groupby(["env", "estimator"], sort=False):
        value, width = mean_and_sd(runs["value"], digits=4), (runs["high"] - runs["low"]).mean()
        used = f"{runs['value'].count()} of {len(runs)}"
        rows.append(
            [env, estimator, value, _number(runs["truth"].iloc[0], ".4f"), _number(width), used]
        )
    return Table(
        "Off-policy estimates",
        "Expected discounted return: mean ± standard deviation over seeds. target_average is the "
        "target's own log, for comparison. A neural run that did not converge gives no estimate.",
        ["Environment", "Estimator", "Estimate", "Exact", "Interval width", "Seeds"],
        rows,
        labels=2,
    )


def _errors(errors: pd.DataFrame) -> Table:
    return Table(
        "Error over many logs",
        "RMSE relative to the exact value, and how often the 95% interval held it.",
        ["Environment", "Estimator", "Logs", "Relative RMSE", "Coverage"],
        [
            [
                row.env,
                row.estimator,
                str(row.datasets),
                _number(row.relative_rmse, ".1%"),
                _number(row.coverage, ".1%"),
            ]
            for row in errors.itertuples()
        ],
        labels=2,
    )


def _warm_start(starts: pd.DataFrame) -> Table:
    return Table(
        "Warm start",
        "Regret is the mean gap between the optimal value and the greedy policy's. Steps are to "
        "95% of optimal, among the runs that got there. Reward includes exploration.",
        ["Environment", "Start", "Regret", "95% interval", "Steps", "Got there", "Reward a step"],
        [
            [
                row.env,
                row.init,
                _number(row.regret, ".4f"),
                f"{row.regret_low:.4f} to {row.regret_high:.4f}",
                _number(row.steps_to_near_optimal, ",.0f"),
                _number(row.reached, ".0%"),
                _number(row.reward_per_step, ".4f"),
            ]
            for row in starts.itertuples()
        ],
        labels=2,
    )


def _number(value: float, style: str = ".3g") -> str:
    return "–" if pd.isna(value) else format(value, style)
