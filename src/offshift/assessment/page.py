"""The page and the figures of an assessment."""

from collections.abc import Sequence
from typing import Any

from matplotlib.ticker import MaxNLocator

from offshift.assessment.text import (
    Summary,
    coverage_line,
    estimate_notes,
    estimate_table,
    interval_text,
    main_estimates,
    number,
    size_line,
)
from offshift.display.labels import plain
from offshift.display.style import COLOURS, MARKERS, styled
from offshift.report.page import embed_figure, render_page

_KINDS = {"behavior": 0, "improved": 2, "rule": 3}


def log_page(summary: Summary) -> str:
    main = main_estimates(summary)
    checks = [row for row in summary["estimates"] if row not in main]
    return render_page(
        "measured_log.html" if "rule" in summary else "log.html",
        **summary,
        size=size_line(summary),
        coverage_line=coverage_line(summary),
        subject=next(iter(summary["ranking"]), "improved"),
        estimate_table=estimate_table(main, summary["comparisons"]),
        notes=estimate_notes(main),
        check_table=estimate_table(
            [row | {"estimator": plain(row["estimator"])} for row in checks]
        ),
        gain_table=[
            [row["policy"], row["verdict"], number(row["gain"]), interval_text(row)]
            for row in summary["comparisons"]
        ],
        check_notes=estimate_notes(checks),
        change_table=[
            [*_pair(row), row.get("steps", "all"), f"{row['rows']:,}", f"{row['logged']:.0%}"]
            for row in summary["changes"]
        ],
        wanted_table=[
            [*_pair(row), f"{row['rows']:,}", f"{row['share']:.1%}"] for row in summary["more_data"]
        ],
        **_of_learners(summary["learners"]) if summary.get("learners") else {},
        values_figure=_values_figure(main, summary["gamma"]),
        **_of_features(summary) if "rule" in summary else _of_labels(summary),
    )


def _of_learners(contest: Summary) -> dict[str, Any]:
    return {
        "learner_table": estimate_table(contest["candidates"]),
        "skipped_learners": [f"{name}: {why}" for name, why in contest["skipped"].items()],
    }


def _of_labels(summary: Summary) -> dict[str, Any]:
    return {"coverage_figure": _coverage_figure(summary["coverage"]["pairs_by_rows"])}


def _of_features(summary: Summary) -> dict[str, Any]:
    return {
        "rule_table": [
            [line["condition"], line["advice"], f"{line['share']:.0%}"] for line in summary["rule"]
        ],
        "drivers_figure": _drivers_figure(summary["drivers"]) if summary["drivers"] else None,
        "action_table": [
            [
                str(row["action"])[:200],
                *(f"{row[key]:.1%}" for key in ("share", "absent", "advised")),
            ]
            for row in summary["coverage"]["by_action"]
        ],
        "ratio_table": [
            [
                row["policy"],
                f"{row['effective_rows']:,.0f}",
                *(f"{ratio + 0.0:.2f}" for ratio in row["percentiles"].values()),
                f"{row['negative'] + 0.0:.1%}",
            ]
            for row in summary["ratios"]
        ],
    }


def _drivers_figure(drivers: Sequence[Summary]) -> str:
    with styled(5.6, 1.0 + 0.28 * len(drivers)) as figure:
        axes = figure.subplots()
        axes.barh(range(len(drivers)), [row["share"] for row in drivers], color=COLOURS[0])
        axes.set_yticks(
            range(len(drivers)), [row["feature"][:30] for row in drivers], parse_math=False
        )
        axes.set(xlabel="share of the gain that is lost without it", ylabel="feature")
        axes.invert_yaxis()
        axes.yaxis.grid(False)
        axes.xaxis.set_major_formatter("{x:.0%}")
        return embed_figure(figure)


def _pair(row: Summary) -> list[str]:
    return [str(row[key])[:200] for key in ("state", "action")]


def _values_figure(estimates: Sequence[Summary], gamma: float) -> str:
    known = [row[key] for row in estimates for key in ("low", "value", "high")]
    lowest, highest = (pick(x for x in known if x is not None) for pick in (min, max))
    beyond = (highest - lowest) / 5 or 1
    with styled(5.6, 1.0 + 0.45 * len(estimates)) as figure:
        axes = figure.subplots()
        for place, row in enumerate(estimates):
            kind = _KINDS.get(row["policy"], 1)
            for end, edge, arrow in (
                ("low", lowest - beyond, "<"),
                ("high", highest + beyond, ">"),
            ):
                tip, marker = (edge, arrow) if row[end] is None else (row[end], "|")
                axes.plot(
                    [row["value"], tip], [place] * 2, c=COLOURS[kind], marker=marker, markevery=[1]
                )
            axes.plot(row["value"], place, MARKERS[kind], c=COLOURS[kind])
        names = [row["policy"][:30] for row in estimates]
        axes.set_yticks(range(len(estimates)), names, parse_math=False)
        axes.set(
            xlabel=f"expected discounted return (γ = {gamma:g})",
            ylabel="policy",
            ylim=(len(estimates) - 0.5, -0.5),
        )
        return embed_figure(figure)


def _coverage_figure(pairs_by_rows: dict[str, int]) -> str:
    with styled(5.6, 2.6) as figure:
        axes = figure.subplots()
        colours = [COLOURS[1]] + [COLOURS[0]] * (len(pairs_by_rows) - 1)
        bars = axes.bar(list(pairs_by_rows), list(pairs_by_rows.values()), color=colours)
        axes.bar_label(bars, fmt="{:,.0f}")
        axes.set(xlabel="rows in the log (0: untried)", ylabel="state–action pairs")
        axes.margins(y=0.12)
        axes.xaxis.grid(False)
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        return embed_figure(figure)
