"""Figures of off-policy evaluation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import FormatStrFormatter, LogLocator

from offshift.display.labels import plain
from offshift.display.style import COLOURS, MARKERS, figure_file
from offshift.estimators.estimate import CONFIDENCE
from offshift.files import Arrays, Row

_SHORTEST = "%g"


def plot_estimates(path: str | Path, rows: Sequence[Row]) -> None:
    """Each seed's estimate and interval. The axis stays near the truth, or none would show."""
    envs, estimators = _distinct(rows, "env"), _distinct(rows, "estimator")
    with figure_file(path, 2 + 4 * len(envs), 1.6 + 0.45 * len(estimators)) as figure:
        for env, axes in zip(
            envs, figure.subplots(1, len(envs), squeeze=False, sharey=True)[0], strict=True
        ):
            here = [row for row in rows if row["env"] == env]
            truth = here[0]["truth"]
            reach = max(
                0.8 * abs(truth),
                *(1.2 * abs(row["value"] - truth) for row in here if row["estimator"] == "dice"),
            )
            limits = truth - (reach or 1), truth + (reach or 1)
            for place, estimator in enumerate(estimators):
                seeds = [row for row in here if row["estimator"] == estimator]
                heights = place + np.linspace(-0.45, 0.45, len(seeds) + 2)[1:-1]
                for height, row in zip(heights, seeds, strict=True):
                    _draw_estimate(axes, row, height, limits, COLOURS[place % len(COLOURS)])
            axes.axvline(truth, color="black", lw=0.8, ls="--", label="exact value")
            axes.set(title=plain(env), xlabel="Value, with its 95% interval, by seed", xlim=limits)
            axes.set_yticks(range(len(estimators)), map(plain, estimators))
            axes.set_ylim(len(estimators) - 0.5, -0.5)
        axes.plot([], [], ">", color="grey", label="beyond the axis")
        figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)


def _draw_estimate(
    axes: Any, row: Row, height: float, limits: tuple[float, float], colour: str
) -> None:
    if np.isnan(row["value"]):
        axes.text(limits[0], height, " did not converge", va="center", size=7, color=colour)
        return
    low, value, high = np.clip([row["low"], row["value"], row["high"]], *limits)
    marker = "o" if value == row["value"] else "<" if value > row["value"] else ">"
    axes.plot([low, high], [height, height], color=colour)
    axes.plot(value, height, marker, color=colour, ms=4.5, clip_on=False)


def plot_convergence(path: str | Path, runs: Sequence[Arrays]) -> None:
    """Each neural run's distance from the closed form, one line for each seed."""
    envs, variants = _distinct(runs, "env"), _distinct(runs, "variant")
    with figure_file(path, 1 + 4.5 * len(envs), 4) as figure:
        for env, axes in zip(
            envs, figure.subplots(1, len(envs), squeeze=False, sharey=True)[0], strict=True
        ):
            lines = {}
            for run in (run for run in runs if run["env"] == env):
                gap = np.abs(run["value"] - run["closed_form"]) / (abs(run["closed_form"]) or 1)
                # The estimate swings through the answer; a window's worst shows where it stands.
                windows = np.arange(0, len(gap), max(len(gap) // 50, 1))
                place = variants.index(run["variant"])
                (lines[str(run["variant"])],) = axes.plot(
                    windows,
                    np.maximum(np.maximum.reduceat(gap, windows), 1e-8),
                    color=COLOURS[place],
                    marker=MARKERS[place],
                    markevery=10,
                    lw=1,
                )
            axes.set(title=plain(env), xlabel="Training steps", yscale="log")
            axes.yaxis.set_major_formatter(FormatStrFormatter(_SHORTEST))
            axes.minorticks_off()
        figure.axes[0].set_ylabel("Relative distance from the closed form")
        figure.legend(lines.values(), map(plain, lines), loc="outside lower center", ncols=3)


def plot_calibration(path: str | Path, rows: Sequence[Row]) -> None:
    """Error, coverage and width against the size of the log: a row of panels for each world."""
    envs, estimators, alphas = (_distinct(rows, key) for key in ("env", "estimator", "alpha"))
    panels = {"rmse": "RMSE", "coverage": "Coverage", "width": "Mean width of the interval"}
    dashes = ("-", "--", ":", "-.")
    with figure_file(path, 11, 0.9 + 3 * len(envs)) as figure:
        for (row, column), axes in np.ndenumerate(figure.subplots(len(envs), 3, squeeze=False)):
            key, label = list(panels.items())[column]
            for place, shade in np.ndindex(len(estimators), len(alphas)):
                wanted = envs[row], estimators[place], alphas[shade]
                line = [r for r in rows if (r["env"], r["estimator"], r["alpha"]) == wanted]
                sizes, heights = zip(*sorted((r["episodes"], r[key]) for r in line), strict=True)
                axes.plot(
                    sizes,
                    heights,
                    color=COLOURS[place],
                    marker=MARKERS[place],
                    ls=dashes[shade % len(dashes)],
                    label=f"{plain(estimators[place])}, α = {alphas[shade]:g}",
                    ms=4,
                    lw=1.2,
                )
            axes.set(title=plain(envs[row]), xlabel="Logged episodes", ylabel=label, xscale="log")
            if key == "coverage":
                axes.axhline(CONFIDENCE, color="black", lw=0.8)
                axes.set_ylim(top=1.005)
            elif any(0 < r[key] < np.inf for r in rows if r["env"] == envs[row]):
                axes.set_yscale("log")
                # Powers of ten alone would leave a short axis with one label.
                if np.ptp(np.log10(axes.get_ylim())) < 2:
                    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
                axes.yaxis.set_major_formatter(FormatStrFormatter(_SHORTEST))
            axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
            axes.minorticks_off()
        figure.legend(
            *axes.get_legend_handles_labels(), loc="outside lower center", ncols=len(estimators)
        )


def _distinct(rows: Sequence[Row], key: str) -> list[Any]:
    return list(dict.fromkeys(np.asarray(row[key]).item() for row in rows))
