"""Learners that count a dataset into a model, and so need numbered states."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from offshift.datasets.dataset import Dataset
from offshift.datasets.empirical import EmpiricalModel, count_log
from offshift.datasets.transitions import Transitions
from offshift.errors import NotApplicable
from offshift.learners.safe_improvement import safe_policy
from offshift.mdp.chain import endless_states
from offshift.mdp.exact import optimal_policy
from offshift.mdp.model import Floats
from offshift.mdp.policies import uniform_policy
from offshift.worlds.observers import Numbered
from offshift.worlds.policy import TablePolicy

MOST_PAIRS = 50_000_000


def fit_planning(data: Dataset, *, rng: Generator) -> TablePolicy:
    """The optimal policy of the counted model, among the actions that were tried in each state.

    It trusts every count, however small, and takes a state with no rows to be worth 0.
    """
    return _table(data, lambda _, model: _plan(model, data.gamma))


def fit_safe_improvement(data: Dataset, *, rng: Generator) -> TablePolicy:
    """The logged behaviour, changed only where the counts clearly favour another action."""
    return _table(data, lambda log, model: safe_policy(log, model.mdp.shape, data.gamma, rng))


def _plan(model: EmpiricalModel, gamma: float) -> Floats:
    """An untried action is taken to be the state's most tried one, so that none can tempt."""
    mdp, counts = model.mdp, model.counts
    taken = np.where(counts > 0, np.arange(mdp.n_actions), counts.argmax(axis=1, keepdims=True))
    source = (np.arange(mdp.n_states)[:, None] * mdp.n_actions + taken).ravel()
    first, last = mdp.pair.searchsorted(source), mdp.pair.searchsorted(source, "right")
    pair = np.repeat(np.arange(len(source)), last - first)
    outcome = np.arange(len(pair)) + (first - (np.cumsum(last - first) - (last - first)))[pair]
    ends = mdp.terminated
    if gamma == 1:
        # Where the log shows no way out, play is cut off so that the sum is finite.
        ends = ends | endless_states(mdp, model.behavior)[mdp.state]
    filled = replace(
        mdp,
        pair=pair,
        probability=mdp.probability[outcome],
        reward=mdp.reward[outcome],
        next_state=mdp.next_state[outcome],
        terminated=ends[outcome],
    )
    best = optimal_policy(filled, gamma).ravel()
    return np.bincount(source, best, len(source)).reshape(mdp.shape).astype(np.float64)


def _table(data: Dataset, solve: Callable[[Transitions, EmpiricalModel], Floats]) -> TablePolicy:
    """Solve the model of the states that occur. In any other, act uniformly."""
    observer, n_actions, log = data.observer, data.n_actions, data.transitions
    if not observer.n_states or observer.n_states * n_actions > MOST_PAIRS:
        raise NotApplicable(
            f"This learner needs numbered states, with at most {MOST_PAIRS:,} state–action pairs."
        )
    # A learner may not tell apart states that look the same.
    alike = observer.first_alike if isinstance(observer, Numbered) else np.arange(observer.n_states)
    log = replace(log, state=alike[log.state], next_state=alike[log.next_state])
    log, states, starts = replace(data, transitions=log, starts=alike[data.start_states]).counted()
    start = np.bincount(starts, minlength=len(states)) / len(starts)
    model = count_log(log, (len(states), n_actions), start=start)
    table, acted = uniform_policy((observer.n_states, n_actions)), model.counts.any(axis=1)
    table[states[acted]] = solve(log, model)[acted]
    return TablePolicy(observer, n_actions, table[alike])
