"""The Markov chain that a policy makes of a `StepModel`."""

import numpy as np
from scipy import sparse

from offshift.datasets.step_model import StepModel
from offshift.mdp.chain import reached
from offshift.mdp.linear import TOLERANCE, FixedPoint
from offshift.mdp.model import Flags, Floats


class StepChain:
    """Backward induction over the layers, after one linear solve for the last.

    A policy is (layers, states, actions). Play stops with whatever its rows lack of 1.

    Attributes:
        endless: The last layer's states from which undiscounted play can never stop. They are
            left out of the chain.
    """

    def __init__(self, model: StepModel, policy: Floats) -> None:
        n_states = model.shape[0]
        self._flat = policy.reshape(len(policy), -1)
        self._shape = model.shape
        self._steps = [
            (stage.moves.chance, model.gamma * stage.goes_on)
            for stage, at in model.stages(len(policy))
            for _ in range(at.start, at.stop)
        ]
        moves = _state_moves(*self._steps[-1], self._flat[-1])
        self.endless: Flags = np.zeros(n_states, dtype=bool)
        if model.gamma == 1 and moves.nnz:
            self.endless = ~reached(moves.T.tocsr(), moves.sum(axis=1) < 1 - 1e-9)
            moves = sparse.csr_array(sparse.diags_array(1.0 * ~self.endless) @ moves)
        self._moves = moves
        self._fixed_point = FixedPoint(moves) if moves.nnz else None

    def accumulate(self, per_state: Floats, *, tolerance: float = TOLERANCE) -> Floats:
        """Sum a payment made at each visit, (layers, states), from every layer and state."""
        total = per_state.astype(np.float64)
        if self._fixed_point:
            total[-1] = self._fixed_point.solve(total[-1], tolerance=tolerance)
        return self._backward(total[:, :, None])[:, :, 0]

    def carry(self, payments: Floats, sweeps: int) -> Floats:
        """`accumulate` several payments, (layers, states, payments), a limited number of steps."""
        total = payments.copy()
        for _ in range(sweeps if self._fixed_point else 0):
            total[-1] = payments[-1] + self._moves @ total[-1]
        return self._backward(total)

    def visits(self, start: Floats) -> Floats:
        """Expected discounted visits from the start, (layers, states)."""
        visits = np.zeros((len(self._steps), len(start)))
        visits[0] = start
        for step, (chance, discount) in enumerate(self._steps[:-1]):
            flow = np.repeat(visits[step], self._shape[1]) * self._flat[step] * discount
            visits[step + 1] = flow @ chance
        if self._fixed_point:
            visits[-1] = np.maximum(self._fixed_point.solve(visits[-1], transposed=True), 0)
        return visits

    def _backward(self, total: Floats) -> Floats:
        for step in reversed(range(len(total) - 1)):
            chance, discount = self._steps[step]
            ahead = (chance @ total[step + 1]).reshape(*self._shape, -1)
            weight = (self._flat[step] * discount).reshape(self._shape)
            total[step] += np.einsum("sa,sad->sd", weight, ahead)
        return total


def reachable(model: StepModel, policy: Floats, starts: Flags) -> Flags:
    """Mark the layers and states that play can reach, (layers, states)."""
    marks = np.zeros(policy.shape[:2], dtype=bool)
    marks[0] = starts
    *_, (last, _) = stages = model.stages(len(policy))
    for stage, at in stages:
        for step in range(at.start, min(at.stop, len(policy) - 1)):
            flow = (marks[step, :, None] * policy[step]).ravel() * stage.goes_on
            marks[step + 1] = flow @ stage.moves.chance > 0
    moves = _state_moves(last.moves.chance, last.goes_on, policy[-1].ravel())
    if moves.nnz and marks[-1].any():
        marks[-1] = reached(moves, marks[-1])
    return marks


def _state_moves(chance: sparse.csr_array, discount: Floats, policy: Floats) -> sparse.csr_array:
    n_states, weight = chance.shape[1], policy * discount
    taken = np.flatnonzero(weight)
    moves = chance[taken]
    moves.data *= np.repeat(weight[taken], np.diff(moves.indptr))
    starts = moves.indptr[
        np.searchsorted(taken, np.arange(n_states + 1) * (len(weight) // n_states))
    ]
    return sparse.csr_array((moves.data, moves.indices, starts), shape=(n_states, n_states))
