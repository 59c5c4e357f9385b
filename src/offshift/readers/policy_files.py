"""Policies and Q tables in the user's own labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from offshift.errors import InputError
from offshift.files import atomic
from offshift.mdp.build import SUM_TOLERANCE
from offshift.mdp.model import Flags, Floats, Indices
from offshift.readers.array_cells import distinct_rows
from offshift.readers.feature_columns import read_known_features
from offshift.readers.labels import NUMBER, folded, likeness, quoted, typed
from offshift.readers.log_columns import Codes
from offshift.readers.log_roles import USUAL_NAMES
from offshift.readers.table_files import WantedColumns
from offshift.readers.user_log import UserLog
from offshift.readers.user_tables import TableSource, UserTable, read_columns
from offshift.settings.logs import LogFormat

_PROBABILITY = ["probability", "prob", "p", "probabilities", "probs", "pi"]
# A spreadsheet would run such a cell as a formula. An apostrophe in front makes it text.
_FORMULA = r"'*[=+\-@]"


@dataclass(frozen=True)
class UserPolicy:
    """A policy over a log's states and actions.

    Attributes:
        name: What messages call it.
        at: From states and steps to probabilities, (rows, actions). Those of actions that the
            log lacks are left out, and a row is NaN where the policy says nothing.
        steps: How many steps it tells apart. The last holds for all later ones.
        unchanged: From states and steps to whether an assessment marked them as unchanged.
        known_states: Some of its states, for a message.
    """

    name: str
    at: Callable[[Indices, Indices], Floats]
    steps: int = 1
    unchanged: Callable[[Indices, Indices], Flags] | None = None
    known_states: str = ""
    assumptions: list[str] = field(default_factory=list)


def read_policy(source: TableSource, log: UserLog, form: LogFormat) -> UserPolicy:
    """Read `state, action` rows, with a `probability` if a state has several, and any `step`."""
    own = {"state": log.state_columns, "action": form.columns.get("action", [])}
    spellings = {role: USUAL_NAMES[role] for role in ("state", "action")}
    spellings |= {"probability": _PROBABILITY, "changed": ["changed"]}
    if "step" not in own["state"]:
        spellings["step"] = [*form.columns.get("step", []), "step"]
    spellings |= {f"{role} {name}": [name] for role, names in own.items() for name in names}
    if log.measured:
        spellings |= {name: [name] for name in log.state_columns}
    required = [] if own["action"] else ["action"]
    table = read_columns(source, WantedColumns(spellings, required), "the policy's DataFrame")
    action_column, action, actions = _labels(table, "action", own["action"])
    state_column, state, of_state, states = _states(table, log)
    step = _steps(table, log)
    cell, cells = pd.factorize(state.astype(np.int64) * (step.max() + 1) + step, sort=True)
    probability = _probabilities(table, state_column or action_column, action_column, cell, action)

    action_places = label_places(actions, log.actions)
    if form.actions:
        table.refuse(action_places[action] < 0, action_column, "is not among the declared actions.")
    misspelt = (action_places < 0) & likeness(actions).isin(likeness(log.actions))
    problem = f"is nearly one of the log's actions ({quoted(log.actions, 5)}). Spell it alike."
    table.refuse(misspelt[action], action_column, problem)
    listed = np.zeros((len(cells) + 1, len(log.actions)))
    known = action_places[action] >= 0
    np.add.at(listed, (cell[known], action_places[action[known]]), probability[known])
    listed[-1] = np.nan
    unchanged = np.zeros(len(listed), dtype=bool)
    if "changed" in table:
        unchanged[cell] = ~table.flags("changed")
    width = int(step.max()) + 1

    def find(states: Indices, steps: Indices) -> Indices:
        """A state's row for the latest step so far, or for its first if none has come."""
        own = of_state[states]
        latest = np.searchsorted(cells, own * width + np.minimum(steps, width - 1), "right") - 1
        place = np.maximum(latest, np.searchsorted(cells, own * width)).clip(max=len(cells) - 1)
        return np.where(cells[place] // width == own, place, -1)

    notes = []
    if len(strange := states[~np.isin(np.arange(len(states)), of_state)]):
        notes.append(f"The policy's states {quoted(strange)} are not in the log.")
    return UserPolicy(
        name=table.name,
        at=lambda states, steps: listed[find(states, steps)],
        steps=width,
        unchanged=(lambda *where: unchanged[find(*where)]) if "changed" in table else None,
        known_states=quoted(states),
        assumptions=[*notes, *strange_actions_note(actions[action_places < 0], log)],
    )


def strange_actions_note(strange: pd.Index, log: UserLog) -> list[str]:
    note = (
        f"The policy's actions {quoted(strange)} are not in the log, whose actions "
        f"are {quoted(log.actions, 5)}. They count as unsupported."
    )
    return [note] if len(strange) else []


def label_places(labels: pd.Index, known: pd.Index) -> Indices:
    """Find labels among the log's, in any letter case, and even if made safe for spreadsheets."""
    places = as_text(known).get_indexer(labels)
    places = np.where(places >= 0, places, known.get_indexer(labels))
    if (places < 0).any() and folded(known).is_unique:
        places = np.where(places >= 0, places, folded(known).get_indexer(folded(labels)))
    return np.asarray(places)


def _states(table: UserTable, log: UserLog) -> tuple[str | None, Indices, Indices, pd.Index]:
    """Give the state's column, each row's key, each of the log's states' key, and the labels."""
    nothing = pd.Index([], dtype="str")
    if log.measured and log.features:
        used = [column for column in log.features.columns if column.name in table]
        if used:
            numbers = np.repeat(
                [c in used for c in log.features.columns],
                [c.width or 1 for c in log.features.columns],
            )
            values = np.concatenate(
                [read_known_features(table, used), log.features.values[:, numbers]]
            )
            keys = distinct_rows(values)[0]
            return used[0].name, keys[: len(table)], keys[len(table) :], nothing
    elif log.state_columns and ("state" in table or f"state {log.state_columns[0]}" in table):
        column, state, states = _labels(table, "state", log.state_columns)
        places = label_places(states, log.states)
        # Two spellings of one state share a key, so that their rows are checked together.
        of_state = np.full(len(log.states) + 1, -1)
        of_state[places] = np.arange(len(states))
        key = np.where(places < 0, np.arange(len(states)), of_state[places])
        return column, key[state], of_state[:-1], states[key]
    others = set(table.cells.whole_header) - set(table.cells.headers.values())
    if log.state_columns and (others - {""} or "state" in table):
        raise InputError(
            f"{table.name}: no column is named as the log's state is: "
            f"{quoted(pd.Index(log.state_columns), 8)}. A policy that is the same in every state "
            "has only the columns action and probability."
        )
    return None, np.zeros(len(table), np.intp), np.zeros(len(log.states), np.intp), nothing


def _steps(table: UserTable, log: UserLog) -> Indices:
    if "step" not in table:
        return np.zeros(len(table), dtype=np.intp)
    if log.first_step is None:
        raise InputError(f"{table.name}: it has a step column, but the log does not show steps.")
    step = table.integers("step") - log.first_step
    table.refuse(step < 0, "step", f"comes before the log's first step, {log.first_step}.")
    table.refuse(step > 10**6, "step", "is over the limit of a million steps.")
    return step.astype(np.intp)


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


def _probabilities(
    table: UserTable, state_column: str, action_column: str, state: Indices, action: Codes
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


def labelled(log: UserLog, state: Indices, action: Indices, **columns: np.ndarray) -> pd.DataFrame:
    """List some pairs by their labels."""
    labels = {"state": typed(log.states)[state], "action": typed(log.actions)[action]}
    return pd.DataFrame(labels | columns)


def write_labelled(path: str | Path, table: pd.DataFrame) -> None:
    """Write a table as CSV, with words quoted and none that runs as a formula."""
    safe = table.assign(**{name: as_text(table[name]) for name in table.select_dtypes("str")})
    with atomic(path) as partial:
        options = pyarrow.csv.WriteOptions(quoting_header="none")
        pyarrow.csv.write_csv(pa.Table.from_pandas(safe, preserve_index=False), partial, options)


def as_text(labels: pd.Index | pd.Series) -> pd.Index:
    labels = pd.Index(labels)
    runs = labels.str.match(_FORMULA) & ~labels.str.fullmatch(NUMBER)
    return labels.where(~runs, "'" + labels)
