"""Small models and logs for the tests of the tabular branch."""

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.mdp.build import build_mdp
from offshift.mdp.model import TabularMDP

END, CUT = "terminated", "truncated"


def log_of(*episodes, behavior_prob=None) -> Transitions:
    """Each episode is a list of (state, action, reward, next state), then END or CUT."""
    rows = [
        (number, step, *row, last and flag == END, last and flag == CUT)
        for number, (*steps, flag) in enumerate(episodes)
        for step, row in enumerate(steps)
        for last in [step == len(steps) - 1]
    ]
    types = (int, int, int, int, float, int, bool, bool)
    columns = [np.array(c, t) for c, t in zip(zip(*rows, strict=True), types, strict=True)]
    return Transitions(*columns, None if behavior_prob is None else np.array(behavior_prob))


def mdp_of(outcomes, start) -> TabularMDP:
    """Each outcome is (state, action, probability, reward, next state, terminated)."""
    state, action, probability, reward, next_state, terminated = np.array(outcomes, float).T
    return build_mdp(
        "test",
        (len(start), int(action.max()) + 1),
        start=np.array(start, float),
        state=state.astype(np.intp),
        action=action.astype(np.intp),
        probability=probability,
        reward=reward,
        next_state=next_state.astype(np.intp),
        terminated=terminated.astype(bool),
    )


def random_mdp(rng, n_states=6, n_actions=3, branches=3) -> TabularMDP:
    """Next states repeat, rewards have both signs, and every pair can end the episode."""
    outcomes = [
        (state, action, chance, rng.integers(-2, 4), rng.integers(n_states), branch == 0)
        for state, action in np.ndindex(n_states, n_actions)
        for branch, chance in enumerate(rng.dirichlet([2] + [4] * (branches - 1)))
    ]
    return mdp_of(outcomes, rng.dirichlet(np.ones(n_states)))


def random_policy(rng, mdp):
    return rng.dirichlet(np.ones(mdp.n_actions), mdp.n_states)
