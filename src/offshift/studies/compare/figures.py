"""Figures of the `compare` study."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.display.labels import plain
from offshift.display.style import COLOURS, MARKERS, figure_file
from offshift.display.tables import select
from offshift.studies.compare.summaries import learned

_SCORE = "Normalised score"


def plot_scores(path: str | Path, scores: pd.DataFrame) -> None:
    """Learner × dataset for each world, with the behaviour's own score in the first row."""
    scores = scores.dropna(subset="dataset")
    learners, datasets = scores["learner"].unique(), scores["dataset"].unique()
    size = 1.6 + 0.55 * len(datasets), 1.2 + 0.33 * len(learners)
    with _panels(path, scores["env"].unique(), size, columns=2) as panels:
        for env, axes in panels.items():
            means = (
                scores[scores["env"] == env].groupby(["learner", "dataset"])["normalized"].mean()
            )
            grid = means.unstack().reindex(index=learners, columns=datasets).to_numpy(float)
            axes.imshow(grid, cmap="Blues", vmin=0, vmax=1.15, aspect="auto")
            for (row, column), value in np.ndenumerate(grid):
                text = "–" if np.isnan(value) else f"{value:z.2f}"
                colour = "white" if value > 0.65 else "black"
                axes.text(column, row, text, ha="center", va="center", size=9, color=colour)
            axes.set_xticks(range(len(datasets)), map(plain, datasets), rotation=30, ha="right")
            axes.set_yticks(range(len(learners)), map(plain, learners))
            axes.grid(False)


def plot_interquartile_means(path: str | Path, summary: pd.DataFrame) -> None:
    summary = summary.assign(dataset=summary["dataset"].fillna("all datasets"))
    learners = list(summary["learner"].unique())
    size = 2.6, 0.9 + 0.28 * len(learners)
    with _panels(path, summary["dataset"].unique(), size, sharex=True, sharey=True) as panels:
        for row in summary.itertuples():
            place, axes = learners.index(row.learner), panels[row.dataset]
            colour = COLOURS[place % len(COLOURS)]
            axes.plot([row.low, row.high], [place, place], color=colour)
            axes.plot(row.iqm, place, "o", color=colour)
            axes.set_yticks(range(len(learners)), map(plain, learners))
            axes.set_ylim(len(learners) - 0.5, -0.5)
            axes.figure.supxlabel(f"{_SCORE}: interquartile mean and 95% interval", size=10)


def plot_against_data(path: str | Path, scores: pd.DataFrame, datasets: pd.DataFrame) -> None:
    """Schweighofer et al.'s picture: a dot for each world and dataset, coloured by its score."""
    keys = ["env", "dataset"]
    places = datasets.groupby(keys)[["relative_pairs", "normalized"]].mean().reset_index()
    means = learned(scores).groupby([*keys, "learner"], sort=False)["normalized"].mean()
    points = means.reset_index(name="score").merge(places, on=keys)
    markers = dict(zip(points["dataset"].unique(), cycle(MARKERS)))
    with _panels(
        path, points["learner"].unique(), (3.4, 2.9), 3, sharex=True, sharey=True
    ) as panels:
        for learner, axes in panels.items():
            for dataset, marker in markers.items():
                part = select(points, learner=learner, dataset=dataset)
                style = {"marker": marker, "vmin": 0, "vmax": 1, "edgecolors": "grey", "s": 55}
                dots = axes.scatter(
                    part["relative_pairs"], part["normalized"], c=part["score"], **style
                )
                axes.plot([], [], marker, color="grey", label=plain(dataset))
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
        if panels:
            figure = axes.figure
            figure.colorbar(dots, ax=figure.axes, label=f"The learner's {_SCORE.lower()}")
            figure.supxlabel("Coverage: distinct state–action pairs over the replay's", size=10)
            figure.supylabel("The dataset's normalised return", size=10)
            figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)


def plot_selection(path: str | Path, estimates: pd.DataFrame) -> None:
    """Estimate against truth. A value far off the scale is drawn at its edge."""
    styles = dict(zip(estimates["env"].unique(), zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    pairs = estimates["estimator"].map(plain) + " on " + estimates["dataset"].map(plain) + " logs"
    pairs = pairs.astype(str).loc[estimates.sort_values("estimator", kind="stable").index]
    columns = min(max(estimates["dataset"].nunique(), 2), 4)
    with _panels(path, pairs.unique(), (3.4, 3.1), columns, sharex=True, sharey=True) as panels:
        for (pair, env, informative), part in estimates.groupby([pairs, "env", "informative"]):
            axes, (colour, marker) = panels[pair], styles[env]
            look = {"color": colour, "mfc": colour if informative else "none", "ms": 5}
            guesses = part["normalized"].clip(-0.5, 1.5)
            axes.plot(part["normalized_truth"].clip(-0.5), guesses, marker, alpha=0.7, **look)
        for axes in panels.values():
            axes.axline((0, 0), slope=1, color="black", lw=0.6)
        if panels:
            axes.figure.supxlabel("True normalised value", size=10)
            axes.figure.supylabel("Estimate", size=10)
            marks = [
                axes.plot([], [], m, color=c, label=plain(e))[0] for e, (c, m) in styles.items()
            ]
            axes.figure.legend(handles=marks, loc="outside upper center", ncols=4)


@contextmanager
def _panels(
    path: str | Path, titles: Any, size: tuple[float, float], columns: int = 4, **sharing: bool
) -> Iterator[dict[str, Any]]:
    columns = max(min(columns, len(titles)), 1)
    rows = max(ceil(len(titles) / columns), 1)
    with figure_file(path, max(size[0] * columns + 0.8, 5), size[1] * rows + 0.5) as figure:
        every = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()  # type: ignore[call-overload]
        for axes, title in zip(every, titles, strict=False):
            axes.set_title(plain(title))
        for spare in every[len(titles) :]:
            spare.remove()
        yield dict(zip(titles, every, strict=False))
