"""What a study found, in sentences computed from its tables."""

from collections.abc import Iterator, Mapping

import pandas as pd

from offshift.display.spread import over_seeds
from offshift.display.tables import select
from offshift.report.compare_sections import compare_answers
from offshift.settings.warm_start import UNINFORMED
from offshift.studies.gridworld.paper_tables import failed_fits


def answers(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """One or more sentences for each table that is present."""
    writers = {
        "gridworld": _distribution,
        "ablation": _ablation,
        "degree": _degree,
        "sweep": _sweep,
        "data_size": _data_size,
        "ope": _estimates,
        "ope_error": _errors,
        "calibration": _calibration,
        "warm_start": _warm_start,
    }
    # Many logs say more than the seeds' few.
    if "ope_error" in tables:
        del writers["ope"]
    present = [name for name in writers if name in tables]
    failures = [line for name in present for line in _failures(name, tables[name])]
    lines = [line for name in present for line in writers[name](tables[name])]
    return failures + lines + (list(compare_answers(tables)) if "compare" in tables else [])


def distribution_gaps(scores: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Uniform minus non-uniform win rate, paired by seed and averaged over the two targets."""
    wins = (
        scores.groupby([*by, "seed", "dataset"], sort=False)["win_rate"].mean().unstack(sort=False)
    )
    if not {"uniform", "non_uniform"} <= set(wins):
        return pd.DataFrame()
    paired = wins.assign(gap=wins["uniform"] - wins["non_uniform"]).reset_index()
    means = paired.groupby(by, sort=False)[["uniform", "non_uniform"]].mean().reset_index()
    return over_seeds(paired, by, "gap").merge(means)


def points(gap: pd.Series) -> str:
    interval = f" (95% interval {gap['low'] * 100:.2f} to {gap['high'] * 100:.2f})"
    return f"{gap['mean'] * 100:.2f} points{interval if gap['seeds'] > 1 else ' (one seed)'}"


def _failures(name: str, scores: pd.DataFrame) -> Iterator[str]:
    if len(failed := failed_fits(scores)):
        models = f" ({', '.join(failed['model'].unique())})" if "model" in failed else ""
        yield (
            f"{len(failed)} of the {scores['failed'].count()} fits in {name}.csv failed{models}: "
            "they end worse than predicting the mean, so their scores say nothing of the data."
        )


def _distribution(scores: pd.DataFrame) -> Iterator[str]:
    for size, board in select(scores, env="custom").groupby("size", sort=False):
        means = board.groupby("model")["win_rate"].mean()
        limits = f"The best possible is {means['optimal']:.2%}"
        limits += f", and the teacher wins {means['dqn']:.2%}." if "dqn" in means else "."
        gaps = distribution_gaps(board.dropna(subset="target"), ["model"])
        if gaps.empty:
            yield f"{size}×{size} Gridworld: {limits}"
            continue
        best = gaps.loc[(gaps["uniform"] + gaps["non_uniform"]).idxmax()]
        yield (
            f"On the {size}×{size} Gridworld, non-uniform data costs {points(best)}: "
            f"{best['model']} wins {best['uniform']:.2%} from uniform data and "
            f"{best['non_uniform']:.2%} from logs of play, averaged over both targets. "
            f"{limits}"
        )


def _ablation(scores: pd.DataFrame) -> Iterator[str]:
    if len(gaps := distribution_gaps(scores, ["step"])):
        first, last = gaps.iloc[0], gaps.iloc[-1]
        yield (
            f"The gap between uniform and non-uniform data is {points(first)} at the ablation's "
            f"first step, and {points(last)} at its last."
        )


def _degree(scores: pd.DataFrame) -> Iterator[str]:
    means = scores.groupby("degree")["win_rate"].mean()
    yield f"Polynomial degree {means.idxmax()} wins most, on average: {means.max():.1%}."


def _sweep(scores: pd.DataFrame) -> Iterator[str]:
    means = scores.groupby("point")["win_rate"].mean()
    yield f"The sweep's best teacher wins {means.max():.2%}, with {means.idxmax()}."


def _data_size(scores: pd.DataFrame) -> Iterator[str]:
    rows = scores["dataset_rows"].max()
    for size, runs in select(scores, dataset_rows=rows).groupby("size"):
        logs = runs.groupby("epsilon")["win_rate"].mean()
        played = f", and the best log (ε = {logs.idxmax():g}) {logs.max():.1%}" if len(logs) else ""
        uniform = select(runs, dataset="uniform")["win_rate"].mean()
        yield f"With {rows:,} rows at {size}×{size}, a uniform sample wins {uniform:.1%}{played}."


def _estimates(estimates: pd.DataFrame) -> Iterator[str]:
    for env, runs in select(estimates, estimator="dice").groupby("env", sort=False):
        truth, error = runs["truth"].iloc[0], (runs["value"] - runs["truth"]).abs().mean()
        share = f" ({error / abs(truth):.1%})" if truth else ""
        held = runs["truth"].between(runs["low"], runs["high"]).sum()
        yield (
            f"On {env}, DICE misses the exact value, {truth:.4g}, by {error:.2g}{share} on "
            f"average. Its 95% interval holds that value for {held} of {len(runs)} logs."
        )


def _errors(errors: pd.DataFrame) -> Iterator[str]:
    for row in select(errors, estimator="dice").itertuples():
        yield (
            f"Over {row.datasets} logs of {row.env}, DICE's error is {row.relative_rmse:.1%} of "
            f"the exact value (RMSE), and its 95% interval holds it for {row.coverage:.1%}."
        )


def _calibration(cells: pd.DataFrame) -> Iterator[str]:
    coverage = select(cells, estimator="dice")["coverage"]
    yield (
        f"In calibration, DICE's 95% interval holds the truth for {coverage.mean():.1%} of logs, "
        f"and for {coverage.min():.1%} in its worst cell."
    )


def _warm_start(starts: pd.DataFrame) -> Iterator[str]:
    for env, rows in starts.groupby("env", sort=False):
        regret = rows.set_index("init")["regret"]
        cold = regret.filter(UNINFORMED)
        if "dice" in regret and cold.min() > 0:
            saved = 1 - regret["dice"] / cold.min()
            yield (
                f"With logs from {env}, starting Q-learning from DICE's table "
                f"{'saves' if saved >= 0 else 'adds'} {abs(saved):.0%} of the regret of the best "
                f"start that uses no data ({cold.idxmin()}): {regret['dice']:.2g} against "
                f"{cold.min():.2g}."
            )
