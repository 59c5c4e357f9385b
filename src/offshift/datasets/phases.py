"""Find out from a log which of its parts depend on the step, and from which steps on."""

from dataclasses import dataclass
from math import log

import numpy as np

from offshift.datasets.dependence import Table, of_labels, of_numbers
from offshift.datasets.transitions import Transitions
from offshift.mdp.model import Indices, Numbers

# The chance that each test finds a dependence that is not there.
LEVEL = 0.005
# Once something is known to depend on the step, a missed change costs more than a spare phase.
FURTHER_LEVEL = 0.05
HORIZON_LEVEL = 0.001
MOST_COLUMNS = 256
FEWEST_EPISODES = 3

Cuts = tuple[int, ...]


@dataclass(frozen=True)
class Phases:
    """The steps at which something changes. Between them, rows of all steps are pooled.

    Attributes:
        reward: Where a pair's mean reward changes.
        ending: Where its chance of ending changes, the horizon apart.
        move: Where its next states change.
        action: Where the behaviour's choice in a state changes.
        horizon: The number of steps after which every episode ends.
        ends_by_clock: The chance of ending depends on the step alone.
    """

    reward: Cuts = ()
    ending: Cuts = ()
    move: Cuts = ()
    action: Cuts = ()
    horizon: int | None = None
    ends_by_clock: bool = False

    @property
    def cuts(self) -> Cuts:
        last = (self.horizon - 1,) if self.horizon else ()
        return tuple(sorted({*self.reward, *self.ending, *self.move, *self.action, *last} - {0}))


def phase_of(cuts: Cuts, step: Numbers) -> Numbers:
    return np.searchsorted(np.array(cuts, dtype=np.intp), np.arange(step.max() + 1), "right")[step]


def find_phases(rows: Transitions, n_actions: int, horizon: int | None = None) -> Phases:
    """Test each part of the log against the step, within states and actions."""
    step, count = rows.step.astype(np.intp), rows.count
    if not step.any():
        return Phases(horizon=horizon)
    state, action = rows.state.astype(np.intp), rows.action.astype(np.intp)
    pair = state * n_actions + action
    horizon = horizon or find_horizon(rows, pair)
    firsts = column_starts(step, count)
    column = phase_of(tuple(firsts[1:]), step)

    def cuts(table: Table) -> Cuts:
        return tuple(int(firsts[place]) for place in _changes(table, LEVEL))

    goes_on = np.flatnonzero(~rows.terminated)
    open_ended = np.flatnonzero(step != (horizon or 0) - 1)
    ended = rows.terminated[open_ended].astype(np.float64)
    of_open, of_moves = (None if count is None else count[part] for part in (open_ended, goes_on))
    ending: Cuts = ()
    if ended.any():
        ending = cuts(of_numbers(pair[open_ended], column[open_ended], ended, of_open))
    by_clock = False
    if ending:
        common = np.argsort(np.argsort(-np.bincount(pair), kind="stable"))[pair[open_ended]]
        by_pair = of_numbers(column[open_ended], np.minimum(common, MOST_COLUMNS), ended, of_open)
        by_clock = by_pair.overall() > FURTHER_LEVEL
    next_state = rows.next_state[goes_on].astype(np.intp)
    return Phases(
        reward=cuts(of_numbers(pair, column, rows.reward, count, rows.episode.astype(np.intp))),
        ending=ending,
        move=cuts(of_labels(pair[goes_on], column[goes_on], next_state, of_moves)),
        action=cuts(of_labels(state, column, action, count)),
        horizon=horizon,
        ends_by_clock=by_clock,
    )


def find_horizon(rows: Transitions, pair: Indices) -> int | None:
    """The longest episodes all end, in pairs from which others go on: too many for chance."""
    last = rows.step == rows.step.max()
    if not rows.terminated[last].all():
        return None
    count = np.ones(len(rows)) if rows.count is None else rows.count
    ends = np.bincount(pair, count * rows.terminated)[pair[last]]
    surprise = np.log(np.bincount(pair, count)[pair[last]] / ends)
    # Some episode has to be the longest, so one of them is no evidence.
    evidence = count[last] @ surprise - surprise.max()
    all_alike = count[last].sum() >= 3 and not rows.terminated[~last].any() and surprise.any()
    return int(rows.step.max()) + 1 if all_alike or evidence > -log(HORIZON_LEVEL) else None


def column_starts(step: Numbers, count: Numbers | None) -> Numbers:
    """Give each step a column of its own, unless there are many, or few episodes last so long."""
    rows = np.bincount(step)
    before = np.cumsum(rows) - rows
    share = max(len(step) / MOST_COLUMNS, 1)
    firsts = np.flatnonzero(np.diff(before // share, prepend=-1))
    # The first steps and the last are the likeliest to be special.
    firsts = np.union1d(firsts, [*range(min(len(rows), 4)), len(rows) - 1]).astype(np.intp)
    # What one or two episodes did at some step says nothing about that step.
    return np.union1d(firsts[np.bincount(step, count)[firsts] >= FEWEST_EPISODES], [0])


def _changes(table: Table, level: float) -> list[int]:
    """Split the columns in two for as long as that helps (binary segmentation)."""
    width = table.sums.shape[2]
    place, p_value = table.best_split()
    if p_value < level:
        left = _changes(table.between(0, place), FURTHER_LEVEL)
        right = _changes(table.between(place, width), FURTHER_LEVEL)
        return [*left, place, *(place + later for later in right)]
    # A pattern that comes and goes, such as a day of the week, has no one place of change.
    return list(range(1, width)) if table.overall() < LEVEL / 2 else []
