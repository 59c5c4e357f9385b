"""Figures of the warm start."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offshift.display.labels import plain
from offshift.display.style import COLOURS, MARKERS, figure_file
from offshift.studies.warm_start.tables import Runs, mean_interval


def plot_learning_curves(path: str | Path, every: Sequence[Runs]) -> None:
    """The greedy policy's exact value, and the thesis's Figure 4, with 95% intervals."""
    envs, looks = _envs(every), _looks(every)
    with figure_file(path, 11.5, 3.8 * len(envs)) as figure:
        for env, (values, rewards) in zip(
            envs, figure.subplots(len(envs), 2, squeeze=False), strict=True
        ):
            here = [runs for runs in every if runs.env == env]
            for place, runs in enumerate(here):
                # Exploration costs reward, so the right panel is read with each start's ε.
                label, look = f"{plain(runs.init)}, ε = {runs.epsilon:g}", looks[runs.init]
                for axes, curves in ((values, runs.value), (rewards, runs.reward)):
                    mean, low, high = mean_interval(curves, runs.units)
                    steps = runs.checkpoints[-len(mean) :]
                    # Staggered markers keep curves that coincide apart.
                    marks = place % len(steps), max(len(steps) // 5, 1)
                    axes.plot(steps, mean, label=label, markevery=marks, **look)
                    axes.fill_between(steps, low, high, color=look["color"], alpha=0.2, lw=0)
            values.axhline(here[0].optimum, color="black", lw=0.8, ls="--", label="best possible")
            values.set(
                title=plain(env), xlabel="Online steps", ylabel="Exact value of the greedy policy"
            )
            rewards.set(
                title=plain(env), xlabel="Online steps", ylabel="Average reward per step so far"
            )
            rewards.legend(*values.get_legend_handles_labels(), loc=(1.02, 0.1))


def plot_regrets(path: str | Path, every: Sequence[Runs]) -> None:
    """Regret against the size of the log, for each quality of target, with 95% intervals."""
    envs, looks = _envs(every), _looks(every)
    qualities = list(dict.fromkeys(runs.quality for runs in every if runs.quality is not None))
    columns = qualities or [1.0]
    with figure_file(path, 1.5 + 4.2 * len(columns), 0.8 + 3.4 * len(envs)) as figure:
        grid = figure.subplots(len(envs), len(columns), squeeze=False, sharey="row")
        for (row, column), axes in np.ndenumerate(grid):
            here = [r for r in every if r.env == envs[row] and r.quality in (None, columns[column])]
            sizes = sorted({runs.transitions for runs in here if runs.transitions}) or [1]
            for init, look in looks.items():
                # A start that uses no log is the same at every size.
                line = [
                    next(r for r in here if r.init == init and r.transitions in (None, size))
                    for size in sizes
                ]
                mean, low, high = np.transpose([mean_interval(r.regrets, r.units) for r in line])
                style = "-" if line[0].transitions else ":"
                errors = np.maximum([mean - low, high - mean], 0)
                axes.errorbar(sizes, mean, errors, label=plain(init), ls=style, capsize=3, **look)
            axes.set(
                title=f"{plain(envs[row])}, target of quality {columns[column]:g}",
                xlabel="Logged transitions",
                ylabel="" if column else "Regret",
                xscale="log",
            )
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.minorticks_off()
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)


def _envs(every: Sequence[Runs]) -> list[str]:
    return list(dict.fromkeys(runs.env for runs in every))


def _looks(every: Sequence[Runs]) -> dict[str, dict[str, str]]:
    return {
        init: {"color": COLOURS[place % len(COLOURS)], "marker": MARKERS[place % len(MARKERS)]}
        for place, init in enumerate(dict.fromkeys(runs.init for runs in every))
    }
