"""Run the estimators on logs of a known world, and score them against its exact value."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from offshift.datasets.empirical import count_log
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import CONFIDENCE, Estimate, known_return_limits, reward_limits
from offshift.estimators.importance import baseline_estimates
from offshift.files import Row
from offshift.mdp.model import TabularMDP
from offshift.settings.ope import Baseline
from offshift.worlds.evaluation_task import EvaluationTask

# An interval of no width still holds a truth that differs from it by rounding alone.
ROUNDING = 1e-9


def dice_for(task: EvaluationTask, log: Transitions) -> Dice:
    """Put the world's question to a log. The start distribution too comes from the log."""
    model = count_log(log, task.mdp.shape, restarts=task.mdp.restarts)
    return Dice(model, task.target, task.gamma)


def designers_limits(mdp: TabularMDP, gamma: float) -> dict[str, Any]:
    """All that estimators are told of a true model: its rewards' range, and which can repeat."""
    rewards = reward_limits(mdp)
    return {"reward_range": rewards, "return_range": known_return_limits(mdp, gamma, rewards)}


class Estimators:
    """Closed-form DICE and some baselines."""

    def __init__(self, task: EvaluationTask, baselines: Sequence[Baseline]) -> None:
        self.task = task
        self._baselines = tuple(baselines)
        self._limits = designers_limits(task.mdp, task.gamma)

    def __call__(self, log: Transitions) -> dict[str, Estimate]:
        dice = dice_for(self.task, log)
        baselines = baseline_estimates(log, dice, self._baselines, **self._limits)
        return {"dice": dice.estimate(**self._limits)} | {str(n): e for n, e in baselines.items()}


def estimate_row(
    env: str, estimator: str, seed: int, estimate: Estimate, task: EvaluationTask
) -> Row:
    """A row of `ope.csv`. `per_step` is the thesis's unit."""
    return {
        "env": env,
        "estimator": estimator,
        "seed": seed,
        "value": estimate.value,
        "low": estimate.low,
        "high": estimate.high,
        "truth": task.truth,
        "per_step": (1 - task.gamma) * estimate.value if task.mdp.restarts else None,
        "unsupported": estimate.unsupported,
        "informative": estimate.informative,
        "notes": " ".join(estimate.notes),
    }


def calibrate(estimators: Estimators, logs: Iterable[Transitions]) -> dict[str, Row]:
    """Each estimator's error and interval coverage. A log that is refused counts as a miss."""
    estimates: dict[str, list[Estimate]] = defaultdict(list)
    refusals = []
    for log in logs:
        try:
            for name, estimate in estimators(log).items():
                estimates[name].append(estimate)
        except InputError as refusal:
            refusals.append(refusal)
    if not estimates:
        raise refusals[0]
    truth = estimators.task.truth
    return {name: _score(found, truth, len(refusals)) for name, found in estimates.items()}


def _score(estimates: list[Estimate], truth: float, refused: int) -> Row:
    value, low, high, unsupported, informative = np.array(
        [(e.value, e.low, e.high, e.unsupported, e.informative) for e in estimates]
    ).T
    datasets = len(estimates) + refused
    rmse = float(np.sqrt(np.mean((value - truth) ** 2)))
    slack = ROUNDING * abs(truth)
    central = np.quantile(value, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return {
        "datasets": datasets,
        "rmse": rmse,
        "coverage": int(np.sum((low - slack <= truth) & (truth <= high + slack))) / datasets,
        "width": float(np.mean(high - low)),
        "central_range": float(central[1] - central[0]),
        "unsupported": float(unsupported.mean()),
        "informative": float(informative.sum()) / datasets,
        "bias": float(value.mean() - truth),
        "relative_rmse": rmse / abs(truth) if truth else None,
        "truth": truth,
        "refused": refused,
    }
