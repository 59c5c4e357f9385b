"""States as the columns of a table.

A numbered state is the column `state`. Any other is its observation: `state_0`, `state_1` and so
on. Next states have `next_` in front.
"""

from typing import Any

import numpy as np

from offshift.errors import InputError
from offshift.files import Arrays
from offshift.worlds.observers import Binary, Observer, States


def column_names(observer: Observer, role: str = "state") -> list[str]:
    return [role] if observer.n_states else [f"{role}_{place}" for place in range(observer.width)]


def state_columns(observer: Observer, states: States, role: str = "state") -> Arrays:
    if observer.n_states:
        return {role: states}
    observations = observer.observations(states)
    if isinstance(observer, Binary):
        observations = observations.astype(np.int8)
    return dict(zip(column_names(observer, role), observations.T, strict=True))


def states_in(table: Any, observer: Observer, role: str = "state") -> States:
    """Read states back from a DataFrame, or from any mapping of names to columns."""
    names = column_names(observer, role)
    if missing := [name for name in names if name not in table]:
        wanted = names[0] if len(names) == 1 else f"{names[0]} to {names[-1]}"
        raise InputError(f"The policy reads {wanted}, but there is no column {missing[0]}.")
    if not observer.n_states:
        return observer.states(np.column_stack([table[name] for name in names]))
    try:
        numbers = np.asarray(table[role], np.float64)
    except (TypeError, ValueError):
        numbers = np.array([np.nan])
    if not ((numbers >= 0) & (numbers < observer.n_states) & (numbers == numbers // 1)).all():
        raise InputError(f"The policy's states are the numbers 0 to {observer.n_states - 1}.")
    return numbers.astype(np.intp)
