"""Make a policy of a chosen quality."""

import numpy as np

from offshift.mdp.exact import policy_value
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.policies import deterministic_policy

# Each try is an exact solve.
MOST_TRIES = 500
# In a larger table one switch changes too little, so they are tried in this many groups.
FEW_PAIRS, GROUPS = 10_000, 200


def weakened(
    mdp: TabularMDP, policy: Floats, gamma: float, floor: float, rng: np.random.Generator
) -> Floats:
    """Switch random states to random actions, keeping each switch that lowers the value.

    The value stays at or above `floor`. The mistakes are systematic, unlike added noise, whose
    Q table would still rank the actions almost as the original's does.
    """
    value = policy_value(mdp, policy, gamma)
    order = rng.permutation(policy.size)
    tries = order[:MOST_TRIES, None] if policy.size <= FEW_PAIRS else np.array_split(order, GROUPS)
    for pairs in tries:
        states, actions = np.divmod(pairs, mdp.n_actions)
        tried = policy.copy()
        tried[states] = deterministic_policy(actions, mdp.n_actions)
        if floor <= (lower := policy_value(mdp, tried, gamma)) < value:
            policy, value = tried, lower
    return policy
