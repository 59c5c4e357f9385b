"""Use logged propensities that vary within a state, and test them against the actions logged."""

from dataclasses import dataclass

import numpy as np

from offshift.datasets.dependence import above_average, of_labels, of_numbers
from offshift.datasets.step_model import ratio
from offshift.datasets.transitions import Transitions
from offshift.mdp.model import Floats, Indices, Numbers

# Propensities that differ by less than this share differ by rounding.
ROUNDING = 0.02
MATTERS_LEVEL = 0.05
# Earlier steps join a row's weight while this share of the effective rows is left.
FEWEST_EFFECTIVE = 0.25
# An action's weights may miss their total by this share, and by this many standard errors.
LARGEST_MISS, MISS_ERRORS = 0.1, 4.0
FEWEST_TESTED_ROWS = 10


@dataclass(frozen=True)
class Balance:
    """Weights that make a log look as if each state had always had the same propensities.

    Attributes:
        own: Each row's weight for its own action.
        weights: The same, times those of some earlier steps if outcomes follow the propensities.
        matters: Outcomes do follow them.
    """

    own: Floats
    weights: Floats
    matters: bool


def find_balance(rows: Transitions, n_actions: int) -> Balance | None:
    """Give None if there are no propensities, or if each pair always has the same."""
    if rows.behavior_prob is None:
        return None
    pair = rows.state.astype(np.intp) * n_actions + rows.action
    usual = ratio(np.bincount(pair, rows.behavior_prob), np.bincount(pair))[pair]
    if np.abs(rows.behavior_prob / usual - 1).max() <= ROUNDING:
        return None
    own = frequencies(rows, n_actions) / rows.behavior_prob
    column = above_average(pair, np.log(own))
    successor = np.where(rows.terminated, 0, rows.next_state + 1)
    p_value = 2 * min(
        of_numbers(pair, column, rows.reward, rows.count).overall(),
        of_labels(pair, column, successor, rows.count).overall(),
    )
    if p_value > MATTERS_LEVEL:
        return Balance(own, own, matters=False)
    # Whatever moved the propensities also decided, through earlier actions, who gets here.
    weights, earlier, reach = own, 0, int(rows.step.max())
    while earlier < reach:
        earlier = max(2 * earlier, 1)
        longer = np.exp(np.minimum(recent_sum(rows, np.log(own), earlier + 1), 50))
        if _effective_rows(longer) < FEWEST_EFFECTIVE * _effective_rows(own):
            break
        weights = longer
    return Balance(own, weights, matters=True)


def frequencies(rows: Transitions, n_actions: int, state: Indices | None = None) -> Floats:
    """How often each row's action is taken in its state."""
    state = rows.state.astype(np.intp) if state is None else state
    weight = rows.mass
    pair = state * n_actions + rows.action
    return np.asarray(np.bincount(pair, weight)[pair] / np.bincount(state, weight)[state])


def recent_sum(rows: Transitions, per_row: Numbers, steps: int | None = None) -> Numbers:
    """Sum over the row and those before it in its episode, at most `steps` in all."""
    place = np.arange(len(rows))
    opens = np.append(True, rows.episode[1:] != rows.episode[:-1])
    first = np.maximum.accumulate(np.where(opens, place, 0))
    running = np.append(0, np.cumsum(per_row))
    since = first if steps is None else np.maximum(first, place - steps + 1)
    return np.asarray(running[1:] - running[since])


def miscounted_action(rows: Transitions, state: Indices) -> tuple[int, float] | None:
    """Find an action whose weights, 1 / propensity, do not add up to the rows of its states.

    Returns:
        The action, and the total as a share of what it should be.
    """
    assert rows.behavior_prob is not None
    n_actions = int(rows.action.max()) + 1
    count = np.ones(len(rows)) if rows.count is None else rows.count
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    pair, inverse = state * n_actions + rows.action, weight / rows.behavior_prob
    # A pair that was seen only by luck has too much weight, so small states are left out.
    expected_rows = np.bincount(state, count)[state] * rows.behavior_prob
    tested = np.bincount(pair, expected_rows) >= FEWEST_TESTED_ROWS * np.maximum(
        np.bincount(pair), 1
    )
    pairs, used = np.flatnonzero(tested), tested[pair]
    action, inverse, count = rows.action[used], inverse[used], count[used]
    in_state = np.bincount(state, weight if rows.count is None else weight * rows.count)
    due = np.bincount(pairs % n_actions, in_state[pairs // n_actions], n_actions)
    total = np.bincount(action, count * inverse, n_actions)
    heaviest = np.zeros(n_actions)
    np.maximum.at(heaviest, action, inverse)
    slack = MISS_ERRORS * (np.sqrt(np.bincount(action, count * inverse**2, n_actions)) + heaviest)
    miss = ratio(np.abs(total - due), np.maximum(slack, LARGEST_MISS * due))
    worst = int(miss.argmax())
    return (worst, float(total[worst] / due[worst])) if miss[worst] > 1 else None


def _effective_rows(weights: Floats) -> float:
    return float(weights.sum() ** 2 / (weights @ weights))
