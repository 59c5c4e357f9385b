"""Read a model from a user's table with one row per outcome."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offshift.mdp.build import build_mdp
from offshift.mdp.model import TabularMDP
from offshift.readers.user_tables import read_table
from offshift.worlds.declared import Label, declared_start, declared_states

# The names that begin with "id" are CRAAM's.
_REQUIRED = {
    "state": ["s", "from", "idstatefrom"],
    "action": ["a", "idaction"],
    "next_state": ["sp", "to", "idstateto"],
    "probability": ["p", "prob"],
    "reward": ["r"],
}
_OPTIONAL = {"terminated": ["terminal", "done"]}


def table_mdp(
    path: str | Path, *, start_states: Sequence[Label], terminal_states: Sequence[Label] = ()
) -> TabularMDP:
    """Read `state, action, next_state, probability, reward` and, optionally, `terminated`.

    States and actions are labels, and are numbered in sorted order.

    Args:
        path: A CSV, TSV or Parquet file.
        start_states: Play starts uniformly among them.
        terminal_states: Entering one ends the episode, so it needs no rows.
    """
    table = read_table(path, required=_REQUIRED, optional=_OPTIONAL)
    (state, next_state), states = table.labels("state", "next_state")
    (action,), actions = table.labels("action")
    for column, places in (("state", state), ("action", action), ("next_state", next_state)):
        table.refuse(places < 0, column, "is not a label. Fill it in or remove the row.")
    probability = table.numbers("probability")
    table.refuse((probability < 0) | (probability > 1), "probability", "is not between 0 and 1.")
    terminated = table.flags("terminated") if "terminated" in table else np.zeros(len(table), bool)

    start = declared_start(path, states, start_states)
    terminal = declared_states(path, states, terminal_states, "terminal_states")
    has_rows = np.bincount(state, minlength=len(states)) > 0
    table.refuse(
        ~(has_rows | terminal)[next_state] & ~terminated & (probability > 0),
        "next_state",
        "has no rows of its own. Add them, or list it in terminal_states.",
    )
    return build_mdp(
        str(path),
        (len(states), len(actions)),
        start=start,
        state=state.astype(np.intp),
        action=action.astype(np.intp),
        probability=probability,
        reward=table.numbers("reward"),
        next_state=next_state.astype(np.intp),
        terminated=terminated,
        terminal=terminal | ~has_rows,
        labels=(states, actions),
    )
