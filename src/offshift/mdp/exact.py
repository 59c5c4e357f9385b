"""Exact answers by dynamic programming."""

import numpy as np

from offshift.mdp.chain import PolicyChain
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.policies import uniform_policy

# Action values closer than this share of the largest differ by solver error alone.
TIE = 1e-9


def policy_value(mdp: TabularMDP, policy: Floats, gamma: float) -> float:
    """Expected discounted return from the start."""
    return float(mdp.start @ PolicyChain(mdp, policy, gamma).values()[:-1])


def action_values(mdp: TabularMDP, policy: Floats, gamma: float) -> Floats:
    """The policy's Q table, (states, actions)."""
    return mdp.backup(PolicyChain(mdp, policy, gamma).values(), gamma)


def optimal_policy(mdp: TabularMDP, gamma: float) -> Floats:
    """Find an optimal policy by policy iteration.

    It starts from the uniform policy and changes a state's action only for a strict gain.
    At gamma = 1 that keeps episodes finite even where a loop ties with the way out. States
    in which all actions are equally good stay uniform.
    """
    policy = uniform_policy(mdp.shape)
    while True:
        q = action_values(mdp, policy, gamma)
        tie = TIE * np.abs(q).max()
        best = q.max(axis=1)
        gains = best > (policy * q).sum(axis=1) + tie
        if not gains.any():
            return policy
        first_best = (q[gains] >= best[gains, None] - tie / 2).argmax(axis=1)
        policy[gains] = np.eye(mdp.n_actions)[first_best]
