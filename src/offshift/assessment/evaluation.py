"""The values of the logged behaviour and of a user's policy."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from offshift.datasets.empirical import count_log
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import Estimate
from offshift.estimators.importance import baseline_estimates
from offshift.readers.user_log import UserLog
from offshift.settings.ope import Baseline

_CROSS_CHECKS: tuple[Baseline, ...] = ("per_decision_is", "weighted_is", "doubly_robust")


def behavior_estimates(log: UserLog, gamma: float) -> dict[str, Estimate]:
    """Value the behaviour with the actions hidden, so that its interval counts their luck too."""
    rows = replace(log.rows, action=np.zeros_like(log.rows.action))
    model = count_log(rows, (len(log.states), 1), start=log.start)
    dice = Dice(model, model.behavior, gamma)
    return _estimates(replace(log, rows=rows), dice, ("behavior_average",))


def target_estimates(log: UserLog, dice: Dice) -> dict[str, Estimate]:
    return _estimates(log, dice, _CROSS_CHECKS)


def estimate_row(policy: str, estimator: str, estimate: Estimate) -> dict[str, Any]:
    """An entry of the summary. JSON has no infinity, so an unbounded end is None."""
    ends = {end: None for end in ("low", "high") if np.isinf(getattr(estimate, end))}
    row = asdict(estimate) | ends | {"notes": list(estimate.notes)}
    return {"policy": policy, "estimator": estimator, **row}


def _estimates(log: UserLog, dice: Dice, checks: tuple[Baseline, ...]) -> dict[str, Estimate]:
    estimates = {"dice": dice.estimate(reward_range=log.reward_range)}
    if log.whole_episodes:
        estimates.update(
            baseline_estimates(log.rows, dice, checks, reward_range=log.reward_range).items()
        )
    return estimates
