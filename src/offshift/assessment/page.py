"""The page and the figures of an assessment."""

from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from offshift.assessment.text import (
    Summary,
    coverage_line,
    estimate_notes,
    estimate_table,
    main_estimates,
    size_line,
)
from offshift.display.style import COLOURS, MARKERS, styled
from offshift.report.page import embed_figure, render_page

_POLICIES = ("behavior", "target", "improved")


def log_page(summary: Summary) -> str:
    main = main_estimates(summary)
    checks = [row for row in summary["estimates"] if row not in main]
    return render_page(
        "log.html",
        **summary,
        size=size_line(summary),
        coverage_line=coverage_line(summary),
        subject="target" if len(main) == len(_POLICIES) else "improved",
        estimate_table=estimate_table(main),
        notes=estimate_notes(main),
        check_table=[cells[:-1] for cells in estimate_table(checks)],
        check_notes=estimate_notes(checks),
        change_table=[
            [row["state"], row["action"], f"{row['rows']:,}", f"{row['logged']:.0%}"]
            for row in summary["changes"]
        ],
        wanted_table=[
            [row["state"], row["action"], f"{row['rows']:,}", f"{row['share']:.1%}"]
            for row in summary["more_data"]
        ],
        values_figure=_values_figure(main, summary["gamma"]),
        coverage_figure=_coverage_figure(summary["coverage"]["pairs_by_rows"]),
    )


def _values_figure(estimates: Sequence[Summary], gamma: float) -> str:
    known = [row[key] for row in estimates for key in ("low", "value", "high")]
    lowest, highest = (pick(x for x in known if x is not None) for pick in (min, max))
    beyond = (highest - lowest) / 5 or 1
    with styled(5.6, 1.0 + 0.45 * len(estimates)) as figure:
        axes = figure.subplots()
        for place, row in enumerate(estimates):
            kind = _POLICIES.index(row["policy"])
            for end, edge, arrow in (
                ("low", lowest - beyond, "<"),
                ("high", highest + beyond, ">"),
            ):
                tip, marker = (edge, arrow) if row[end] is None else (row[end], "|")
                axes.plot(
                    [row["value"], tip], [place] * 2, c=COLOURS[kind], marker=marker, markevery=[1]
                )
            axes.plot(row["value"], place, MARKERS[kind], c=COLOURS[kind])
        axes.set_yticks(range(len(estimates)), [row["policy"] for row in estimates])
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
