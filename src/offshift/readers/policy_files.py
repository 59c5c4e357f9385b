"""Policies and Q tables in the user's own labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from offshift.errors import InputError
from offshift.files import atomic
from offshift.mdp.build import SUM_TOLERANCE
from offshift.mdp.chain import reachable_states
from offshift.mdp.model import Floats, Indices
from offshift.readers.labels import NUMBER, likeness, quoted
from offshift.readers.log_columns import USUAL_NAMES, Codes
from offshift.readers.table_files import WantedColumns
from offshift.readers.user_log import UserLog
from offshift.readers.user_tables import TableSource, UserTable, read_columns
from offshift.settings.logs import LogFormat

_PROBABILITY = ["probability", "prob", "p", "probabilities", "probs", "pi"]
# A spreadsheet would run such a cell as a formula. An apostrophe in front makes it text.
_FORMULA = r"'*[=+\-@]"


@dataclass(frozen=True)
class UserPolicy:
    """Probabilities over the log's states and actions; those of other actions are left out."""

    probabilities: Floats
    assumptions: list[str]


def read_policy(source: TableSource, log: UserLog, form: LogFormat) -> UserPolicy:
    """Read `state, action` rows, with a `probability` if a state has several."""
    roles = ("state", "action")
    own = {role: form.columns.get(role, []) for role in roles}  # type: ignore[call-overload]
    spellings = {"probability": _PROBABILITY} | {role: USUAL_NAMES[role] for role in roles}
    spellings |= {f"{role} {name}": [name] for role in roles for name in own[role]}
    required = [role for role in roles if not own[role]]
    table = read_columns(source, WantedColumns(spellings, required), "the policy's DataFrame")
    state_column, state, states = _labels(table, "state", own["state"])
    action_column, action, actions = _labels(table, "action", own["action"])
    probability = _probabilities(table, state_column, action_column, state, action)

    state_places, action_places = _places(states, log.states), _places(actions, log.actions)
    if form.actions:
        table.refuse(action_places[action] < 0, action_column, "is not among the declared actions.")
    misspelt = (action_places < 0) & likeness(actions).isin(likeness(log.actions))
    problem = f"is nearly one of the log's actions ({quoted(log.actions, 5)}). Spell it alike."
    table.refuse(misspelt[action], action_column, problem)
    policy = np.zeros(log.model.mdp.shape)
    known = (state_places[state] >= 0) & (action_places[action] >= 0)
    policy[state_places[state[known]], action_places[action[known]]] = probability[known]

    omitted = log.model.counts.any(axis=1) & reachable_states(log.model.mdp, policy)
    omitted[state_places[state_places >= 0]] = False
    if omitted.any():
        raise InputError(
            f"{table.name}: the policy reaches state {quoted(log.states[omitted])}, but has no "
            f"row for it; its states are {quoted(states)}. Add a row for each state reached."
        )
    notes = []
    if (strange := state_places < 0).any():
        notes.append(f"The policy's states {quoted(states[strange])} are not in the log.")
    if (strange := action_places < 0).any():
        notes.append(
            f"The policy's actions {quoted(actions[strange])} are not in the log, whose actions "
            f"are {quoted(log.actions, 5)}. They count as unsupported."
        )
    return UserPolicy(policy, notes)


def _labels(table: UserTable, role: str, own_names: list[str]) -> tuple[str, Codes, pd.Index]:
    """Take the columns that the log uses for a role or, failing that, the usual one."""
    parts = [f"{role} {name}" for name in own_names]
    if not parts or not all(part in table for part in parts):
        parts = [role]
    if parts[0] not in table:
        raise InputError(
            f"{table.name}: no column is named {role!r}, or {own_names} as in the log."
        )
    (codes,), labels = table.joined_labels(parts)
    table.refuse(codes < 0, parts[0], f"names no {role}. Correct it or remove the row.")
    return parts[0], codes, labels


def _places(labels: pd.Index, known: pd.Index) -> Indices:
    """Find labels among the log's, whether or not they were made safe for spreadsheets."""
    as_written = _as_text(known).get_indexer(labels)
    return np.asarray(np.where(as_written >= 0, as_written, known.get_indexer(labels)))


def _probabilities(
    table: UserTable, state_column: str, action_column: str, state: Codes, action: Codes
) -> Floats:
    repeated = pd.DataFrame({"state": state, "action": action}).duplicated().to_numpy()
    table.refuse(repeated, action_column, "is listed twice for one state. Keep one of the rows.")
    if "probability" not in table:
        problem = "has several actions. Keep one, or add a column named 'probability'."
        table.refuse(np.bincount(state)[state] > 1, state_column, problem)
        return np.ones(len(table))
    probability = table.numbers("probability")
    outside = (probability < 0) | (probability > 1 + SUM_TOLERANCE)
    table.refuse(outside, "probability", "is not a probability from 0 to 1.")
    total = np.bincount(state, probability)[state]
    wrong = np.abs(total - 1) > SUM_TOLERANCE
    problem = f"has probabilities that sum to {total[wrong.argmax()]:g}. Make them sum to 1."
    table.refuse(wrong, state_column, problem)
    return np.asarray(probability / total)


def labelled(log: UserLog, pairs: tuple[Indices, ...], **columns: np.ndarray) -> pd.DataFrame:
    """List some pairs by their labels, with their entries of (states, actions) arrays."""
    state, action = pairs
    labels = {"state": _typed(log.states)[state], "action": _typed(log.actions)[action]}
    return pd.DataFrame(labels | {name: values[pairs] for name, values in columns.items()})


def write_labelled(path: str | Path, table: pd.DataFrame) -> None:
    """Write a table of pairs as CSV, with words quoted and none that runs as a formula."""
    safe = table.assign(state=_as_text(table["state"]), action=_as_text(table["action"]))
    with atomic(path) as partial:
        options = pyarrow.csv.WriteOptions(quoting_header="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False), partial, options)


def _typed(labels: pd.Index) -> pd.Index:
    """Give whole numbers back as numbers, if a spreadsheet would keep all their digits."""
    return labels.astype("int64") if labels.str.fullmatch("0|-?[1-9][0-9]{0,14}").all() else labels


def _as_text(labels: pd.Index | pd.Series) -> pd.Index:
    labels = pd.Index(labels)
    if labels.dtype == "int64":
        return labels
    runs = labels.str.match(_FORMULA) & ~labels.str.fullmatch(NUMBER)
    return labels.where(~runs, "'" + labels)
