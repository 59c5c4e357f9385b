"""What the report says and tabulates of off-policy evaluation."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import listed, plain
from offshift.display.spread import mean_and_sd
from offshift.display.tables import Table, select
from offshift.report.section import Results, Section, number, rows_table

_LABELS = {"env": "World", "estimator": "Estimator"}
_ERRORS = {"relative_rmse": ("Relative RMSE", ".1%"), "coverage": ("Intervals that hold", ".1%")}
_ERRORS_NOTE = "RMSE relative to the exact value, and how often the 95% interval held that value."


def ope_sections(results: Results) -> Iterator[Section]:
    if "ope" in results:
        yield _estimation(results["ope"], results.get("ope_error"))
    if "calibration" in results:
        yield _calibration(results["calibration"])


def _estimation(estimates: pd.DataFrame, errors: pd.DataFrame | None) -> Section:
    tables = [_estimates(estimates)]
    if errors is not None:
        columns = {"datasets": ("Logs", ",")} | _ERRORS
        tables.append(rows_table("Error over many logs", _ERRORS_NOTE, errors, _LABELS, columns))
    return Section(
        "ope",
        "What is a policy worth, judged only from another's logs?",
        # Many logs say more than the seeds' few.
        list(_from_seeds(estimates) if errors is None else _from_many_logs(errors)),
        {
            "ope": "Each estimate with its 95% interval, against the exact value.",
            "neural_dice": "How neural DICE approaches the closed form.",
        },
        tables,
    )


def _from_seeds(estimates: pd.DataFrame) -> Iterator[str]:
    estimates = estimates.assign(error=(estimates["value"] - estimates["truth"]).abs())
    for env, world in estimates.groupby("env", sort=False):
        runs = select(world, estimator="dice")
        truth, error = runs["truth"].iloc[0], runs["error"].mean()
        share = f" ({error / abs(truth):.1%})" if truth else ""
        held = runs["truth"].between(runs["low"], runs["high"]).sum()
        yield (
            f"On {plain(env)}, DICE misses the exact value, {truth:.4g}, by {error:.2g}{share} on "
            f"average. Its 95% interval holds that value for {held} of {len(runs)} logs."
            + _other_errors(world, "error", ".2g")
        )


def _from_many_logs(errors: pd.DataFrame) -> Iterator[str]:
    for row in select(errors, estimator="dice").itertuples():
        yield (
            f"Over {row.datasets} logs of {plain(row.env)}, DICE's error is "
            f"{row.relative_rmse:.1%} of the exact value (RMSE), and its 95% interval holds that "
            f"value for {row.coverage:.1%} of them."
            + _other_errors(select(errors, env=row.env), "relative_rmse", ".1%")
        )


def _other_errors(rows: pd.DataFrame, column: str, style: str) -> str:
    errors = rows.groupby("estimator")[column].mean().drop("dice").dropna().sort_values()
    parts = [f"{error:{style}} for {plain(name)}" for name, error in errors.items()]
    return f" The error is {listed(parts)}." if parts else ""


def _estimates(estimates: pd.DataFrame) -> Table:
    return Table(
        "Off-policy estimates",
        "Expected discounted return: mean ± standard deviation over seeds. The target's own log "
        "is there for comparison. A neural run that did not converge gives no estimate.",
        [*_LABELS.values(), "Estimate", "Exact", "Interval width", "Seeds"],
        [
            [
                *names,
                mean_and_sd(runs["value"], digits=4),
                number(runs["truth"].iloc[0], ".4f"),
                number((runs["high"] - runs["low"]).mean()),
                f"{runs['value'].count()} of {len(runs)}",
            ]
            for names, runs in estimates.groupby(list(_LABELS), sort=False)
        ],
        labels=2,
    )


def _calibration(cells: pd.DataFrame) -> Section:
    coverage = select(cells, estimator="dice")["coverage"]
    columns = {"episodes": ("Episodes", ","), "alpha": ("α", "g"), **_ERRORS}
    columns["width"] = "Interval width", ".3g"
    return Section(
        "calibration",
        "Do the intervals hold as often as they claim?",
        [
            f"DICE's 95% interval holds the exact value for {coverage.mean():.1%} of logs, and for "
            f"{coverage.min():.1%} in the worst case of world, size and behaviour."
        ],
        {"calibration": "Error, coverage and width of the intervals against the size of the log."},
        [rows_table("Calibration", _ERRORS_NOTE, cells, _LABELS, columns)],
    )
