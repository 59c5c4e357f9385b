"""Summarise the runs of Q-learning, with intervals over runs and over datasets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from offshift.estimators.estimate import CONFIDENCE
from offshift.files import Row, load_arrays
from offshift.learners.q_learning import regret
from offshift.mdp.exact import share_of_optimal
from offshift.mdp.model import Floats
from offshift.seeds import generator
from offshift.settings.warm_start import UNINFORMED

NEAR_OPTIMAL = 0.95
RESAMPLES = 2000

Statistic = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Runs:
    """One start in one scenario. The runs of a dataset are adjacent.

    `quality`, `transitions` and `target_value` are None for a start that uses no log.
    `value` and `reward` are as in `Curves`, and `first_table` is the first dataset's start.
    """

    env: str
    init: str
    quality: float | None
    transitions: int | None
    target_value: Floats | None
    learning_rate: float
    epsilon: float
    optimum: float
    steps: int
    datasets: int
    first_table: Floats
    value: Floats
    reward: Floats

    @property
    def regrets(self) -> Floats:
        return regret(self.value, self.optimum)

    @property
    def units(self) -> int:
        """What to resample. Runs that share a log share its luck; with one log, only runs vary."""
        return self.datasets if self.datasets > 1 else len(self.value)

    @property
    def checkpoints(self) -> Floats:
        return np.linspace(0, self.steps, self.value.shape[1])


def load_runs(paths: Iterable[str | Path]) -> list[Runs]:
    per_init = ("learning_rate", "epsilon", "first_table", "value", "reward")
    shared = ("env", "quality", "transitions", "optimum", "steps", "datasets")
    every = []
    for stored in map(load_arrays, paths):
        scenario: Row = {name: stored[name].item() if name in stored else None for name in shared}
        for place, init in enumerate(stored["inits"].tolist()):
            own = {name: stored[name][place] for name in per_init}
            every.append(Runs(init=init, target_value=stored.get("target_value"), **scenario | own))
    return every


def main_runs(every: Sequence[Runs]) -> list[Runs]:
    """Each start once, in the first scenario that has it."""
    first: dict[tuple[str, str], Runs] = {}
    for runs in every:
        first.setdefault((runs.env, runs.init), runs)
    return list(first.values())


def summary_rows(every: Sequence[Runs]) -> list[Row]:
    """`regret_ratio` compares with the best start that uses no data."""
    rows = []
    for runs in every:
        rivals = [r.regrets for r in every if r.env == runs.env and r.init in UNINFORMED]
        rival = min(rivals, key=np.mean, default=None)
        rows.append(_summary(runs, rival))
    return rows


def start_table_rows(every: Sequence[Runs]) -> list[Row]:
    """The first dataset's table of each start, laid out as the thesis's Table 1."""
    return [
        {"env": runs.env, "init": runs.init, "state": state}
        | {f"action_{action}": value for action, value in enumerate(values)}
        for runs in every
        for state, values in enumerate(runs.first_table.tolist())
    ]


def mean_interval(per_run: Floats, units: int) -> Floats:
    """The mean over the first axis with its interval, (3, ...), resampling `units` equal groups."""
    means = per_run.reshape(units, -1, *per_run.shape[1:]).mean(axis=1)
    return _bootstrap(means, units, lambda sample: sample.mean(axis=1))


def _bootstrap(per_run: Floats, units: int, statistic: Statistic) -> Floats:
    """A statistic of the runs, along axis 1, and its percentile interval. One unit gives none."""
    groups = per_run.reshape(units, -1, *per_run.shape[1:])
    drawn = groups[generator(0, "bootstrap").integers(units, size=(RESAMPLES, units))]
    resampled = statistic(drawn.reshape(RESAMPLES, *per_run.shape))
    tail = (1 - CONFIDENCE) / 2
    ends = np.quantile(resampled, [tail, 1 - tail], axis=0, method="inverted_cdf")
    return np.concatenate([statistic(per_run[None]), ends if units > 1 else ends * np.nan])


def _summary(runs: Runs, rival: Floats | None) -> Row:
    count, regrets, reward = len(runs.value), runs.regrets, runs.reward[:, -1]
    units = runs.units
    near = runs.value >= share_of_optimal(runs.optimum, NEAR_OPTIMAL)
    steps = np.where(near.any(axis=1), runs.checkpoints[near.argmax(axis=1)], np.nan)

    def cells(name: str, found: Floats) -> Row:
        return dict(zip((name, f"{name}_low", f"{name}_high"), found.tolist(), strict=True))

    row = {"env": runs.env, "init": runs.init, "runs": count}
    row |= cells("regret", mean_interval(regrets, units))
    row |= cells("steps_to_near_optimal", _bootstrap(steps, units, _mean_of_known))
    row |= cells("reached", mean_interval(near.max(axis=1).astype(float), units))
    row["regret_runs_low"], row["regret_runs_high"] = mean_interval(regrets, count)[1:].tolist()
    if rival is not None and rival.any():
        paired = np.stack([regrets, rival], axis=1)
        row |= cells("regret_ratio", _bootstrap(paired, units, _ratio_of_means))
    row |= cells("start_value", mean_interval(runs.value[:, 0], units))
    row |= cells("final_value", mean_interval(runs.value[:, -1], units))
    row |= cells("reward_per_step", mean_interval(reward, units))
    row |= cells("reward_sd", _bootstrap(reward, units, lambda sample: sample.std(axis=1)))
    targets = runs.target_value
    return row | {
        "optimum": runs.optimum,
        "quality": runs.quality,
        "target_value": None if targets is None else float(targets.mean()),
        "best_target_value": None if targets is None else float(targets.max()),
        "transitions": runs.transitions,
        "datasets": runs.datasets,
        "learning_rate": float(runs.learning_rate),
        "epsilon": float(runs.epsilon),
    }


def _mean_of_known(sample: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(sample, axis=1) / np.isfinite(sample).sum(axis=1))


def _ratio_of_means(paired: Floats) -> Floats:
    ours, rival = paired.mean(axis=1).T
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(ours / rival)
