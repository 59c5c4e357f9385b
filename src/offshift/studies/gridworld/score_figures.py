"""Figures of the Gridworld's win rates. Bars are 95% intervals over seeds."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator, PercentFormatter

from offshift.display.labels import board_name, plain
from offshift.display.spread import over_seeds
from offshift.display.style import COLOURS, MARKERS, figure_file
from offshift.display.tables import select
from offshift.studies.gridworld.q_rows import TARGETS

_WIN_RATE = "Win rate (95% interval over seeds)"


def plot_methods(path: str | Path, runs: pd.DataFrame, references: pd.DataFrame) -> None:
    """A panel for each board, a band for each model or learner, and a dot for each dataset."""
    keys = ["size", "model", "dataset"]
    wins = runs.groupby([*keys, "seed"], sort=False)["win_rate"].mean().reset_index()
    sizes, models, datasets = (list(wins[key].unique()) for key in keys)
    band = 0.2 + 0.17 * len(datasets)
    with figure_file(path, 6.4, 1 + len(sizes) * (0.45 + band * len(models))) as figure:
        panels = figure.subplots(len(sizes), squeeze=False, sharex=True)[:, 0]
        for axes, size in zip(panels, sizes, strict=True):
            heights, rates = [], []
            for index, dataset in enumerate(datasets):
                chosen = select(wins, size=size, dataset=dataset)
                summary, bars = _interval(chosen, "model", "win_rate")
                shift = 0.8 * ((index + 0.5) / len(datasets) - 0.5)
                places = [models.index(model) + shift for model in summary["model"]]
                axes.errorbar(summary["mean"], places, xerr=bars, ls="", **_style(index, dataset))
                heights += places
                rates += [f"{rate:.2%}" for rate in summary["mean"]]
            # Dots near the optimum would look alike.
            axes.secondary_yaxis("right").set_ticks(heights, rates, size=9)
            best = select(references, size=size, model="optimal")["win_rate"].mean()
            axes.axvline(best, color="black", lw=0.8, ls="--")
            axes.set_yticks(range(len(models)), map(plain, models))
            axes.set_yticks(np.arange(1, len(models)) - 0.5, minor=True)
            axes.tick_params(axis="y", which="both", length=0)
            axes.grid(False, axis="y")
            axes.grid(True, axis="y", which="minor")
            axes.set(title=f"{board_name(size)} board", ylim=(len(models) - 0.5, -0.5))
        axes.set_xlabel("Win rate")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        key = axes.get_legend_handles_labels()
        figure.legend(*key, title="Dataset", loc="outside upper center", ncols=3)


def plot_degree(path: str | Path, table: pd.DataFrame) -> None:
    with figure_file(path, 9, 6.4) as figure:
        panels = figure.subplots(2, len(TARGETS), sharex=True, sharey="row")
        for (wins, errors), target in zip(panels.T, TARGETS, strict=True):
            datasets = table[table["target"] == target].groupby("dataset", sort=False)
            for index, (dataset, runs) in enumerate(datasets):
                _curve(wins, runs, "degree", "win_rate", index, dataset)
                _curve(errors, runs, "degree", "rmse", index, dataset)
            wins.set(title=f"{plain(target)} target", ylabel=_WIN_RATE)
            wins.yaxis.set_major_formatter(PercentFormatter(1))
            errors.set(xlabel="Polynomial degree", ylabel="RMSE on the fitted rows")
            errors.set_xticks(table["degree"].unique())
        for axes in panels.flat:
            axes.label_outer()
        panels[0, 0].legend()


def plot_data_size(path: str | Path, table: pd.DataFrame) -> None:
    sizes = table["size"].unique()
    with figure_file(path, 9, 3.3 * len(sizes) + 0.4) as figure:
        panels = figure.subplots(len(sizes), len(TARGETS), squeeze=False, sharex=True, sharey=True)
        groups = table.groupby(["size", "target"], sort=False)
        for axes, ((size, target), panel) in zip(panels.flat, groups, strict=True):
            for index, (epsilon, runs) in enumerate(
                panel.groupby("epsilon", sort=False, dropna=False)
            ):
                label = "uniform sample" if pd.isna(epsilon) else f"log, ε = {epsilon:g}"
                _curve(axes, runs, "dataset_rows", "win_rate", index, label)
            axes.set(title=f"{board_name(size)}, {plain(target)} target", xscale="log")
            axes.set(
                xlabel="Rows collected", ylabel=_WIN_RATE, xticks=table["dataset_rows"].unique()
            )
            axes.xaxis.set(major_formatter="{x:,.0f}", minor_locator=NullLocator())
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            axes.label_outer()
        panels[0, 0].legend()


def plot_sweep(path: str | Path, table: pd.DataFrame) -> None:
    points = table.drop_duplicates("point")
    # A long grid's labels keep only the settings that differ.
    parts = points["point"].str.split(r", (?=\w+=)", regex=True)
    shared = set.intersection(*map(set, parts)) if len(points) > 1 else set()
    labels = [", ".join(part for part in point if part not in shared) for point in parts]
    with figure_file(path, 6 + 0.07 * max(map(len, labels)), 1.4 + 0.35 * len(points)) as figure:
        axes = figure.subplots()
        _dots(axes, table, "point", 0, "ours")
        # Points near the optimum would look alike.
        means = table.groupby("point", sort=False)["win_rate"].mean()
        axes.secondary_yaxis("right").set_ticks(range(len(means)), means.map("{:.2%}".format))
        if points["published"].notna().any():
            axes.scatter(
                points["published"],
                range(len(points)),
                c=COLOURS[1],
                label="published",
                marker=MARKERS[1],
            )
            axes.legend()
        _label_dots(axes, labels, "Teacher's settings")


def plot_ablation(path: str | Path, table: pd.DataFrame) -> None:
    first, *changes = table["step"].unique()
    with figure_file(path, 9, 2.2 + 0.4 * len(changes)) as figure:
        panels = figure.subplots(1, len(TARGETS), sharex=True, sharey=True)
        for axes, target in zip(panels, TARGETS, strict=True):
            datasets = table[table["target"] == target].groupby("dataset", sort=False)
            for index, (dataset, runs) in enumerate(datasets):
                _dots(axes, runs, "step", index, dataset)
            _label_dots(axes, [first, *(f"+ {step}" for step in changes)], "Change")
            axes.set_title(f"{plain(target)} target")
            axes.label_outer()
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)


def _interval(runs: pd.DataFrame, by: str, column: str) -> tuple[pd.DataFrame, Any]:
    """The summary, and the lengths of its bars, which stop at what is possible."""
    summary = over_seeds(runs, [by], column)
    ends = summary[["low", "high"]].clip(0, 1 if column == "win_rate" else None)
    return summary, np.abs(ends.to_numpy().T - summary["mean"].to_numpy())


def _style(index: int, label: Any) -> dict[str, Any]:
    index %= len(COLOURS)
    return {"color": COLOURS[index], "marker": MARKERS[index], "capsize": 2, "label": plain(label)}


def _curve(axes: Axes, runs: pd.DataFrame, x: str, y: str, index: int, label: Any) -> None:
    summary, bars = _interval(runs.sort_values(x), x, y)
    axes.errorbar(summary[x], summary["mean"], bars, markersize=4, **_style(index, label))


def _dots(axes: Axes, runs: pd.DataFrame, by: str, index: int, label: Any) -> None:
    summary, bars = _interval(runs, by, "win_rate")
    heights = np.arange(len(summary)) + 0.15 * index
    axes.errorbar(summary["mean"], heights, xerr=bars, linestyle="", **_style(index, label))


def _label_dots(axes: Axes, labels: list[str], title: str) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=_WIN_RATE, ylabel=title, ylim=(len(labels) - 0.4, -0.6))
    axes.xaxis.set_major_formatter(PercentFormatter(1))


PLOTS = {
    "degree": plot_degree,
    "sweep": plot_sweep,
    "data_size": plot_data_size,
    "ablation": plot_ablation,
}
