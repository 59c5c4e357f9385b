"""Check each cell of a log, before anything is inferred about episodes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offshift.datasets.features import Features
from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats
from offshift.readers.array_cells import distinct_rows, is_list
from offshift.readers.feature_columns import are_measurements, read_features
from offshift.readers.labels import NUMBER, spell_labels
from offshift.readers.log_roles import FLAGS, Roles
from offshift.readers.user_tables import UserTable
from offshift.settings.logs import LogFormat

Codes = NDArray[np.int32]

MAX_STATES = 2_000_000
MAX_PAIRS = 20_000_000
MAX_MEASURED_ACTIONS = 200
# Intervals take third powers of returns.
MAX_REWARD = 1e30
MAX_COUNT = 1e15
THE_ONLY_STATE = "all"
_NO_EPISODE = r"(?i)n/a|nan|null|none|<na>|#[a-z/0_]+[!?]|#n/a|[-?]"


@dataclass(frozen=True)
class LogColumns:
    """A log in file order. Labels are places in `states` and `actions`, or -1 where empty.

    Where states are `measured`, `states` only numbers the rows of `features`. States that are
    labels have `features` too if they are arrays.
    """

    table: UserTable
    parts: dict[str, list[str]]
    states: pd.Index
    actions: pd.Index
    features: Features | None
    measured: bool
    state: Codes
    action: Codes
    reward: Floats
    next_state: Codes | None
    start_state: Codes | None
    episode: Codes | None
    step: Floats | None
    flags: dict[str, Flags]

    def column(self, role: str) -> str:
        """Where to point in an error about a role."""
        return self.parts.get(role, self.parts.get("cost", self.parts["action"]))[0]


def read_log_columns(roles: Roles, form: LogFormat) -> LogColumns:
    """Read and check every cell that does not depend on the order of the rows."""
    table, parts, exact = roles.table, dict(roles.parts), form.exact_labels
    action, actions = _actions(table, parts["action"], form)
    episode = _episodes(table, parts["episode"], exact) if "episode" in parts else None
    measured = bool(form.features) or (
        "state" in parts and not exact and are_measurements(table, parts["state"])
    )
    features = None
    if measured and "next_state" not in parts and roles.twins:
        parts |= _with_constant_features(roles, episode)
    of_states = [role for role in ("state", "next_state", "start_state") if role in parts]
    groups = [parts[role] for role in of_states]
    if measured:
        codes, features = _measured_states(table, groups, form)
        states = pd.RangeIndex(len(features.values))
        if len(actions) > MAX_MEASURED_ACTIONS:
            raise InputError(
                f"{table.name}: {len(actions):,} actions are over the limit of "
                f"{MAX_MEASURED_ACTIONS} for states that are measurements. Merge similar ones."
            )
    elif groups:
        codes, states = _labelled_states(table, groups, len(actions), exact)
        if any(is_list(table.cells.columns[column]) for column in groups[0]):
            features = _arrays_behind(table, groups, codes, len(states))
    else:
        codes, states = [np.zeros(len(table), np.int32)], pd.Index([THE_ONLY_STATE], dtype="str")
    coded = dict(zip(of_states or ["state"], codes, strict=True))
    if "start_state" in coded.keys() - form.columns.keys() and not _stand_alone(coded):
        # Beside whole episodes, such a column repeats each one's start once for every step.
        del coded["start_state"], parts["start_state"]
    return LogColumns(
        table=table,
        parts=parts,
        states=states,
        actions=actions,
        features=features,
        measured=measured,
        state=coded["state"],
        action=action,
        reward=_rewards(table, parts, form),
        next_state=coded.get("next_state"),
        start_state=coded.get("start_state"),
        episode=episode,
        step=table.numbers(parts["step"][0]) if "step" in parts else None,
        flags={role: table.flags(parts[role][0], action < 0) for role in FLAGS if role in parts},
    )


def read_propensities(log: LogColumns, acts: Flags) -> Floats:
    column = log.column("behavior_prob")
    chance = log.table.numbers(column, allow_empty=not acts.all())
    problem = "is not a probability above 0 and at most 1. Correct it, or remove the column."
    log.table.refuse(acts & ~((chance > 0) & (chance <= 1)), column, problem)
    return chance


def read_weights(log: LogColumns, role: str, acts: Flags) -> Floats:
    """Read `count` or `weight`."""
    column = log.column(role)
    advice = f"Correct it or, if the column means something else, pass --column {role}="
    try:
        weights = log.table.numbers(column, allow_empty=not acts.all())
    except InputError as error:
        raise InputError(str(error).replace("Correct it or remove the row.", advice)) from None
    valid = (weights >= 0) & (weights <= MAX_COUNT) & ((weights % 1 == 0) | (role == "weight"))
    kind = "whole number" if role == "count" else "weight"
    log.table.refuse(acts & ~valid, column, f"is not a {kind} from 0 to {MAX_COUNT:g}. {advice}")
    return weights


def _stand_alone(coded: dict[str, Codes]) -> bool:
    """Whether rows seldom lead to the next one."""
    chained = coded.get("next_state", np.roll(coded["state"], -1))[:-1] == coded["state"][1:]
    return bool(chained.sum() <= 0.45 * len(chained))


def _actions(table: UserTable, columns: list[str], form: LogFormat) -> tuple[Codes, pd.Index]:
    if not form.exact_labels and are_measurements(table, columns):
        raise InputError(
            f"{table.name}, column {table.cells.headers[columns[0]]!r}: actions must be discrete, "
            "but these look like measurements. Round them or group them into bins, or pass "
            "--exact-labels."
        )
    (action,), actions = table.joined_labels(columns, exact=form.exact_labels)
    if form.actions:
        declared = pd.Index(spell_labels(form.actions)).drop_duplicates()
        unknown = np.append(~actions.isin(declared), False)[action]
        table.refuse(unknown, columns[0], "is not among the declared actions.")
        actions = actions.append(declared.difference(actions, sort=False))
    return action, actions


def _episodes(table: UserTable, columns: list[str], exact: bool) -> Codes:
    (episode,), names = table.joined_labels(columns, exact=exact)
    bad = np.asarray(names.str.fullmatch(_NO_EPISODE))
    words = ~np.asarray(names.str.fullmatch(NUMBER))
    # Short hexadecimal names are often all digits, but never nearly always.
    if words.sum() <= max(len(names) / 20, 1) and len(names) > 2:
        bad |= words
    problem = "names no episode. Fill in the episode's name on every row."
    table.refuse(np.append(bad & (not exact), True)[episode], columns[0], problem)
    return episode


def _labelled_states(
    table: UserTable, groups: list[list[str]], n_actions: int, exact: bool
) -> tuple[list[Codes], pd.Index]:
    for column in groups[0]:
        # Tidying millions of labels would delay the refusal.
        if len(table) > MAX_STATES and (found := len(table.distinct(column)[1])) > MAX_STATES:
            raise _too_many(table, found, n_actions)
    codes, states = table.joined_labels(*groups, exact=exact)
    table.refuse(codes[0] < 0, groups[0][0], "names no state. Correct it or remove the row.")
    if len(states) > MAX_STATES or len(states) * n_actions > MAX_PAIRS:
        raise _too_many(table, len(states), n_actions)
    return codes, states


def _too_many(table: UserTable, n_states: int, n_actions: int) -> InputError:
    return InputError(
        f"{table.name}: {n_states:,} states and {n_actions:,} actions are over the limit of "
        f"{MAX_STATES:,} states and {MAX_PAIRS:,} state–action pairs. Merge similar ones, or "
        "describe the states with --features."
    )


def _measured_states(
    table: UserTable, groups: list[list[str]], form: LogFormat
) -> tuple[list[Codes], Features]:
    if form.start_states or form.terminal_states or form.deterministic:
        raise InputError(
            f"{table.name}: its states are measurements, so --start-states, --terminal-states "
            "and --deterministic do not apply. Mark episodes with columns."
        )
    blocks, columns = read_features(table, groups, form.exact_labels)
    values = np.concatenate(blocks)
    places, firsts = distinct_rows(values)
    return np.split(places.astype(np.int32), len(groups)), Features(columns, values[firsts])


def _arrays_behind(
    table: UserTable, groups: list[list[str]], codes: list[Codes], n_states: int
) -> Features | None:
    """Keep each label's array, for policies that are functions."""
    try:
        blocks, columns = read_features(table, groups, exact=True)
    except InputError:
        return None
    values = np.zeros((n_states + 1, blocks[0].shape[1]))
    for block, code in zip(blocks, codes, strict=True):
        values[code] = block
    return Features(columns, values[:-1])


def _with_constant_features(roles: Roles, episode: Codes | None) -> dict[str, list[str]]:
    """A feature that never changes within an episode needs no `next_` column."""
    lacking = [column for column in roles.parts["state"] if column not in roles.twins]
    for column in lacking if episode is not None else []:
        pairs = np.column_stack([episode, roles.table.distinct(column)[0]])  # type: ignore[list-item]
        if len(distinct_rows(pairs)[1]) > episode.max() + 1:  # type: ignore[union-attr]
            return {}
    if episode is None:
        return {}
    return {"next_state": [roles.twins.get(column, column) for column in roles.parts["state"]]}


def _rewards(table: UserTable, parts: dict[str, list[str]], form: LogFormat) -> Floats:
    """Empty cells are judged later, since some layouts leave a first or last reward out."""
    (column,) = parts.get("reward") or parts["cost"]
    reward = table.numbers(column, allow_empty=True)
    table.refuse(np.abs(reward) > MAX_REWARD, column, f"is beyond {MAX_REWARD:g}. Rescale rewards.")
    if form.reward_range:
        lowest, highest = form.reward_range
        problem = f"is outside the declared reward range, {lowest:g} to {highest:g}."
        table.refuse((reward < lowest) | (reward > highest), column, problem)
    return reward if "reward" in parts else 0.0 - reward
