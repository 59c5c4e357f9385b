"""Work out which rows of a user's log follow one another, and where episodes start."""

from dataclasses import dataclass, replace

import numpy as np

from offshift.mdp.model import Flags, Indices
from offshift.readers.log_columns import Codes, LogColumns

# Rows count as ordered if they chain this far of the way from chance to always.
ORDERED = 0.4


@dataclass(frozen=True)
class Episodes:
    """A log's rows in playing order. The flags follow `order`, not the file.

    Attributes:
        order: Each row's place in the file.
        first: The row starts an episode.
        continues: The next row is the step that followed this one.
        last: No later row belongs to the episode.
        doubt: Why the starts cannot be known, if they cannot.
        notes: What was assumed.
    """

    order: Indices
    first: Flags
    continues: Flags
    last: Flags
    doubt: str | None
    notes: list[str]

    def steps(self) -> Indices:
        """Count the rows since each last break, from 0."""
        place = np.arange(len(self.order))
        return place - np.maximum.accumulate(np.where(before(self.continues), 0, place))

    def without(self, idle: Flags) -> "Episodes":
        """End each episode one row sooner where its last row only shows the final state."""
        last = (self.last | np.append(idle[1:], False) & self.continues) & ~idle
        return replace(self, last=last, continues=self.continues & ~last)


def before(flags: Flags) -> Flags:
    """The previous row's flag."""
    return np.append(False, flags[:-1])


def find_episodes(log: LogColumns, ended: Flags) -> Episodes:
    """Use the episode and step columns where there are any, and else the chain of states.

    Args:
        log: The columns, in file order.
        ended: Rows that are known to end or cut off their episode, in file order.
    """
    counts_steps = _counts_steps(log)
    order = _playing_order(log, counts_steps)
    ended, state = ended[order], log.state[order]
    final_row = np.arange(len(order)) == len(order) - 1
    last = ended | final_row
    if log.episode is not None:
        last |= np.append(np.diff(log.episode[order]) != 0, True)
    first, adjacent = ~before(~last), ~last
    notes, doubt = [], None
    if log.step is not None and counts_steps:
        step = log.step[order]
        opens = step == step.min()
        adjacent &= np.append(np.diff(step) == 1, False)
        if log.episode is None:
            last, first = ~adjacent, opens
        else:
            # Play may start again inside one numbered episode.
            restarts = before(ended) & np.append(False, np.diff(log.episode[order]) == 0)
            if late := int((first & ~opens & ~restarts).sum()):
                notes.append(
                    f"Episodes whose step {step.min():g} is missing give no start state: {late:,}."
                )
            first = opens | restarts

    marked = log.episode is not None or counts_steps
    if log.next_state is None:
        if not marked and not log.flags and not ended.any():
            doubt = (
                "nothing marks episodes, and there is no next state to check the order against "
                "(if each row is a whole episode, add a column 'terminated' of ones)"
            )
            notes.append("The rows were taken as one unbroken run, in file order.")
        return Episodes(order, first, adjacent, last, doubt, notes)

    next_state = log.next_state[order]
    broken = adjacent & (next_state != np.roll(state, -1))
    if not marked:
        last, first = last | broken, first | before(broken)
    if not counts_steps and _looks_shuffled(state, next_state, adjacent, broken, first, marked):
        doubt = "the rows do not follow one another: they seem shuffled or sorted"
        if np.isin(next_state[adjacent], state).mean() < ORDERED:
            doubt += ", or the next states are spelled unlike the states"
    elif not marked and broken.any():
        notes.append(
            "The log has no episode column. A new episode was started wherever a row's state is "
            f"not the previous row's next state ({broken.sum():,} in all, the first at row "
            f"{log.table.cells.rows[order[broken.argmax() + 1]]}). "
            "Such a break is not taken as a terminal state."
        )
    elif not marked:
        notes.append(
            "The log has no episode column. Episodes start at the first row and after each end."
        )
    elif broken.any():
        notes.append(
            f"Within episodes, {broken.sum():,} rows lead to a state other than the next row's. "
            "Their own next state was used."
        )
    return Episodes(order, first, adjacent & ~broken, last, doubt, notes)


def _counts_steps(log: LogColumns) -> bool:
    """Tell a count that begins anew in each episode from a clock that runs on."""
    if log.step is None or (log.step != np.round(log.step)).any():
        return False
    return bool(log.step.min() in (0, 1) and (log.step == log.step.min()).sum() > 1)


def _playing_order(log: LogColumns, counts_steps: bool) -> Indices:
    if log.episode is None:
        if log.step is None or counts_steps:
            return np.arange(len(log.state))
        return np.argsort(log.step, kind="stable")
    if log.step is None:
        return np.argsort(log.episode, kind="stable")
    order = np.lexsort((log.step, log.episode))
    repeated = np.zeros(len(order), dtype=bool)
    repeated[order[1:]] = (np.diff(log.episode[order]) == 0) & (np.diff(log.step[order]) == 0)
    log.table.refuse(
        repeated,
        log.parts["step"][0],
        "repeats a step of the same episode. Remove copies, or give each episode its own name.",
    )
    return order


def _looks_shuffled(
    state: Codes, next_state: Codes, adjacent: Flags, broken: Flags, first: Flags, marked: bool
) -> bool:
    """Compare how often a row leads to the next one with how often it would by chance."""
    if not broken.any() or (np.ptp(state[first]) == 0 and not marked):
        return False
    # Rows that stay put also chain in a log sorted by state.
    moves = adjacent & (next_state != state)
    if not moves.any():
        return True
    frequency = np.bincount(state, minlength=next_state.max() + 1) / len(state)
    chance = frequency[next_state[moves]].mean()
    # Inside a marked episode, every row should chain.
    needed = 2 * ORDERED if marked else ORDERED
    return bool(1 - broken[moves].mean() < chance + needed * (1 - chance))
