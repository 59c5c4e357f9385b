"""Turn a user's file of logged decisions into transitions, saying what had to be assumed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats, Indices
from offshift.readers import slips
from offshift.readers.endings import find_terminations
from offshift.readers.episodes import Episodes, before, counts_its_steps, find_episodes
from offshift.readers.labels import quoted, spell_labels
from offshift.readers.layouts import one_step_reason, settle_final_rows
from offshift.readers.log_columns import Codes, LogColumns, read_log_columns
from offshift.readers.log_extras import legal_by_state, optional_columns, reading_notes
from offshift.readers.log_roles import Roles, columns_notes, find_roles
from offshift.readers.minari_logs import is_minari, minari_frame
from offshift.readers.user_log import UserLog
from offshift.settings.logs import LogFormat

NOT_RECORDED = "(not recorded)"
# Among episodes that do end, a state needs this many idle rows to count as absorbing.
FEWEST_IDLE_ROWS = 10
_NO_NEXT_STATE = "names no next state, and the row is not terminated. Correct or remove the row."


@dataclass(frozen=True)
class _Play:
    """A log's rows in playing order, with what follows each. An unknown next state is -1."""

    episodes: Episodes
    state: Codes
    next_state: Codes
    acts: Flags
    terminated: Flags
    notes: list[str]


def read_log(source: Any, form: LogFormat, gamma: float | None = 0.5) -> UserLog:
    """Read a table's path, a DataFrame, or a Minari dataset or its folder or id.

    Of `gamma`, it only matters whether it is missing, 0, 1 or something between.
    """
    name = "the log's DataFrame"
    if is_minari(source):
        source, name, form = minari_frame(source, form)
    log = _interpret(find_roles(source, form, name), form, gamma)
    # Arrow would keep the memory of the file's text, which NumPy cannot reuse.
    pa.default_memory_pool().release_unused()
    return log


def _interpret(roles: Roles, form: LogFormat, gamma: float | None) -> UserLog:
    log, warnings = read_log_columns(roles, form), []
    has_propensities = "behavior_prob" in log.parts | roles.unasked
    if reason := one_step_reason(log, form, gamma, has_propensities):
        form = form.model_copy(update={"episode_length": 1})
        log = replace(log, step=None)
        warnings.append(f"Each row was taken as a whole episode, since {reason}.")
    log, notes = settle_final_rows(log, form)
    terminal = _places(log, form.terminal_states, "terminal")
    play = _follow(log, form, terminal)
    if gamma == 1 and not log.measured and len(absorbing := _absorbing_states(log, play)):
        play = _follow(log, form, np.append(terminal, absorbing))
        notes.append(
            f"Play never leaves {quoted(log.states[absorbing])} and earns nothing there, so "
            "entering it was taken to end the episode."
        )
    one_step = bool(play.terminated[play.acts].all())
    if "state" not in log.parts and not one_step:
        raise roles.missing("state")
    if gamma is None and not one_step:
        raise InputError(f"{log.table.name}: episodes have several steps, so --gamma is needed.")
    if one_step and log.episode is None:
        log = replace(log, parts=log.parts | roles.unasked)
    extras = optional_columns(log, play.episodes, play.acts)
    if "count" in extras and log.episode is None and not one_step:
        play = replace(play, episodes=_unchained(log, play.episodes, form))
    log, play, used = _complete(log, form, play, notes)
    for role in {"count", "weight"} & extras.keys():
        used &= extras[role] > 0
    if not used.any():
        raise InputError(f"{log.table.name}: every row has a count or weight of 0.")

    rows = _transitions(log, play, used, extras)
    start = _start(log, form.start_states)
    if start is None and not (rows.step == 0).any():
        raise InputError(f"{log.table.name}: no usable row starts an episode. Pass --start-states.")
    legal, actions = legal_by_state(log)
    warnings += reading_notes(log, roles, rows, form) + slips.stray_labels(log)
    knows_steps = not play.episodes.doubt and log.start_state is None
    first_step = int(log.step.min()) if log.step is not None and counts_its_steps(log) else 0
    sign = slice(None, None, -1 if "cost" in log.parts else 1)
    limits = [
        given and (tuple(sign.step * np.array(given[sign]) + 0.0))
        for given in (form.reward_range, form.return_range)
    ]
    has_horizon = (form.episode_length or 0) > 1 and form.ends != "truncated"
    return UserLog(
        name=log.table.name,
        rows=rows,
        states=log.states,
        actions=actions,
        start=start,
        reward_range=limits[0],
        whole_episodes=bool(start is None and (rows.step == 0).sum() == rows.episode[-1] + 1),
        assumptions=[
            *columns_notes(log.table, log.parts),
            *play.notes,
            *notes,
            _start_note(log, rows, start),
            *warnings,
        ],
        warnings=warnings,
        return_range=limits[1],
        horizon=form.episode_length if has_horizon else None,
        first_step=first_step if knows_steps else None,
        deterministic=form.deterministic,
        every_action_is_legal=bool(form.actions),
        legal=legal,
        state_columns=[log.table.cells.headers[part] for part in log.parts.get("state", [])],
        step_column=log.table.cells.headers.get(log.parts.get("step", [""])[0], "step"),
        features=log.features,
        measured=log.measured,
    )


def _follow(log: LogColumns, form: LogFormat, terminal: Indices) -> _Play:
    is_terminal = np.zeros(len(log.states) + 1, dtype=bool)  # The last entry serves empty cells.
    is_terminal[terminal] = True
    length = form.episode_length
    ended = is_terminal[log.state if log.next_state is None else log.next_state] | (log.action < 0)
    for flag in log.flags.values():
        ended |= flag
    if log.next_state is not None and not length:
        log.table.refuse((log.next_state < 0) & ~ended, log.column("next_state"), _NO_NEXT_STATE)
    episodes = find_episodes(log, ended, length)
    if episodes.broken.any() and not (log.measured or form.exact_labels):
        slips.refuse_misspelt_next_states(log, episodes)
    has_starts = bool(form.start_states) or log.start_state is not None
    if episodes.doubt and not has_starts:
        advice = "Add" if log.measured else "Name them with --start-states, or add"
        raise InputError(
            f"{log.table.name}: the start states cannot be known, as {episodes.doubt}. "
            f"{advice} episode and step columns."
        )
    order = episodes.order
    state = log.state[order]
    next_state = np.where(episodes.continues, np.roll(state, -1), -1)
    if log.next_state is not None:
        next_state = log.next_state[order]
    acts = (log.action[order] >= 0) & ~is_terminal[state]
    episodes = episodes.without(~acts if log.next_state is None else log.action[order] < 0)
    declared_end, ends = is_terminal[next_state], form.ends
    if length:
        problem = f"comes after the stated episode length of {length}."
        slips.refuse_rows(log, episodes, acts & (episodes.step >= length), "action", problem)
        declared_end |= acts & (episodes.step == length - 1) & (ends != "truncated")
    terminated, notes = find_terminations(log, episodes, next_state, declared_end, ends)
    if log.next_state is not None:
        unknown = acts & (next_state < 0) & ~terminated
        slips.refuse_rows(log, episodes, unknown, "next_state", _NO_NEXT_STATE)
    if not has_starts:
        slips.refuse_padding(log, episodes, acts, terminated)
    notes = [*episodes.notes, *notes]
    if in_terminal := int(((log.action >= 0) & is_terminal[log.state]).sum()):
        notes.append(f"Rows that act in a terminal state, and were left out: {in_terminal:,}.")
    return _Play(episodes, state, next_state, acts, terminated, notes)


def _absorbing_states(log: LogColumns, play: _Play) -> Indices:
    """States in which every logged row stays put and earns nothing."""
    stays = play.acts & (play.next_state == play.state)
    moves = (play.next_state != play.state) & (play.next_state >= 0)
    eventful = play.acts & (moves | play.terminated | (log.reward[play.episodes.order] != 0))
    idle, others = (np.bincount(play.state, rows, len(log.states)) for rows in (stays, eventful))
    enough = FEWEST_IDLE_ROWS if play.terminated.any() else 1
    return np.flatnonzero((idle >= enough) & (others == 0) & eventful.any())


def _unchained(log: LogColumns, episodes: Episodes, form: LogFormat) -> Episodes:
    """Rows with counts and no episode column are totals, which follow no other row."""
    if not (counts_its_steps(log) or form.start_states):
        raise InputError(
            f"{log.table.name}: rows with a count do not show where play starts. "
            "Pass --start-states, or add a step column."
        )
    doubt = None if counts_its_steps(log) else "the rows are totals"
    return replace(episodes, continues=episodes.continues & False, doubt=doubt)


def _complete(
    log: LogColumns, form: LogFormat, play: _Play, notes: list[str]
) -> tuple[LogColumns, _Play, Flags]:
    """Decide what becomes of rows with no next state, and mark the rows to use."""
    lost = play.acts & (play.next_state < 0) & ~play.terminated
    kept, order = play.acts & ~lost, play.episodes.order
    if not kept.any():
        raise InputError(
            f"{log.table.name}: no row has a next state. Add that column or, if each episode's "
            "last row really ends it, pass --ends terminated."
        )
    state = play.state * (not log.measured)
    said_so = bool(form.ends or log.flags.keys() & {"terminated", "truncated"})
    # Measured states are not compared like with like, so last rows may differ somewhat by right.
    slack = float(log.reward[order][kept].std()) if log.measured and said_so else 0.0
    if slips.last_rows_differ(state, log.action[order], log.reward[order], (kept, lost), slack):
        if not said_so or log.measured:
            problem = (
                "is in an episode's last row, which has no next state. Such rows earn otherwise "
                "than the rest, so they cannot be left out. Pass --ends terminated if those "
                "episodes really ended, or add their last state"
            )
            problem += "." if log.measured else ", or pass --ends truncated."
            worst = np.abs(np.where(lost, log.reward[order] - log.reward[order][kept].mean(), 0))
            slips.refuse_rows(log, play.episodes, lost & (worst == worst.max()), "reward", problem)
        notes.append(
            f"{lost.sum():,} last rows have no next state, and earn otherwise than the rest. "
            "Their rewards count, and what follows them is unsupported."
        )
        next_state = np.where(lost, len(log.states), play.next_state).astype(np.int32)
        unknown = "|".join([NOT_RECORDED] * len(log.parts.get("state", "1")))
        log = replace(
            log, states=log.states.append(pd.Index([unknown], dtype="str")), features=None
        )
        return log, replace(play, next_state=next_state), play.acts.copy()
    if log.next_state is None and not play.terminated[play.acts].all():
        notes.append(
            "There is no next-state column, so each next state was taken from the following row. "
            f"Rows that could not be completed, and were left out: {lost.sum():,}."
        )
    return log, play, kept


def _transitions(
    log: LogColumns, play: _Play, used: Flags, extras: dict[str, Floats]
) -> Transitions:
    """Number unbroken runs as episodes."""
    follows = before(play.episodes.continues & used & ~play.terminated)[used]
    rows, terminated = play.episodes.order[used], play.terminated[used]
    return Transitions(
        episode=np.cumsum(~follows, dtype=np.int32) - 1,
        step=play.episodes.step[used].astype(np.int32),
        state=log.state[rows],
        action=log.action[rows],
        reward=log.reward[rows],
        next_state=np.where(play.next_state < 0, play.state, play.next_state)[used],
        terminated=terminated,
        truncated=~np.append(follows[1:], False) & ~terminated,
        **{role: values[used] for role, values in extras.items()},  # type: ignore[arg-type]
    )


def _places(log: LogColumns, labels: Sequence[str], kind: str) -> Indices:
    if not labels:
        return np.zeros(0, dtype=np.intp)
    wanted = pd.Index(spell_labels(labels))
    places = np.asarray(log.states.get_indexer(wanted))
    # The log may well have missed some terminal states, but hardly all of them.
    if (places < 0).any() if kind == "start" else (places < 0).all():
        raise InputError(
            f"{log.table.name}: the {kind} state {quoted(wanted[places < 0])} is not in the log, "
            f"whose states are {quoted(log.states)}. Spell it as the log does."
        )
    return places[places >= 0]


def _start(log: LogColumns, labels: Sequence[str]) -> Floats | None:
    starts = _places(log, labels, "start")
    if log.start_state is not None:
        starts = log.start_state[log.start_state >= 0].astype(np.intp)
    return np.bincount(starts, minlength=len(log.states)) / len(starts) if len(starts) else None


def _start_note(log: LogColumns, rows: Transitions, start: Floats | None) -> str:
    first = rows.step == 0
    logged = np.bincount(rows.state[first], None if rows.count is None else rows.count[first])
    counts = logged if start is None else start
    note = "Values are from the declared start states"
    if start is None:
        note = f"Values are from the first states of the log's episodes ({counts.sum():,.0f})"
    if log.measured:
        return f"{note}."
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return f"{note}: {quoted(log.states[commonest])}."
