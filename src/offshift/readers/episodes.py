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
        broken: The next row should have followed this one, but is in another state.
        step: The row's place in its episode, from 0, as far as the log shows it.
        doubt: Why the starts cannot be known, if they cannot.
        notes: What was assumed.
    """

    order: Indices
    first: Flags
    continues: Flags
    last: Flags
    broken: Flags
    step: Indices
    doubt: str | None
    notes: list[str]

    def without(self, idle: Flags) -> "Episodes":
        """End each episode one row sooner where its last row only shows the final state."""
        last = (self.last | np.append(idle[1:], False) & self.continues) & ~idle
        return replace(self, last=last, continues=self.continues & ~last)


def before(flags: Flags) -> Flags:
    """The previous row's flag."""
    return np.append(False, flags[:-1])


def since(opens: Flags) -> Indices:
    """Count the rows since the latest one that is marked, from 0."""
    place = np.arange(len(opens))
    return place - np.maximum.accumulate(np.where(opens, place, 0))


def find_episodes(log: LogColumns, ended: Flags, length: int | None = None) -> Episodes:
    """Use the episode and step columns where there are any, and else the chain of states.

    Args:
        log: The columns, in file order.
        ended: Rows that are known to end or cut off their episode, in file order.
        length: The stated number of steps in an episode.
    """
    counts_steps = counts_its_steps(log)
    order = playing_order(log)
    ended, state = ended[order], log.state[order]
    # Where a row holds only the final state, the episode ends there and not a row sooner.
    has_final_row = np.append(log.action[order][1:] < 0, False)
    if length and log.episode is None and not counts_steps and not has_final_row.any():
        ended |= since(before(ended)) % length == length - 1
    ended &= ~has_final_row
    final_row = np.arange(len(order)) == len(order) - 1
    last = ended | final_row
    if log.episode is not None:
        last |= np.append(np.diff(log.episode[order]) != 0, True)
    first, adjacent = ~before(~last), ~last
    notes, doubt, counted = [], None, None
    if log.step is not None and counts_steps:
        step = log.step[order]
        opens = step == step.min()
        adjacent &= np.append(np.diff(step) == 1, False)
        counted = (step - step.min()).astype(np.intp)
        if log.episode is None:
            last, first = ~adjacent, opens
        else:
            # Play may start again inside one numbered episode.
            restarts = before(ended) & np.append(False, np.diff(log.episode[order]) == 0)
            if late := int((first & ~opens & ~restarts).sum()):
                notes.append(
                    f"Episodes whose step {step.min():g} is missing give no start state: {late:,}."
                )
            if restarts.any():
                opened = np.arange(len(order)) - since(first)
                counted -= (counted * restarts)[opened]
            first = opens | restarts

    marked = log.episode is not None or counts_steps or bool(length)
    if log.next_state is None:
        if not marked and not log.flags and not ended.any():
            doubt = (
                "nothing marks episodes, and there is no next state to check the order against "
                "(if every episode has as many steps, pass --episode-length; 1 makes each row one)"
            )
            notes.append("The rows were taken as one unbroken run, in file order.")
        counted = since(first) if counted is None else counted
        return Episodes(order, first, adjacent, last, first & False, counted, doubt, notes)

    next_state = log.next_state[order]
    broken = adjacent & (next_state != np.roll(state, -1))
    if log.measured and counts_steps and log.episode is not None:
        # Measurements that are taken twice seldom agree to the last digit.
        broken[:] = False
    if not marked:
        last, first = last | broken, first | before(broken)
    if not counts_steps and _looks_shuffled(state, next_state, adjacent, broken, first, marked):
        doubt = "the rows do not follow one another: they seem shuffled or sorted"
        if np.isin(next_state[adjacent], state).mean() < ORDERED:
            doubt += ", or the next states are spelled unlike the states"
        if not log.measured:
            row = broken.argmax()
            leads, follows = log.states[next_state[row]], log.states[state[row + 1]]
            doubt += (
                f" (row {log.table.cells.rows[order[row]]} leads to {leads[:40]!r}, "
                f"and the next is in {follows[:40]!r})"
            )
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
            f"Within episodes, {broken.sum():,} rows lead to a state other than the next row's "
            f"(the first is row {log.table.cells.rows[order[broken.argmax()]]}). "
            "Their own next state was used."
        )
    counted = since(first) if counted is None else counted
    return Episodes(order, first, adjacent & ~broken, last, broken, counted, doubt, notes)


def counts_its_steps(log: LogColumns) -> bool:
    """Tell a count that begins anew in each episode from a clock that runs on."""
    if log.step is None or (log.step != np.round(log.step)).any():
        return False
    return bool(log.step.min() in (0, 1) and (log.step == log.step.min()).sum() > 1)


def playing_order(log: LogColumns) -> Indices:
    if log.episode is None:
        if log.step is None or counts_its_steps(log):
            return np.arange(len(log.state))
        return np.argsort(log.step, kind="stable")
    if log.step is None:
        return np.argsort(log.episode, kind="stable")
    later = np.diff(log.episode)
    if ((later > 0) | (later == 0) & (np.diff(log.step) > 0)).all():
        return np.arange(len(log.state))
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
