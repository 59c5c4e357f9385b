"""Test whether a logged state holds all that matters: given it, the past must predict nothing."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from offshift.datasets.dependence import FEWEST_GROUP_ROWS, above_average, of_labels, of_numbers
from offshift.datasets.phases import Cuts, Phases, phase_of
from offshift.datasets.step_model import ratio
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.estimators.propensities import recent_sum
from offshift.mdp.model import Floats, Indices, Numbers

LEVEL = 0.02
MOST_ROWS = 1_000_000
MOST_LABELS = 6
PROSPECT_STEPS, PROSPECT_DISCOUNT = 8, 0.9

EARLIER_REWARDS = "the episode's earlier rewards"


@dataclass(frozen=True)
class Leak:
    """Something in the past that predicts an outcome, although state and action are known."""

    cause: str
    effect: str
    p_value: float


def find_leak(
    rows: Transitions, units: Units, n_actions: int, phases: Phases, balance: Floats | None
) -> Leak | None:
    """Test rewards and next states against several summaries of the rows before them."""
    pair = rows.state.astype(np.intp) * n_actions + rows.action
    # A row that repeats the previous pair is compared with a mean that holds its own past. Over
    # many small pairs, that adds up to a false alarm.
    is_large = np.bincount(pair)[pair] ** 2 >= len(rows)
    tested = _followers(rows, pair, np.append(False, pair[1:] != pair[:-1]) | is_large)
    if not len(tested):
        return None
    of_reward = _within(phases.reward, rows.step, pair)
    surprise = (
        rows.reward - ratio(np.bincount(of_reward, rows.reward), np.bincount(of_reward))[of_reward]
    )
    numbers = {
        "the previous reward": rows.reward[tested - 1],
        EARLIER_REWARDS: recent_sum(rows, surprise)[tested - 1],
    }
    if balance is not None:
        numbers["earlier propensities"] = recent_sum(rows, np.log(balance))[tested - 1]
    labels = {"the previous action": rows.action, "the previous state": rows.state}
    count = None if rows.count is None else rows.count[tested]
    leaks = []
    for effect, outcome, cuts in (
        ("the reward", rows.reward[tested], phases.reward),
        ("what happens next", _prospects(rows, units, tested), phases.cuts),
    ):
        if not np.ptp(outcome):
            continue
        group = _within(cuts, rows.step[tested], pair[tested])
        columns = {cause: above_average(group, number) for cause, number in numbers.items()}
        columns |= {cause: _common(group, label[tested - 1]) for cause, label in labels.items()}
        # Fitted means push this one below zero, and a lasting difference pushes it above.
        if effect != "the reward" or surprise[tested] @ columns[EARLIER_REWARDS] < 0:
            del columns[EARLIER_REWARDS]
        leaks += [
            Leak(cause, effect, of_numbers(group, column, outcome, count).overall())
            for cause, column in columns.items()
        ]
    worst = min(leaks, key=lambda leak: leak.p_value, default=None)
    return worst if worst and worst.p_value * len(leaks) < LEVEL else None


def actions_follow_the_past(rows: Transitions, phases: Phases) -> bool:
    """Whether the behaviour saw more than the state, so that frequencies are no propensities."""
    state = rows.state.astype(np.intp)
    tested = _followers(rows, state, np.ones(len(rows), dtype=bool))
    group, action = _within(phases.action, rows.step[tested], state[tested]), rows.action[tested]
    columns = (
        above_average(group, rows.reward[tested - 1]),
        _common(group, rows.action[tested - 1]),
        _common(group, state[tested - 1]),
    )
    return any(of_labels(group, column, action).overall() < LEVEL / 3 for column in columns)


def _followers(rows: Transitions, group: Indices, wanted: np.ndarray) -> Indices:
    """Rows that have one before them, from the commonest groups."""
    wanted = wanted & np.append(False, rows.episode[1:] == rows.episode[:-1])
    sizes = np.bincount(group, wanted * (1 if rows.count is None else rows.count))
    in_order = np.sort(np.bincount(group, wanted))[::-1]
    last_fitting = min(int(np.searchsorted(np.cumsum(in_order), MOST_ROWS)), len(in_order) - 1)
    return np.flatnonzero(wanted & (sizes >= max(in_order[last_fitting], FEWEST_GROUP_ROWS))[group])


def _within(cuts: Cuts, step: Numbers, group: Numbers) -> Numbers:
    if not cuts or not len(step):
        return group
    return np.unique(group * (len(cuts) + 1) + phase_of(cuts, step), return_inverse=True)[1]


def _common(group: Numbers, label: Numbers) -> Numbers:
    """Give each group's commonest labels a column each, and the others one together."""
    width = int(label.max(initial=0)) + 1
    if width <= MOST_LABELS:
        return label.astype(np.intp)
    keys, place, rows = np.unique(group * width + label, return_inverse=True, return_counts=True)
    order = np.lexsort((-rows, keys // width))
    rank = np.empty(len(keys), dtype=np.intp)
    rank[order] = np.arange(len(keys)) - np.searchsorted(keys // width, keys[order] // width)
    return np.asarray(np.minimum(rank, MOST_LABELS - 1)[place])


def _prospects(rows: Transitions, units: Units, tested: Indices) -> Floats:
    """What each tested row's next state is worth, judged from other episodes than its own."""
    n_states = int(max(rows.state.max(), rows.next_state.max())) + 1
    goes_on, half = ~rows.terminated, units.folds(2)[0][units.of_row] > 0.5
    prospects = np.zeros(len(tested))
    for side in (half, ~half):
        state = rows.state[side]
        size = np.bincount(state, minlength=n_states)
        paid = ratio(np.bincount(state, rows.reward[side], n_states), size)
        places = state, rows.next_state[side]
        moves = sparse.coo_array((1.0 * goes_on[side], places), shape=(n_states, n_states))
        values = paid
        for _ in range(PROSPECT_STEPS):
            values = paid + PROSPECT_DISCOUNT * ratio(moves @ values, size)
        prospects += ~side[tested] * goes_on[tested] * values[rows.next_state[tested]]
    return prospects
