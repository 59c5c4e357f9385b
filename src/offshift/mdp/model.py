"""The sparse tabular model shared by true environments and by counted logs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]
# Of any width or kind, as a log's columns are.
Numbers = NDArray[Any]


@dataclass(frozen=True)
class TabularMDP:
    """A decision process as a list of outcomes, sorted by `pair`.

    Ending belongs to an outcome, not to a state, and one pair may list a next state twice
    with different rewards. A pair with no outcome pays nothing and leads nowhere.

    A policy for the model is an array of probabilities, (states, actions).

    Attributes:
        n_actions: Actions are numbered from 0, and so are states.
        start: Probability of starting in each state, (states,).
        pair: `state * n_actions + action` of each outcome, in ascending order.
        probability: Chance of the outcome, given its pair.
        reward: What the outcome pays.
        next_state: Where it leads.
        terminated: Whether it ends the episode.
        restarts: Whether an ending leads straight to a new start, so that play never stops.
    """

    n_actions: int
    start: Floats
    pair: Indices
    probability: Floats
    reward: Floats
    next_state: Indices
    terminated: Flags
    restarts: bool = False

    @property
    def n_states(self) -> int:
        """Number of states."""
        return len(self.start)

    @property
    def shape(self) -> tuple[int, int]:
        """Shape of a policy or a Q table."""
        return self.n_states, self.n_actions

    @cached_property
    def state(self) -> Indices:
        """The state that each outcome leaves."""
        return self.pair // self.n_actions

    @cached_property
    def successor(self) -> Indices:
        """Like `next_state`, but every ending leads to one extra node, numbered `n_states`."""
        return np.where(self.terminated, self.n_states, self.next_state)

    def expect(self, per_outcome: Floats) -> Floats:
        """Average a quantity over the outcomes of each pair, giving (states, actions)."""
        size = self.n_states * self.n_actions
        sums = np.bincount(self.pair, self.probability * per_outcome, minlength=size)
        return sums.astype(np.float64, copy=False).reshape(self.shape)

    def backup(self, values: Floats, gamma: float) -> Floats:
        """Turn node values, (states + 1,), into action values, (states, actions)."""
        return self.expect(self.reward + gamma * values[self.successor])
