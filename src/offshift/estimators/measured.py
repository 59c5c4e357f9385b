"""Fit the models of a measured log, and value policies on it or on a `Dataset`."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from hashlib import sha1
from typing import Any

import numpy as np
from numpy.random import Generator

from offshift.datasets.dataset import Dataset
from offshift.datasets.measured_log import MeasuredLog
from offshift.datasets.phases import find_horizon
from offshift.datasets.units import Units
from offshift.estimators.estimate import Estimate, Range, logged_return_limits
from offshift.estimators.measured_checks import depends_on_the_step
from offshift.estimators.measured_models import MeasuredModels
from offshift.estimators.measured_values import MeasuredValues
from offshift.worlds.observers import States
from offshift.worlds.policy import Policy


def fit_models(
    make_log: Callable[[bool], MeasuredLog],
    by_step: bool | None,
    possible: Range,
    rng: Generator,
    announce: Callable[[str], object],
) -> tuple[MeasuredModels, MeasuredValues]:
    """Fit the behaviour and its values. Unless told, find out whether the step must be an input."""
    shared = MeasuredModels(make_log(bool(by_step)), rng, announce)
    keeps = [shared.keep] * len(shared.fitters)
    behavior = MeasuredValues(shared, keeps, shared.of_behavior, possible)
    if by_step is None and shared.log.rows.step.any() and depends_on_the_step(shared, behavior):
        return fit_models(make_log, True, possible, rng, announce)
    return shared, behavior


def policy_values(shared: MeasuredModels, policy: np.ndarray, possible: Range) -> MeasuredValues:
    models = [shared.follow(fold, model, policy) for fold, model in enumerate(shared.of_behavior)]
    return MeasuredValues(shared, [policy] * len(models), models, possible)


def measured_estimate(
    name: str, data: Dataset, policy: Policy, reward_range: Range | None, return_range: Range | None
) -> Estimate:
    """`name` is `fqe`, `dice` or `doubly_robust`. The ranges are as in `Dice.estimate`."""
    shared, states, possible = _prepared(_Content(data, data.gamma, reward_range, return_range))
    chances = np.pad(policy.at(states), ((0, 0), (0, 1)))[shared.log.state]
    values = _valued(_Content(chances), shared, possible)
    if name == "doubly_robust":
        return values.best(whole_episodes=data.starts is None).estimate()
    return (values.fqe if name == "fqe" else values.dice).estimate()


class _Content:
    """Equal where the arrays are, so that a pool of policies and estimators shares its fits."""

    def __init__(self, held: Any, *settings: Any) -> None:
        self.held, self.settings = held, settings
        arrays = [held]
        if isinstance(held, Dataset):
            arrays = [*held.transitions.columns().values(), held.start_states]
        self._key = repr(settings), *(sha1(np.ascontiguousarray(a).data).digest() for a in arrays)

    def __hash__(self) -> int:
        return hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Content) and self._key == other._key


@lru_cache(1)
def _prepared(content: _Content) -> tuple[MeasuredModels, States, Range]:
    data, (gamma, reward_range, return_range) = content.held, content.settings
    rows, states, starts = data.copy().counted()
    rows = replace(rows, reward=rows.reward.astype(np.float64))
    observations = data.observer.observations(states)
    start = None
    if data.starts is not None:
        start = np.bincount(starts, minlength=len(states)) / len(starts)
    units = Units(rows, observations.sum(axis=1, dtype=np.float64)[rows.state])
    horizon = find_horizon(rows, 0 * rows.state) if rows.step.any() else None
    limits = logged_return_limits(rows, gamma, reward_range, horizon, 1)[:, 0]
    possible = return_range or (float(limits[0]), float(limits[1]))
    is_category = np.zeros(observations.shape[1], dtype=bool)

    def make_log(by_step: bool) -> MeasuredLog:
        described = rows, units, observations, is_category, data.n_actions, gamma
        return MeasuredLog(*described, by_step=by_step, start=start)

    by_step = True if horizon else None
    return fit_models(make_log, by_step, possible, units.rng(), lambda _: None)[0], states, possible


@lru_cache(1)
def _valued(policy: _Content, shared: MeasuredModels, possible: Range) -> MeasuredValues:
    return policy_values(shared, policy.held, possible)
