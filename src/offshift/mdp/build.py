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
    labels: tuple[Sequence[object], Sequence[object]] | None = None,
) -> TabularMDP:
    """Make a model from outcomes in any order, dropping those of probability 0.

    Errors name `source`, and states and actions by their `labels` if there are any.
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
    totals = np.bincount(pair, probability, minlength=n_states * n_actions)
    if (wrong := np.abs(totals - 1) > SUM_TOLERANCE).any():
        first = int(wrong.argmax())
        raise refuse(first, f"the probabilities sum to {totals[first]:g}, not 1")
    if start.shape != (n_states,) or not (start >= 0).all() or abs(start.sum() - 1) > SUM_TOLERANCE:
        raise InputError(
            f"{source}: the start distribution must be {n_states} probabilities that sum to 1."
        )

    kept = np.flatnonzero(probability)
    kept = kept[np.argsort(pair[kept], kind="stable")]
    return TabularMDP(
        n_actions=n_actions,
        start=start / start.sum(),
        pair=pair[kept],
        probability=probability[kept] / totals[pair[kept]],
        reward=reward[kept],
        next_state=next_state[kept],
        terminated=terminated[kept],
    )
