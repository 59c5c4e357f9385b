"""Turn a user's file of logged decisions into transitions, saying what had to be assumed."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats, Indices
from offshift.readers.endings import find_terminations
from offshift.readers.episodes import Episodes, before, find_episodes
from offshift.readers.labels import NUMBER, likeness, quoted, spell_labels
from offshift.readers.log_columns import Codes, LogColumns, read_log_columns
from offshift.readers.minari_logs import is_minari, minari_frame
from offshift.readers.table_files import plain_name
from offshift.readers.user_log import UserLog
from offshift.settings.logs import LogFormat

_NO_NEXT_STATE = "names no next state, and the row is not terminated. Correct or remove the row."


def read_log(source: Any, form: LogFormat) -> UserLog:
    """Read a CSV, TSV, Parquet file, DataFrame, or a Minari dataset or its folder."""
    name = "the log's DataFrame"
    if is_minari(source):
        source, name, form = minari_frame(source, form)
    log = _interpret(read_log_columns(source, form, name), form)
    # Arrow would keep the memory of the file's text, which NumPy cannot reuse.
    pa.default_memory_pool().release_unused()
    return log


def _interpret(log: LogColumns, form: LogFormat) -> UserLog:
    is_terminal = np.zeros(len(log.states) + 1, dtype=bool)  # The last entry serves empty cells.
    is_terminal[_places(log, form.terminal_states, "terminal")] = True

    ended = is_terminal[log.state if log.next_state is None else log.next_state] | (log.action < 0)
    for flag in log.flags.values():
        ended |= flag
    if log.next_state is not None:
        log.table.refuse((log.next_state < 0) & ~ended, log.parts["next_state"][0], _NO_NEXT_STATE)
    episodes = find_episodes(log, ended)
    if episodes.doubt and not form.start_states:
        raise InputError(
            f"{log.table.name}: the start states cannot be known, as {episodes.doubt}. "
            "Name them with --start-states, or add episode and step columns."
        )
    order = episodes.order
    state = log.state[order]
    if log.next_state is None:
        next_state = np.where(episodes.continues, np.roll(state, -1), -1)
    else:
        next_state = log.next_state[order]
    acts = (log.action[order] >= 0) & ~is_terminal[state]
    episodes = episodes.without(~acts) if log.next_state is None else episodes
    terminated, ending_notes = find_terminations(log, episodes, is_terminal[next_state], form.ends)
    _refuse_gaps(log, episodes, next_state, terminated)
    if not form.start_states:
        _refuse_padding(log, episodes, acts, terminated)

    incomplete = acts & (next_state < 0) & ~terminated
    used = acts & ~incomplete
    if not used.any():
        raise InputError(
            f"{log.table.name}: no row has a next state. Add that column or, if each episode's "
            "last row really ends it, pass --ends terminated."
        )
    warnings = _lost_rewards(log.reward[order], used, incomplete) + _stray_labels(log)
    notes = [*_columns_note(log), *episodes.notes, *ending_notes]
    if log.next_state is None:
        notes.append(
            "There is no next-state column, so each next state was taken from the following row. "
            f"Rows that could not be completed, and were left out: {incomplete.sum():,}."
        )
    if in_terminal := int(((log.action >= 0) & is_terminal[log.state]).sum()):
        notes.append(f"Rows that act in a terminal state, and were left out: {in_terminal:,}.")

    rows = _transitions(
        log, episodes, np.where(next_state < 0, state, next_state), terminated, used
    )
    start = _declared_start(log, form.start_states)
    if start is None and not (rows.step == 0).any():
        raise InputError(f"{log.table.name}: no usable row starts an episode. Pass --start-states.")
    whole = start is None and (rows.step == 0).sum() == rows.episode[-1] + 1
    return UserLog(
        name=log.table.name,
        rows=rows,
        states=log.states,
        actions=log.actions,
        start=start,
        reward_range=form.reward_range,
        whole_episodes=bool(whole),
        assumptions=[*notes, _start_note(log, rows, start), *warnings],
        warnings=warnings,
    )


def _transitions(
    log: LogColumns, episodes: Episodes, next_state: Codes, terminated: Flags, used: Flags
) -> Transitions:
    """Number unbroken runs as episodes. A run that misses its start counts steps from 1."""
    follows = before(episodes.continues & used)[used]
    run = np.cumsum(~follows, dtype=np.int32) - 1
    opening = np.flatnonzero(~follows)
    step = np.arange(len(run)) - (opening - ~episodes.first[used][opening])[run]
    rows = episodes.order[used]
    return Transitions(
        episode=run,
        step=step.astype(np.int32),
        state=log.state[rows],
        action=log.action[rows],
        reward=log.reward[rows],
        next_state=next_state[used],
        terminated=terminated[used],
        truncated=~np.append(follows[1:], False) & ~terminated[used],
        behavior_prob=None if log.behavior_prob is None else log.behavior_prob[rows],
    )


def _places(log: LogColumns, labels: Sequence[str], kind: str) -> Indices:
    wanted = pd.Index(spell_labels(labels))
    places = np.asarray(log.states.get_indexer(wanted))
    # The log may well have missed some terminal states, but hardly all of them.
    if (places < 0).any() if kind == "start" else len(places) and (places < 0).all():
        raise InputError(
            f"{log.table.name}: the {kind} state {quoted(wanted[places < 0])} is not in the log, "
            f"whose states are {quoted(log.states)}. Spell it as the log does."
        )
    return places[places >= 0]


def _declared_start(log: LogColumns, labels: Sequence[str]) -> Floats | None:
    if not labels:
        return None
    return np.bincount(_places(log, labels, "start"), minlength=len(log.states)) / len(labels)


def _refuse_rows(log: LogColumns, episodes: Episodes, bad: Flags, role: str, problem: str) -> None:
    if bad.any():
        in_file = np.zeros_like(bad)
        in_file[episodes.order] = bad
        log.table.refuse(in_file, log.parts[role][0], problem)


def _refuse_gaps(log: LogColumns, episodes: Episodes, next_state: Codes, terminated: Flags) -> None:
    no_action = log.action[episodes.order] < 0
    if log.next_state is not None:
        _refuse_rows(log, episodes, (next_state < 0) & ~terminated, "next_state", _NO_NEXT_STATE)
    else:
        # A final state may stand alone, but only at the end of a marked episode.
        alone = np.isnan(log.reward[episodes.order]) & (log.episode is not None)
        if log.episode is not None:
            alone &= np.append(np.diff(log.episode[episodes.order]) != 0, True)
        no_action &= ~alone
    _refuse_rows(log, episodes, no_action, "action", "names no action. Correct or remove the row.")


def _refuse_padding(log: LogColumns, episodes: Episodes, acts: Flags, terminated: Flags) -> None:
    """Rows that carry on from a terminal state would pass for new starts."""
    order = episodes.order
    state = log.state[order]
    goes_on = before(terminated) & acts
    if log.episode is not None:
        goes_on &= np.append(False, np.diff(log.episode[order]) == 0)
    elif log.next_state is None or log.step is not None or terminated.all():
        return
    if log.next_state is not None:
        next_state = log.next_state[order]
        goes_on &= state == np.roll(next_state, 1)
        if log.episode is None:
            # With no episode column, only a state that never moves on is surely no start.
            goes_on &= ~np.isin(state, state[next_state != state])
    if goes_on.any():
        goes_on &= ~np.isin(state, state[episodes.first & ~goes_on])
    problem = "goes on after its episode has terminated. Remove such rows, or pass --start-states."
    _refuse_rows(log, episodes, goes_on, "state", problem)


def _lost_rewards(reward: Floats, used: Flags, incomplete: Flags) -> list[str]:
    lost, kept = reward[incomplete], reward[used]
    if not len(lost) or kept.min() <= lost.min() <= lost.max() <= kept.max():
        return []
    return [
        "Episodes' last rows were left out for want of a next state, yet they hold the log's "
        "highest or lowest rewards. If those episodes really ended, pass --ends terminated."
    ]


def _stray_labels(log: LogColumns) -> list[str]:
    """Point out labels that look like slips. They are kept as they are."""
    notes = []
    for what, labels in (("states", log.states), ("actions", log.actions)):
        words = labels[~labels.str.fullmatch(NUMBER)]
        alike = words[likeness(words).duplicated(keep=False)]
        if len(alike):
            notes.append(f"The {what} {quoted(alike, 4)} look alike, but were kept apart.")
        elif 0 < len(words) <= 2 < len(labels) - len(words):
            notes.append(f"The {what} are numbers, except {quoted(words)}, kept as a label.")
    return notes


def _columns_note(log: LogColumns) -> list[str]:
    headers = log.table.cells.headers
    renamed = [
        f"{' and '.join(repr(headers[part]) for part in parts)} as {role}"
        for role, parts in log.parts.items()
        if [plain_name(headers[part]) for part in parts] != [plain_name(role)]
    ]
    notes = [f"Columns were read as follows: {', '.join(renamed)}."] if renamed else []
    used = {"", *(headers[part] for parts in log.parts.values() for part in parts)}
    if unused := [name for name in log.table.cells.whole_header if name not in used]:
        notes.append(f"Columns not used: {quoted(pd.Index(unused), 8)}. --column gives one a role.")
    return notes


def _start_note(log: LogColumns, rows: Transitions, start: Floats | None) -> str:
    if start is not None:
        return f"Values are from the declared start states: {quoted(log.states[start > 0])}."
    counts = np.bincount(rows.state[rows.step == 0])
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return (
        f"Values are from the first states of the log's episodes ({counts.sum():,}): "
        f"{quoted(log.states[commonest])}."
    )
