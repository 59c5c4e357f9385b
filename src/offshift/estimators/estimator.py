"""Call any estimator, built in or a user's, and make an `Estimate` of what it returns."""

from collections.abc import Callable
from math import nan
from typing import Any

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.estimators.estimate import Estimate
from offshift.learners.learner import seeding_libraries
from offshift.settings.methods import ESTIMATORS, is_built_in, resolve
from offshift.worlds.policy import as_policy

# (dataset, policy, *, rng, **arguments) -> an Estimate, (value, low, high), or a value alone.
Estimator = Callable[..., Any]


def estimate(
    data: Dataset,
    policy: Any,
    estimator: str | Estimator,
    rng: np.random.Generator,
    /,
    **arguments: Any,
) -> Estimate:
    function = resolve(estimator, ESTIMATORS, 2, arguments)
    policy = as_policy(policy, data.observer, data.n_actions)
    if is_built_in(function):
        return _as_estimate(function(data, policy, rng=rng, **arguments))
    with seeding_libraries(rng):
        return _as_estimate(function(data.copy(), policy, rng=rng, **arguments))


def _as_estimate(answer: Any) -> Estimate:
    if isinstance(answer, Estimate):
        return answer
    try:
        if hasattr(answer, "value"):
            answer = answer.value, getattr(answer, "low", nan), getattr(answer, "high", nan)
        parts = answer if isinstance(answer, tuple | list) else (answer, nan, nan)
        value, low, high = map(float, parts)
    except (TypeError, ValueError):
        raise InputError(
            "An estimator must return an offshift.Estimate, (value, low, high) or a number, "
            f"not {type(answer).__name__}."
        ) from None
    return Estimate(value, low, high)
