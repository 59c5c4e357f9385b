"""Make a policy of a chosen quality."""

import numpy as np

from offshift.mdp.exact import policy_value
from offshift.mdp.model import Floats, TabularMDP

# Each try is an exact solve.
MOST_TRIES = 500


def weakened(
    mdp: TabularMDP, policy: Floats, gamma: float, floor: float, rng: np.random.Generator
) -> Floats:
    """Switch random states to random actions, keeping each switch that lowers the value.

    The value stays at or above `floor`. The mistakes are systematic, unlike added noise, whose
    Q table would still rank the actions almost as the original's does.
    """
    value = policy_value(mdp, policy, gamma)
    for pair in rng.permutation(policy.size)[:MOST_TRIES]:
        state, action = divmod(int(pair), mdp.n_actions)
        tried = policy.copy()
        tried[state] = np.arange(mdp.n_actions) == action
        if floor <= (lower := policy_value(mdp, tried, gamma)) < value:
            policy, value = tried, lower
    return policy
