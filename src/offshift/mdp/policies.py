"""Policies as arrays of probabilities, (..., states, actions)."""

import numpy as np

from offshift.mdp.model import Floats, Indices


def uniform_policy(shape: tuple[int, int]) -> Floats:
    """Take every action equally often."""
    return np.full(shape, 1 / shape[1])


def deterministic_policy(actions: Indices, n_actions: int) -> Floats:
    """Always take each state's given action."""
    return np.asarray(actions[:, None] == np.arange(n_actions), dtype=np.float64)


def with_exploration(policy: Floats, epsilon: float) -> Floats:
    """Replace the policy's action by a uniform one with probability epsilon."""
    return (1 - epsilon) * policy + epsilon / int(policy.shape[-1])
