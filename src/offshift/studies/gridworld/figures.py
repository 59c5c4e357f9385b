"""Figures of the Gridworld's data and fits."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from offshift.display.labels import plain
from offshift.display.style import COLOURS, MARKERS, figure_file
from offshift.files import Arrays, Row
from offshift.studies.gridworld.q_rows import TARGETS
from offshift.worlds.gridworld import Board


def plot_visitation(path: str | Path, size: int, datasets: dict[str, Arrays]) -> None:
    """The paper's Figure 7: rows by the player's cell, and by state."""
    with figure_file(path, 3.3 * (len(datasets) + 1.3), 3.4) as figure:
        *maps, ranks = figure.subplots(
            1, len(datasets) + 1, width_ratios=[1] * len(datasets) + [1.3]
        )
        shares = {name: data["by_cell"] / data["by_cell"].sum() for name, data in datasets.items()}
        highest = max(share.max() for share in shares.values())
        for axes, (name, share) in zip(maps, shares.items(), strict=True):
            image = axes.imshow(share.reshape(size, size), cmap="cividis", vmin=0, vmax=highest)
            axes.set(title=plain(name), xlabel="Player's column", ylabel="Player's row")
            axes.set(xticks=range(size), yticks=range(size))
            axes.grid(False)
        figure.colorbar(
            image, ax=maps, label="Share of rows", format=PercentFormatter(1), shrink=0.8
        )
        for index, (name, data) in enumerate(datasets.items()):
            edges = np.r_[0, data["states"].cumsum(), Board(size).rows] / Board(size).rows
            line = {"linestyle": ("-", "--", ":")[index % 3], "linewidth": 2, "label": plain(name)}
            ranks.stairs(np.r_[data["visits"], 0], edges, baseline=None, **line)
        ranks.set(xlabel="States, most visited first", ylabel="Rows of that state")
        ranks.xaxis.set_major_formatter(PercentFormatter(1))
        ranks.legend()


def plot_predictions(path: str | Path, fits: Sequence[tuple[Row, list[Row]]]) -> None:
    """The paper's Figure 14: predicted against actual values, on a sample of rows."""
    datasets = list(dict.fromkeys(labels["dataset"] for labels, _ in fits))
    models = list(dict.fromkeys(labels["model"] for labels, _ in fits))
    with figure_file(path, 9, 3.6 * len(datasets)) as figure:
        panels = figure.subplots(
            len(datasets), len(TARGETS), squeeze=False, sharex=True, sharey=True
        )
        for labels, errors in fits:
            style = models.index(labels["model"]) % len(COLOURS)
            for row in errors:
                axes = panels[datasets.index(labels["dataset"]), TARGETS.index(row["policy"])]
                axes.scatter(
                    row["sample"]["actual"],
                    row["sample"]["predicted"],
                    s=9,
                    alpha=0.6,
                    linewidths=0,
                    color=COLOURS[style],
                    marker=MARKERS[style],
                    label=f"{plain(labels['model'])}, RMSE {row['rmse']:.2f}",
                )
                axes.set(title=f"{plain(labels['dataset'])} data, {plain(row['policy'])} target")
        for axes in panels.flat:
            axes.axline((0, 0), slope=1, color="grey", linewidth=0.8, zorder=0)
            axes.set(xlabel="Actual value", ylabel="Predicted value")
            axes.legend(loc="lower right", markerscale=2, fontsize="small")
            axes.label_outer()


def plot_learning_curves(path: str | Path, curves: Sequence[tuple[Row, pd.DataFrame]]) -> None:
    """One line for each seed, so that their spread shows."""
    sizes = list(dict.fromkeys(labels["size"] for labels, _ in curves))
    with figure_file(path, 9, 3.6) as figure:
        wins, loss = figure.subplots(1, 2)
        lines = {}
        for labels, curve in curves:
            size, index = labels["size"], sizes.index(labels["size"])
            style = {"color": COLOURS[index], "marker": MARKERS[index], "markevery": 8, "ms": 4}
            (lines[f"{size}×{size}"],) = wins.plot(
                curve["updates"], curve["win_rate"], lw=1, **style
            )
            loss.plot(curve["updates"], curve["td_loss"], lw=1, **style)
        wins.set(xlabel="Updates", ylabel="Training games won, with exploration")
        wins.yaxis.set_major_formatter(PercentFormatter(1))
        wins.legend(lines.values(), lines.keys(), title="One line a seed")
        loss.set(xlabel="Updates", ylabel="Squared TD error of a batch", ylim=(0, None))
