"""Count a log into an empirical model, of the same type as a true one."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.mdp.chain import PolicyChain, endless_states
from offshift.mdp.model import Floats, Indices, TabularMDP


@dataclass(frozen=True)
class EmpiricalModel:
    """The maximum-likelihood model of a log, with the counts behind it.

    Attributes:
        mdp: Pairs that the log never shows have no outcome.
        counts: Rows per pair, (states, actions).
        n_starts: Episodes behind `mdp.start`, or None if that distribution was given.
    """

    mdp: TabularMDP
    counts: Indices
    n_starts: int | None
    _solved: dict[float, Floats] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def behavior(self) -> Floats:
        """The logged action frequencies, (states, actions); all 0 in a state with no rows."""
        return np.asarray(self.counts / np.maximum(self.counts.sum(axis=1, keepdims=True), 1))

    def behavior_values(self, gamma: float) -> Floats:
        """What the logged behaviour earns from each state, (states,), solved once per gamma.

        A state with no rows earns 0, and at gamma = 1 so does one from which no ending was logged.
        """
        if gamma not in self._solved:
            behavior = self.behavior
            if gamma == 1:
                behavior = np.where(endless_states(self.mdp, behavior)[:, None], 0.0, behavior)
            self._solved[gamma] = PolicyChain(self.mdp, behavior, gamma).values()[:-1]
        return self._solved[gamma]


def count_log(
    log: Transitions,
    shape: tuple[int, int],
    *,
    start: Floats | None = None,
    restarts: bool = False,
) -> EmpiricalModel:
    """Count a log. A truncated row is an ordinary move: only `terminated` ends play.

    Args:
        log: The rows, in any order.
        shape: Numbers of states and of actions.
        start: A known start distribution, (states,). By default, that of the rows at step 0.
        restarts: Whether to ask about play that starts again after each ending.
    """
    n_states, n_actions = shape
    if not len(log):
        raise InputError("The log has no rows.")
    for name, limit in (("state", n_states), ("next_state", n_states), ("action", n_actions)):
        column = getattr(log, name)
        if column.min() < 0 or column.max() >= limit:
            row = int(np.argmax((column < 0) | (column >= limit)))
            raise InputError(f"Row {row + 1}: {name} {column[row]} is not in 0..{limit - 1}.")
    n_starts = None
    if start is None:
        first_states = log.state[log.step == 0]
        n_starts = len(first_states)
        if not n_starts:
            raise InputError("The log has no row at step 0, so its start states must be given.")
        start = np.bincount(first_states, minlength=n_states) / n_starts

    move, reward, repeats = _distinct_rows(log, n_states, n_actions)
    pair, ending = np.divmod(move, 2 * n_states)
    counts = np.bincount(pair, repeats, minlength=n_states * n_actions).astype(np.intp)
    mdp = TabularMDP(
        n_actions=n_actions,
        start=start,
        pair=pair,
        probability=repeats / counts[pair],
        reward=reward,
        next_state=ending >> 1,
        terminated=(ending & 1).astype(bool),
        restarts=restarts,
    )
    return EmpiricalModel(mdp, counts.reshape(shape), n_starts)


def _distinct_rows(
    log: Transitions, n_states: int, n_actions: int
) -> tuple[Indices, Floats, Indices]:
    """Return the sorted (pair, next state, terminated) codes, their rewards and their repeats."""
    move = log.state.astype(np.intp)
    for size, digit in ((n_actions, log.action), (n_states, log.next_state), (2, log.terminated)):
        move *= size
        move += digit.astype(np.intp, copy=False)
    # Asking for counts makes `unique` sort, which is several times faster than its hashing.
    levels = np.unique(log.reward, return_counts=True)[0]
    fits_one_key = 2 * n_states**2 * n_actions * len(levels) <= np.iinfo(np.intp).max
    if not fits_one_key or len(levels) ** 2 > len(log):
        # Rewards that seldom repeat leave little to merge.
        order = np.argsort(move, kind="stable")
        return move[order], log.reward[order].astype(np.float64), np.ones(len(log), np.intp)
    move *= len(levels)
    move += np.searchsorted(levels, log.reward)
    keys, repeats = np.unique(move, return_counts=True)
    move, level = np.divmod(keys, len(levels))
    return move, levels[level].astype(np.float64), repeats
