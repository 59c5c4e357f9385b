"""Exact answers by dynamic programming."""

import numpy as np
from scipy import sparse

from offshift.mdp.chain import PolicyChain, endless_states
from offshift.mdp.linear import FixedPoint
from offshift.mdp.model import Floats, TabularMDP
from offshift.mdp.policies import deterministic_policy, uniform_policy

# Action values closer than this share of the largest differ by solver error alone.
TIE = 1e-9
# Bounds the memory of solving many policies at once.
OUTCOMES_PER_BATCH = 200_000


def policy_value(mdp: TabularMDP, policy: Floats, gamma: float) -> float:
    """Expected discounted return from the start."""
    return float(mdp.start @ PolicyChain(mdp, policy, gamma).values()[:-1])


def action_values(mdp: TabularMDP, policy: Floats, gamma: float) -> Floats:
    """The policy's Q table, (states, actions)."""
    return mdp.backup(PolicyChain(mdp, policy, gamma).values(), gamma)


def policy_values(mdp: TabularMDP, policies: Floats, gamma: float) -> Floats:
    """`policy_value` of many policies, (policies, states, actions), as block-diagonal systems."""
    if mdp.restarts or gamma >= 1:
        raise ValueError("many policies at once need an episodic model and gamma below 1")
    rewards = mdp.expect(mdp.reward)
    onward = gamma * mdp.probability * ~mdp.terminated
    per_batch = max(OUTCOMES_PER_BATCH // len(mdp.pair), 1)
    values = []
    for batch in np.split(policies, range(per_batch, len(policies), per_batch)):
        chance = batch.reshape(len(batch), -1)[:, mdp.pair] * onward
        block, outcome = np.nonzero(chance)
        offset, nodes = block * mdp.n_states, len(batch) * mdp.n_states
        places = offset + mdp.state[outcome], offset + mdp.next_state[outcome]
        moves = sparse.csr_array((chance[block, outcome], places), shape=(nodes, nodes))
        paid = np.einsum("psa,sa->ps", batch, rewards)
        solved = FixedPoint(moves, block=mdp.n_states).solve(paid.ravel())
        values.append((solved.reshape(paid.shape) * mdp.start).sum(axis=1))
    return np.concatenate(values)


def optimal_policy(mdp: TabularMDP, gamma: float) -> Floats:
    """Find an optimal policy by policy iteration.

    It starts from the uniform policy and changes a state's action only for a strict gain.
    At gamma = 1 that keeps episodes finite even where a loop ties with the way out. States
    whose actions all tie take the first, or stay uniform if that would close such a loop.
    """
    policy = uniform_policy(mdp.shape)
    while True:
        q = action_values(mdp, policy, gamma)
        tie = TIE * np.abs(q).max()
        best = q.max(axis=1)
        gains = best > (policy * q).sum(axis=1) + tie
        if not gains.any():
            break
        first_best = (q[gains] >= best[gains, None] - tie / 2).argmax(axis=1)
        policy[gains] = deterministic_policy(first_best, mdp.n_actions)
    decided = deterministic_policy(policy.argmax(axis=1), mdp.n_actions)
    if gamma == 1:
        return np.where(endless_states(mdp, decided)[:, None], policy, decided)
    return decided


def share_of_optimal(optimum: float, share: float) -> float:
    """The value that falls short of the optimum by `1 - share` of its size, whatever its sign."""
    return optimum - (1 - share) * abs(optimum)
