"""A log's optional columns, and the first lines that say how the log was read."""

import numpy as np
import pandas as pd

from offshift.datasets.transitions import Transitions
from offshift.mdp.model import Flags, Floats
from offshift.readers.episodes import Episodes
from offshift.readers.labels import quoted
from offshift.readers.legal_actions import listed_actions
from offshift.readers.log_columns import LogColumns, read_propensities, read_weights
from offshift.readers.log_roles import Roles
from offshift.readers.slips import refuse_rows
from offshift.settings.logs import LogFormat

# Labels with fewer rows than this each, on average, seldom repeat.
FEWEST_REPEATS = 3
FEWEST_SUSPECT_STATES = 50

_MEANING = {
    "count": "how often each row occurred",
    "weight": "sampling weights",
    "behavior_prob": "the chance that the behaviour gave each action",
}


def optional_columns(log: LogColumns, episodes: Episodes, acts: Flags) -> dict[str, Floats]:
    """Propensities, counts and weights, in playing order."""
    in_file = np.zeros_like(acts)
    in_file[episodes.order] = acts
    columns = {r: read_weights(log, r, in_file) for r in log.parts if r in ("count", "weight")}
    if "behavior_prob" in log.parts:
        columns["behavior_prob"] = read_propensities(log, in_file)
    columns = {role: values[episodes.order] for role, values in columns.items()}
    if "count" in columns and log.episode is not None:
        differs = episodes.continues & (columns["count"] != np.roll(columns["count"], -1))
        problem = "is not the count of the episode's next row. Give an episode one count."
        refuse_rows(log, episodes, differs & np.roll(acts, -1), "count", problem)
    return columns


def legal_by_state(log: LogColumns) -> tuple[Flags | None, pd.Index]:
    """What each state allows, if a column says, and the actions with any that only it names."""
    if "legal_actions" not in log.parts:
        return None, log.actions
    column, acts = log.column("legal_actions"), log.action >= 0
    by_row, actions = listed_actions(log.table, column, log.actions)
    illegal = acts & ~by_row[np.arange(len(acts)), log.action]
    log.table.refuse(illegal, column, "does not hold the action that the row took.")
    legal = np.ones((len(log.states), len(actions)), dtype=bool)
    legal[log.state[acts][::-1]] = by_row[acts][::-1]
    problem = (
        "differs from an earlier row of the same state, so it is a part of the state. Add it "
        f"with {'--features' if log.measured else '--column state=…'}."
    )
    log.table.refuse(acts & (legal[log.state] != by_row).any(axis=1), column, problem)
    return legal, actions


def reading_notes(log: LogColumns, roles: Roles, rows: Transitions, form: LogFormat) -> list[str]:
    """What was decided without being asked, and can change the answer entirely."""
    headers, notes = log.table.cells.headers, []
    if log.measured and log.features:
        kinds = {
            "measurements": [c.name for c in log.features.columns if c.levels is None],
            "categories": [c.name for c in log.features.columns if c.levels is not None],
        }
        named = [f"{quoted(pd.Index(c), 6)} as {kind}" for kind, c in kinds.items() if c]
        unasked = "" if form.features else " If they are labels, pass --exact-labels."
        notes.append(f"States were read as features: {'; '.join(named)}.{unasked}")
    elif "state" not in log.parts:
        notes.append(
            "The log has no state column, so one action is sought for all rows. To tell rows "
            "apart, pass --features or --column state=NAME."
        )
    else:
        total = len(rows) if rows.count is None else rows.count.sum()
        seen = np.count_nonzero(np.bincount(rows.state))
        if (
            seen > FEWEST_SUSPECT_STATES
            and total < FEWEST_REPEATS * seen
            and not form.deterministic
        ):
            notes.append(
                f"States were read as labels, and seldom repeat: {seen:,} in {total:,.0f} rows. "
                "If their columns are measurements, pass them as --features."
            )
    if "cost" in log.parts:
        notes.append(
            f"{headers[log.column('cost')]!r} is to be minimised, so a value is minus a cost."
        )
    for role, (column,) in roles.unasked.items():
        if role in log.parts:
            notes.append(
                f"The column {headers[column]!r} was read as {_MEANING[role]}. If it means "
                f"something else, pass --column {role}= to leave it out."
            )
    return notes
