"""The built-in estimators, on a `Dataset`.

`reward_range` and `return_range` are as in `Dice.estimate`.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from offshift.datasets.dataset import Dataset
from offshift.datasets.empirical import count_log
from offshift.datasets.transitions import Transitions
from offshift.errors import NotApplicable
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import Estimate, Range, return_limits, reward_limits
from offshift.estimators.importance import baseline_estimates
from offshift.settings.ope import Baseline
from offshift.worlds.observers import Measured
from offshift.worlds.policy import Policy


def _by_model(
    name: str,
    data: Dataset,
    policy: Policy,
    *,
    rng: Generator,
    reward_range: Range | None = None,
    return_range: Range | None = None,
) -> Estimate:
    """For counted states, DICE and fitted Q evaluation both give the counted model's value."""
    if isinstance(data.observer, Measured):
        from offshift.estimators.measured import measured_estimate

        return measured_estimate(name, data, policy, reward_range, return_range)
    if name == "doubly_robust":
        limits = {"reward_range": reward_range, "return_range": return_range}
        return _over_episodes("doubly_robust", data, policy, rng=rng, **limits)
    _, counted = _count(data, policy)
    return counted.estimate(reward_range=reward_range, return_range=return_range)


def _over_episodes(
    name: Baseline,
    data: Dataset,
    policy: Policy,
    *,
    rng: Generator,
    reward_range: Range | None = None,
    return_range: Range | None = None,
) -> Estimate:
    if data.starts is not None:
        raise NotApplicable(f"{name} needs episodes, and these rows are single steps.")
    ratios = None
    if isinstance(data.observer, Measured):
        if (logged := data.propensities) is None:
            raise NotApplicable(f"{name} needs propensities where states cannot be counted.")
        ratios = policy.at(data.transitions.state)[np.arange(len(data)), data.actions] / logged
        log, counted = _count_by_step(data)
        mdp = counted.model.mdp
        return_range = return_range or return_limits(
            mdp, data.gamma, reward_limits(mdp, reward_range)
        )
        # This model knows only the behaviour, so the policy's step may be worth anything possible.
        reward_range = reward_limits(mdp, reward_range)
        reward_range = min(*reward_range, *return_range), max(*reward_range, *return_range)
    else:
        log, counted = _count(data, policy)
    return baseline_estimates(
        log, counted, (name,), reward_range=reward_range, return_range=return_range, ratios=ratios
    )[name]


behavior_average = partial(_over_episodes, "behavior_average")
per_decision_is = partial(_over_episodes, "per_decision_is")
weighted_is = partial(_over_episodes, "weighted_is")
dice = partial(_by_model, "dice")
fqe = partial(_by_model, "fqe")
doubly_robust = partial(_by_model, "doubly_robust")


def _count(data: Dataset, policy: Policy) -> tuple[Transitions, Dice]:
    log, states, starts = data.counted()
    start = np.bincount(starts, minlength=len(states)) / len(starts)
    model = count_log(log, (len(states), data.n_actions), start=start)
    return log, Dice(replace(model, n_starts=len(starts)), policy.at(states), data.gamma)


def _count_by_step(data: Dataset) -> tuple[Transitions, Dice]:
    """The behaviour in a model whose state is the step. It values what a truncation cuts off."""
    log = replace(data.transitions, state=data.steps, next_state=data.steps + 1)
    model = count_log(log, (int(data.steps.max()) + 2, data.n_actions))
    return log, Dice(model, model.behavior, data.gamma)
