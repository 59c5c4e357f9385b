"""Find a log's columns and check each cell, before anything is inferred about episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats
from offshift.readers.labels import spell_labels
from offshift.readers.table_files import WantedColumns, plain_name
from offshift.readers.user_tables import TableSource, UserTable, read_columns
from offshift.settings.logs import LogFormat

Codes = NDArray[np.int32]

MAX_STATES = 2_000_000
MAX_PAIRS = 20_000_000
# Intervals take third powers of returns.
MAX_REWARD = 1e30

USUAL_NAMES: dict[str, list[str]] = {
    "state": ["state", "s", "obs", "observation", "observations", "states", "state_id"],
    "action": ["action", "a", "act", "actions", "action_id"],
    "reward": ["reward", "r", "rew", "rewards"],
    "next_state": [
        *["next_state", "sp", "s'", "s2", "ns", "s_next", "next_s", "s_prime", "state_next"],
        *["next_obs", "obs_next", "next_observation", "next_observations", "next_states"],
        *["new_state", "next_state_id"],
    ],
    "episode": ["episode", "ep", "episode_id", "episodes", "trajectory", "trajectory_id", "traj"],
    "step": ["step", "t", "time_step", "step_id"],
    "terminated": ["terminated", "terminal", "terminals", "terminations", "is_terminal"],
    "truncated": ["truncated", "timeout", "timeouts", "truncations", "is_truncated"],
    "done": ["done", "dones", "is_done"],
    "behavior_prob": ["behavior_prob", "behaviour_prob", "propensity", "pscore", "action_prob"],
}
_LABELLED = ("state", "action", "next_state", "episode")


@dataclass(frozen=True)
class LogColumns:
    """A log in file order. Labels are places in `states` and `actions`, or -1 where empty."""

    table: UserTable
    parts: dict[str, list[str]]
    states: pd.Index
    actions: pd.Index
    state: Codes
    action: Codes
    reward: Floats
    next_state: Codes | None
    episode: Codes | None
    step: Floats | None
    flags: dict[str, Flags]
    behavior_prob: Floats | None


def find_columns(
    usual: Mapping[str, Sequence[str]], declared: Mapping[str, Sequence[str]], required: list[str]
) -> tuple[WantedColumns, dict[str, list[str]]]:
    """Say what to look for, and give each role's columns: several may make one label."""
    taken = {plain_name(name) for names in declared.values() for name in names}
    spellings: dict[str, list[str]] = {}
    parts = {}
    for role, names in usual.items():
        if role in declared:
            parts[role] = [f"{role} {name}" for name in declared[role]]
            spellings |= {f"{role} {name}": [name] for name in declared[role]}
        elif free := [name for name in names if plain_name(name) not in taken]:
            parts[role], spellings[role] = [role], free
        elif role in required:
            raise InputError(f"No column is left to be the {role}. Name it with --column.")
    needed = [
        part for role in parts if role in required or role in declared for part in parts[role]
    ]
    return WantedColumns(spellings, needed, "Name other columns with --column ROLE=NAME."), parts


def read_log_columns(source: TableSource, form: LogFormat, frame_name: str) -> LogColumns:
    """Read and check every cell that does not depend on the order of the rows."""
    table, parts = _read(source, form, frame_name)
    for role in ("state", "action"):
        for column in parts[role]:
            _refuse_unless_discrete(table, column, f"{role}s")
    has_next = "next_state" in parts
    state_parts = [parts["state"], parts["next_state"]] if has_next else [parts["state"]]
    (state, *next_state), states = table.joined_labels(*state_parts)
    (action,), actions = table.joined_labels(parts["action"])
    table.refuse(state < 0, parts["state"][0], "names no state. Correct it or remove the row.")
    if form.actions:
        declared = pd.Index(spell_labels(form.actions)).drop_duplicates()
        unknown = np.append(~actions.isin(declared), False)[action]
        table.refuse(unknown, parts["action"][0], "is not among the declared actions.")
        actions = actions.append(declared.difference(actions, sort=False))
    if len(states) > MAX_STATES or len(states) * len(actions) > MAX_PAIRS:
        raise InputError(
            f"{table.name}: {len(states):,} states and {len(actions):,} actions are over the limit "
            f"of {MAX_STATES:,} states and {MAX_PAIRS:,} state–action pairs. Merge similar ones."
        )

    episode = None
    if "episode" in parts:
        (episode,), _ = table.joined_labels(parts["episode"])
        table.refuse(episode < 0, parts["episode"][0], "names no episode. Fill it in on every row.")
    # Without next states, an episode's last row may hold nothing but its final state.
    acts = (action >= 0) | has_next
    return LogColumns(
        table=table,
        parts=parts,
        states=states,
        actions=actions,
        state=state,
        action=action,
        reward=_rewards(table, parts["reward"][0], acts, form),
        next_state=next_state[0] if has_next else None,
        episode=episode,
        step=table.numbers(parts["step"][0]) if "step" in parts else None,
        flags={
            role: table.flags(parts[role][0])
            for role in ("terminated", "truncated", "done")
            if role in parts
        },
        behavior_prob=_propensities(table, parts, acts),
    )


def _read(
    source: TableSource, form: LogFormat, frame_name: str
) -> tuple[UserTable, dict[str, list[str]]]:
    declared = {str(role): names for role, names in form.columns.items()}
    for role, names in declared.items():
        if len(names) > 1 and role not in _LABELLED:
            raise InputError(f"{role} must be one column, not {len(names)}.")
    own_names = declared.get("state", [])
    wanted, parts = find_columns(USUAL_NAMES, declared, ["state", "action", "reward"])
    twins = {f"next {name}": [f"next_{name}", f"{name}_next"] for name in own_names}
    table = read_columns(source, wanted.with_optional(twins), frame_name)
    if twins and "next_state" not in declared and all(twin in table for twin in twins):
        parts["next_state"] = list(twins)
    parts = {role: names for role, names in parts.items() if names[0] in table}
    if len(parts.get("next_state", parts["state"])) != len(parts["state"]):
        raise InputError(f"{table.name}: name the next state's columns as you did the state's.")
    return table, parts


def _rewards(table: UserTable, column: str, acts: Flags, form: LogFormat) -> Floats:
    reward = table.numbers(column, allow_empty=not acts.all())
    table.refuse(np.isnan(reward) & acts, column, "is not a number. Correct it or remove the row.")
    table.refuse(np.abs(reward) > MAX_REWARD, column, f"is beyond {MAX_REWARD:g}. Rescale rewards.")
    if form.reward_range:
        lowest, highest = form.reward_range
        problem = f"is outside the declared reward range, {lowest:g} to {highest:g}."
        table.refuse((reward < lowest) | (reward > highest), column, problem)
    return reward


def _propensities(table: UserTable, parts: dict[str, list[str]], acts: Flags) -> Floats | None:
    if "behavior_prob" not in parts:
        return None
    column = parts["behavior_prob"][0]
    chance = table.numbers(column, allow_empty=not acts.all())
    table.refuse(
        acts & ~((chance > 0) & (chance <= 1)),
        column,
        "is not a probability above 0 and at most 1. Correct it, or remove the column.",
    )
    return chance


def _refuse_unless_discrete(table: UserTable, column: str, what: str) -> None:
    """Judge the cells as they are, since tidying millions of labels would delay the refusal."""
    _, cells = table.distinct(column)
    where = f"{table.name}, column {table.cells.headers[column]!r}"
    # A few short decimals, such as doses, are fair labels even in a small log.
    pattern = r"\d\.\d*[1-9]|\d,\d{2,}[1-9]" if len(cells) > 10 else r"\d[.,]\d{2,}[1-9]"
    fractions = cells[cells.str.contains(pattern)] if 2 * len(cells) > len(table) else cells[:0]
    if 2 * len(fractions) > len(table):
        # Scientific notation can hide whole numbers.
        whole = spell_labels(fractions[:100]).str.fullmatch(r"-?\d+")
        if not whole.all():
            raise InputError(
                f"{where}: {what} must be discrete, but {len(table):,} rows hold "
                f"{len(cells):,} different values such as {fractions.iloc[0][:60]!r}. "
                "Round them or group them into bins."
            )
    if len(cells) > MAX_STATES:
        raise InputError(
            f"{where}: {len(cells):,} {what} are over the limit of {MAX_STATES:,}. "
            "Merge similar ones."
        )
