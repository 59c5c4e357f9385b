"""Check a true model that comes from outside, and put it in order."""

from collections.abc import Sequence

import numpy as np

from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats, Indices, TabularMDP

# Lets through thirds written as 0.333, which are then scaled to sum to 1.
SUM_TOLERANCE = 2e-3


def build_mdp(
    source: str,
    shape: tuple[int, int],
    *,
    start: Floats,
    state: Indices,
    action: Indices,
    probability: Floats,
    reward: Floats,
    next_state: Indices,
    terminated: Flags,
    terminal: Flags | None = None,
    labels: tuple[Sequence[object], Sequence[object]] | None = None,
) -> TabularMDP:
    """Make a model from outcomes in any order, dropping those of probability 0.

    Entering a `terminal` state ends the episode, and its own outcomes are ignored. So does
    entering a state that every action keeps for ever with no reward, the usual way to write
    an ending in a matrix. Errors name `source`, and states and actions by any `labels`.
    """
    n_states, n_actions = shape
    state_labels, action_labels = labels or (range(n_states), range(n_actions))
    pair = state * n_actions + action

    def refuse(bad_pair: int, problem: str) -> InputError:
        row, column = divmod(int(bad_pair), n_actions)
        return InputError(
            f"{source}: state {state_labels[row]}, action {action_labels[column]}: {problem}."
        )

    for bad, problem in (
        (~(probability >= 0), "a probability is negative or missing"),
        (~np.isfinite(reward), "a reward is not a finite number"),
        ((next_state < 0) | (next_state >= n_states), "a next state does not exist"),
    ):
        if bad.any():
            raise refuse(pair[bad.argmax()], problem)
    terminal = np.zeros(n_states, dtype=bool) if terminal is None else terminal
    totals = np.bincount(pair, probability, minlength=n_states * n_actions)
    if (wrong := (np.abs(totals - 1) > SUM_TOLERANCE) & ~terminal.repeat(n_actions)).any():
        first = int(wrong.argmax())
        raise refuse(first, f"the probabilities sum to {totals[first]:g}, not 1")
    if start.shape != (n_states,) or not (start >= 0).all() or abs(start.sum() - 1) > SUM_TOLERANCE:
        raise InputError(
            f"{source}: the start distribution must be {n_states} probabilities that sum to 1."
        )

    eventful = probability * ((next_state != state) | (reward != 0))
    terminal = terminal | (np.bincount(state, eventful, minlength=n_states) == 0)
    ends = terminated | terminal[next_state]
    kept = (probability > 0) & ~terminal[state]
    # Every pair needs an outcome, so a terminal state's actions end the episode where it is.
    idle = np.flatnonzero(terminal.repeat(n_actions))
    order = np.argsort(np.append(pair[kept], idle), kind="stable")
    return TabularMDP(
        n_actions=n_actions,
        start=start / start.sum(),
        pair=np.append(pair[kept], idle)[order],
        probability=np.append(probability[kept] / totals[pair[kept]], np.ones(len(idle)))[order],
        reward=np.append(reward[kept], np.zeros(len(idle)))[order],
        next_state=np.append(next_state[kept], idle // n_actions)[order],
        terminated=np.append(ends[kept], np.ones(len(idle), dtype=bool))[order],
    )
