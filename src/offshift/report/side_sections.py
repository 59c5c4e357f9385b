"""What the report says and tabulates of the Gridworld's side studies."""

from collections.abc import Iterator

import pandas as pd

from offshift.display.labels import plain
from offshift.display.tables import Table, select
from offshift.report.section import Results, Section, means_table
from offshift.report.win_rates import by_dataset, lead, mean_wins, points, with_boards

_BOTH_TARGETS = "A seed's two targets are averaged."


def side_sections(results: Results) -> Iterator[Section]:
    writers = {"ablation": _ablation, "degree": _degree, "sweep": _sweep, "data_size": _data_size}
    return (write(results[name]) for name, write in writers.items() if name in results)


def _ablation(scores: pd.DataFrame) -> Section:
    steps = dict(list(scores.groupby("step", sort=False)))
    first, *others = scores["dataset"].unique()
    gaps = {
        name: [points(lead(runs, "dataset", first, name)) for runs in steps.values()]
        for name in others
    }
    wins = mean_wins(scores, "step")
    answers = [
        f"The gap between {plain(first)} and {plain(name)} data is {gap[0]} at the ablation's "
        f"first step, and {gap[-1]} at its last."
        for name, gap in gaps.items()
    ] or [
        f"From {plain(first)} data, the ablation's first step wins {wins.iloc[0]:.2%}, and its "
        f"last {wins.iloc[-1]:.2%}."
    ]
    note = "Each step keeps those above it."
    return Section(
        "ablation",
        "Which changes to the paper's recipe matter?",
        answers,
        {"ablation": "Each step adds one change to those above it."},
        [
            by_dataset("Ablation", f"{note} {_BOTH_TARGETS}", scores, {"step": "Step"}),
            Table(
                "Gaps in the ablation",
                f"The lead of {plain(first)} data over each other dataset, paired by seed. {note}",
                ["Step", *others],
                [list(row) for row in zip(steps, *gaps.values(), strict=True) if gaps],
            ),
        ],
    )


def _degree(scores: pd.DataFrame) -> Section:
    wins = mean_wins(scores, "degree")
    return Section(
        "degree",
        "Which polynomial degree plays best?",
        [f"Polynomial degree {wins.idxmax()} wins most, on average: {wins.max():.1%}."],
        {"degree": "Win rate and regression error against polynomial degree."},
        [by_dataset("Polynomial degree", _BOTH_TARGETS, scores, {"degree": "Degree"})],
    )


def _sweep(scores: pd.DataFrame) -> Section:
    wins = mean_wins(scores, "point")
    table = means_table(
        "Sweep of the teacher's settings",
        "Exact win rate in %.",
        scores.assign(published=scores["published"].mask(scores.duplicated("point"))),
        {"point": "Settings"},
        {"win_rate": ("Ours", 100, 2), "published": ("Published", 100, 1)},
    )
    return Section(
        "sweep",
        "Which settings make the best teacher?",
        [f"The sweep's best teacher wins {wins.max():.2%}, with {wins.idxmax()}."],
        {"sweep": "The teacher's exact win rate at each point of the sweep."},
        [table],
    )


def _data_size(scores: pd.DataFrame) -> Section:
    scores, most, answers = with_boards(scores), scores["dataset_rows"].max(), []
    for board, runs in select(scores, dataset_rows=most).groupby("board", sort=False):
        logs = mean_wins(runs, "epsilon")
        played = f", and the best log (ε = {logs.idxmax():g}) {logs.max():.1%}" if len(logs) else ""
        uniform = select(runs, dataset="uniform")["win_rate"].mean()
        answers.append(
            f"With {most:,} rows at {board}, a uniform sample wins {uniform:.1%}{played}."
        )
    named = scores.assign(
        dataset=scores["epsilon"].map(lambda e: "uniform" if pd.isna(e) else f"log, ε = {e:g}"),
        dataset_rows=scores["dataset_rows"].map("{:,}".format),
    )
    labels = {"board": "Board", "dataset_rows": "Rows"}
    return Section(
        "data_size",
        "How much data is enough?",
        answers,
        {"data_size": "Win rate against the number of rows collected."},
        [by_dataset("Size of the data", _BOTH_TARGETS, named, labels)],
    )
