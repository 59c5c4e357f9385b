"""Call any learner, built in or a user's, and make a policy of what it returns."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.settings.methods import LEARNERS, is_built_in, resolve
from offshift.worlds.policy import FunctionPolicy, Policy, as_policy, tabulate

# (dataset, *, rng, **arguments) -> a Policy, or a function from observations to actions or to
# probabilities.
Learner = Callable[..., Any]


def fit(
    data: Dataset, learner: str | Learner, rng: np.random.Generator, /, **arguments: Any
) -> Policy:
    """A function is tabulated where states are numbered, so that it can be stored."""
    function = resolve(learner, LEARNERS, 1, arguments)
    if is_built_in(function):
        return as_policy(function(data, rng=rng, **arguments), data.observer, data.n_actions)
    with seeding_libraries(rng):
        learned = function(data.copy(), rng=rng, **arguments)
        policy = as_policy(learned, data.observer, data.n_actions)
        can_list = isinstance(policy, FunctionPolicy) and data.observer.n_states
        return tabulate(policy) if can_list else policy


@contextmanager
def seeding_libraries(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators that a user's function may draw from, and restore them after."""
    # The function may import PyTorch only as it runs, which would be too late to seed it.
    import torch

    seed = int(rng.integers(2**31))
    before = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(before[0])
            np.random.set_state(before[1])  # noqa: NPY002
