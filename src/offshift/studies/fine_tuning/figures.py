"""The figure of the warm start with networks."""

from pathlib import Path

import pandas as pd

from offshift.display.labels import plain, target_name
from offshift.display.spread import over_seeds
from offshift.display.style import COLOURS, figure_file
from offshift.display.tables import select
from offshift.settings.fine_tuning import WITH_LOG

_COLOURS = {"fitted_q": COLOURS[0], "learner": COLOURS[2], "cloning": COLOURS[4], "fresh": "black"}
_MARKERS = {"fitted_q": "o", "learner": "s", "cloning": "^", "fresh": "x"}


def plot_curves(path: str | Path, curves: pd.DataFrame) -> None:
    """A panel for each world and target. A start with the log in its replay is dashed."""
    envs, targets = curves["env"].unique(), curves["target"].unique()
    width = max(4.2 * len(targets), 6.4)
    with figure_file(path, width, 1.0 + 2.8 * len(envs)) as figure:
        grid = figure.subplots(len(envs), len(targets), squeeze=False, sharey="row")
        for env, row in zip(envs, grid, strict=True):
            for target, axes in zip(targets, row, strict=True):
                here = select(curves, env=env, target=target)
                for start, runs in here.groupby("start", sort=False):
                    kind, found = (
                        start.removesuffix(WITH_LOG),
                        over_seeds(runs, ["checkpoint"], "normalized"),
                    )
                    steps, colour = runs.groupby("checkpoint")["steps"].mean(), _COLOURS[kind]
                    look = {"ls": "-" if kind == start else "--", "marker": _MARKERS[kind], "ms": 3}
                    axes.plot(steps, found["mean"], color=colour, label=plain(start), **look)
                    axes.fill_between(
                        steps, found["low"], found["high"], color=colour, alpha=0.08, lw=0
                    )
                means = here.groupby(["start", "checkpoint"])["normalized"].mean()
                axes.set_ylim(max(min(means.min(), 0), -1) - 0.05, max(means.max(), 1) + 0.05)
                axes.set(
                    title=f"{plain(env)}, logs of {target_name(target)}", xlabel="Online steps"
                )
                axes.xaxis.set_major_formatter("{x:,.0f}")
                axes.locator_params(axis="x", nbins=5)
            row[0].set_ylabel("Normalised value")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
