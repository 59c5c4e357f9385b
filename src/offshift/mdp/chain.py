"""The Markov chain that a policy makes of a model: its values and its occupancy."""

import numpy as np
from scipy import sparse

from offshift.errors import InputError
from offshift.mdp.linear import TOLERANCE, FixedPoint
from offshift.mdp.model import Flags, Floats, TabularMDP

NEVER_ENDS = (
    "gamma = 1 needs episodes that end, but {reason}, so the return is an endless sum. "
    "Use a gamma below 1."
)


class PolicyChain:
    """A policy's discounted moves between nodes.

    The nodes are the states and one more, the ending, which leads nowhere or, in a model
    that restarts, to the start states. A policy's row may sum to less than 1: play stops
    with the rest.
    """

    def __init__(self, mdp: TabularMDP, policy: Floats, gamma: float) -> None:
        """Build the chain, refusing gamma = 1 if play from the start can go on for ever."""
        if not 0 <= gamma <= 1:
            raise InputError(f"gamma must lie between 0 and 1, not {gamma}.")
        if policy.shape != mdp.shape:
            raise ValueError(f"policy {policy.shape} must have the model's shape {mdp.shape}")
        if gamma == 1:
            if mdp.restarts:
                raise InputError(NEVER_ENDS.format(reason="this environment restarts"))
            endless = endless_states(mdp, policy)
            if (endless & reachable_states(mdp, policy)).any():
                raise InputError(NEVER_ENDS.format(reason="the policy can go on for ever"))
            # States that play never reaches must not make the system singular.
            policy = np.where(endless[:, None], 0.0, policy)
        self._mdp = mdp
        self._policy = policy
        self._fixed_point = FixedPoint(_moves(mdp, policy, gamma))

    def accumulate(self, per_state: Floats, *, tolerance: float = TOLERANCE) -> Floats:
        """Sum a payment made at each visit, (states,), from every node, (states + 1,)."""
        return self._fixed_point.solve(np.append(per_state, 0.0), tolerance=tolerance)

    def values(self) -> Floats:
        """Expected discounted return from every node, (states + 1,)."""
        rewards = self._mdp.expect(self._mdp.reward)
        return self.accumulate(np.einsum("sa,sa->s", self._policy, rewards))

    def visits(self) -> Floats:
        """Expected discounted visits to every node from the start, (states + 1,)."""
        visits = self._fixed_point.solve(np.append(self._mdp.start, 0.0), transposed=True)
        return np.maximum(visits, 0.0)


def endless_states(mdp: TabularMDP, policy: Floats) -> Flags:
    """Mark the states from which undiscounted play can never stop."""
    moves = _moves(mdp, policy, 1.0)
    stops = moves.sum(axis=1) < 1 - 1e-9
    return ~reached(moves.T.tocsr(), stops)[:-1]


def reachable_states(mdp: TabularMDP, policy: Floats) -> Flags:
    """Mark the states that play from the start can reach."""
    return reached(_moves(mdp, policy, 1.0), np.append(mdp.start > 0, False))[:-1]


def _moves(mdp: TabularMDP, policy: Floats, gamma: float) -> sparse.csr_array:
    chance = policy.ravel()[mdp.pair] * mdp.probability
    taken = np.flatnonzero(chance)
    restart = np.flatnonzero(mdp.start) if mdp.restarts else taken[:0]
    weights = np.concatenate([gamma * chance[taken], mdp.start[restart]])
    columns = np.concatenate([mdp.successor[taken], restart])
    row_starts = np.searchsorted(mdp.state[taken], np.arange(mdp.n_states + 1))
    nodes = mdp.n_states + 1
    return sparse.csr_array(
        (weights, columns, np.append(row_starts, len(weights))), shape=(nodes, nodes)
    )


def reached(moves: sparse.csr_array, sources: Flags) -> Flags:
    """Mark the nodes to which some path leads from the sources."""
    from scipy.sparse.csgraph import dijkstra  # Only gamma = 1 pays for this import.

    steps = dijkstra(moves, indices=np.flatnonzero(sources), unweighted=True, min_only=True)
    return np.asarray(np.isfinite(steps))
