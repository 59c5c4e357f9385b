"""An assessment's summary in words, for the terminal and the page."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from offshift.files import Row

Summary = Mapping[str, Any]

WIDTH = 100


def size_line(summary: Summary) -> str:
    coverage = summary["coverage"]
    states = f"{coverage['states']:,} states"
    if "features" in coverage:
        states = f"{coverage['features']:,} features"
    return (
        f"{summary['transitions']:,} transitions, {states}, "
        f"{coverage['actions']:,} actions, gamma = {summary['gamma']:g}"
    )


def coverage_line(summary: Summary) -> str:
    coverage = summary["coverage"]
    if "features" in coverage:
        return (
            f"In {coverage['rows_with_a_choice']:.0%} of its rows, the behaviour had a real chance "
            "of taking more than one action."
        )
    return (
        f"The log tries {coverage['pairs_tried']:,} of the {coverage['pairs']:,} state–action "
        "pairs in the states that it reaches. "
        f"Median rows for a tried pair: {coverage['median_rows']:,.0f}."
    )


def main_estimates(summary: Summary) -> list[Row]:
    """Each policy's first."""
    first: dict[str, Row] = {}
    for row in summary["estimates"]:
        first.setdefault(row["policy"], row)
    return list(first.values())


def number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value + 0.0:.4g}"


def interval_text(row: Summary, prefix: str = "") -> str:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return f"{'-inf' if low is None else number(low)} to {'inf' if high is None else number(high)}"


def estimate_table(
    estimates: Sequence[Summary], comparisons: Sequence[Summary] = ()
) -> list[list[str]]:
    """The header, then a row of cells for each estimate. Main ones come with their comparisons."""
    columns: dict[str, list[str]] = {
        "policy": [
            _printable(row["policy"]) + ("" if comparisons else f", {row['estimator']}")
            for row in estimates
        ],
        "value": [number(row["value"]) for row in estimates],
        "95% interval": [
            interval_text(row) + ("" if row["informative"] else " *") for row in estimates
        ],
    }
    if comparisons:
        sampling = [interval_text(row, "sampling_") for row in estimates]
        if sampling != [interval_text(row) for row in estimates]:
            columns["sampling error alone"] = sampling
        # Even a slight chance of leaving the data can explain a wide interval.
        shares = [row["unsupported"] for row in estimates]
        columns["unsupported"] = [
            "<0.1%" if 0 < share < 0.001 else f"{share:.1%}" for share in shares
        ]
        verdicts = {row["policy"]: row["verdict"] for row in comparisons}
        columns["verdict"] = [verdicts.get(row["policy"], "") for row in estimates]
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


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
    table = estimate_table(main, summary["comparisons"])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    wanted = "; ".join(
        f"action {pair['action']!r:.60} in state {pair['state']!r:.60}"
        for pair in summary["more_data"][:3]
    )
    rule = [f"- {line['condition']}: {line['advice']}" for line in summary.get("rule", [])]
    blocks = [
        _wrapped(summary["findings"]),
        [size_line(summary)],
        ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table],
        _wrapped(estimate_notes(main)),
        ["The short rule:", *_wrapped(rule)] if rule else [],
        _wrapped(
            [coverage_line(summary), *[f"More data would help most for {wanted}."] * bool(wanted)]
        ),
        ["Assumed:", *_wrapped(f"- {line}" for line in summary["assumptions"])],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _wrapped(lines: Iterable[str]) -> list[str]:
    return [
        textwrap.fill(_printable(line), WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in lines
    ]


def _printable(text: str) -> str:
    """A label must not pass for a command to the terminal."""
    return "".join(mark if mark.isprintable() else repr(mark)[1:-1] for mark in text)
