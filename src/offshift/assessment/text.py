"""An assessment's summary in words, for the terminal and the page."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

Summary = Mapping[str, Any]

WIDTH = 100


def size_line(summary: Summary) -> str:
    coverage = summary["coverage"]
    return (
        f"{summary['transitions']:,} transitions, {coverage['states']:,} states, "
        f"{coverage['actions']:,} actions, gamma = {summary['gamma']:g}"
    )


def coverage_line(summary: Summary) -> str:
    coverage = summary["coverage"]
    return (
        f"The log tries {coverage['pairs_tried']:,} of the {coverage['pairs']:,} state–action "
        "pairs in the states that it reaches. "
        f"Median rows for a tried pair: {coverage['median_rows']:,.0f}."
    )


def main_estimates(summary: Summary) -> list[Summary]:
    return [row for row in summary["estimates"] if row["estimator"] == "dice"]


def estimate_table(estimates: Iterable[Summary]) -> list[list[str]]:
    """The header, then a row of cells for each estimate."""
    rows = [["policy", "value", "95% interval", "unsupported"]]
    for row in estimates:
        low = "-inf" if row["low"] is None else _number(row["low"])
        high = "inf" if row["high"] is None else _number(row["high"])
        interval = f"{low} to {high}" + ("" if row["informative"] else " *")
        # Even a slight chance of leaving the data can explain a wide interval.
        unsupported = "<0.1%" if 0 < row["unsupported"] < 0.001 else f"{row['unsupported']:.1%}"
        name = row["policy"] + ("" if row["estimator"] == "dice" else f", {row['estimator']}")
        rows.append([name, _number(row["value"]), interval, unsupported])
    return rows


def estimate_notes(estimates: Iterable[Summary]) -> list[str]:
    """Each note once, after the policies that it concerns."""
    concerned: dict[str, dict[str, None]] = {}
    for row in estimates:
        for note in row["notes"]:
            concerned.setdefault(note, {})[row["policy"]] = None
    return [
        f"{'* ' * note.startswith('Uninformative')}{', '.join(policies)}: {note}"
        for note, policies in concerned.items()
    ]


def summary_text(summary: Summary) -> str:
    main = main_estimates(summary)
    table = estimate_table(main)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    wanted = "; ".join(
        f"action {pair['action']!r:.60} in state {pair['state']!r:.60}"
        for pair in summary["more_data"][:3]
    )
    blocks = [
        _wrapped(summary["findings"]),
        [size_line(summary)],
        ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table],
        _wrapped(estimate_notes(main)),
        _wrapped([coverage_line(summary), f"More data would help most for {wanted}."]),
        ["Assumed:", *_wrapped(f"- {line}" for line in summary["assumptions"])],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _wrapped(lines: Iterable[str]) -> list[str]:
    return [
        textwrap.fill(line, WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    ]


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"
