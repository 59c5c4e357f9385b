"""What learners and estimators are given."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offshift.datasets.transitions import Transitions
from offshift.files import Arrays
from offshift.mdp.model import Indices
from offshift.worlds.observers import Observations, Observer, States, distinct_states
from offshift.worlds.state_columns import state_columns

if TYPE_CHECKING:
    import pandas as pd


class Counted(NamedTuple):
    """A dataset whose states are numbered by their places in `states`, the distinct ones."""

    log: Transitions
    states: States
    starts: Indices


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Transitions from one world, with the discount that values in it use.

    Attributes:
        transitions: States are in the observer's short form: numbers, or rows of numbers.
        observer: Turns those into observations.
        n_actions: Actions are numbered from 0.
        gamma: The discount.
        starts: Where the rows are not episodes, one draw of the world's start for each row.
    """

    transitions: Transitions
    observer: Observer
    n_actions: int
    gamma: float
    starts: States | None = None

    def __len__(self) -> int:
        return len(self.transitions)

    def __repr__(self) -> str:
        return (
            f"<Dataset: {len(self):,} rows, {self.observer.width} inputs, {self.n_actions} actions>"
        )

    @cached_property
    def observations(self) -> Observations:
        """(rows, width)."""
        return self.observer.observations(self.transitions.state)

    @cached_property
    def next_observations(self) -> Observations:
        return self.observer.observations(self.transitions.next_state)

    @property
    def start_observations(self) -> Observations:
        return self.observer.observations(self.start_states)

    @property
    def start_states(self) -> States:
        """A sample of where play starts."""
        log = self.transitions
        return log.state[log.step == 0] if self.starts is None else self.starts

    @cached_property
    def actions(self) -> NDArray[np.int64]:
        """A file may hold them narrower than PyTorch's losses and indices allow."""
        return self.transitions.action.astype(np.int64, copy=False)

    @property
    def rewards(self) -> NDArray[np.floating[Any]]:
        return self.transitions.reward

    @property
    def terminated(self) -> NDArray[np.bool_]:
        return self.transitions.terminated

    @property
    def truncated(self) -> NDArray[np.bool_]:
        return self.transitions.truncated

    @property
    def episodes(self) -> NDArray[np.integer[Any]]:
        return self.transitions.episode

    @property
    def steps(self) -> NDArray[np.integer[Any]]:
        return self.transitions.step

    @property
    def propensities(self) -> NDArray[np.floating[Any]] | None:
        """The chance that the behaviour gave each row's action."""
        return self.transitions.behavior_prob

    def copy(self) -> "Dataset":
        """One that shares no array, for code that may write to its arguments."""
        copies = {name: column.copy() for name, column in self.transitions.columns().items()}
        return replace(self, transitions=Transitions(**copies))

    def counted(self) -> Counted:
        """Number only the states that occur, so that memory follows the rows."""
        log = self.transitions
        states, places = distinct_states(
            np.concatenate([log.state, log.next_state, self.start_states])
        )
        state, next_state, starts = np.split(places, [len(log), 2 * len(log)])
        return Counted(replace(log, state=state, next_state=next_state), states, starts)

    def columns(self) -> Arrays:
        """The rows as vectors, under the names that `offshift.assess` reads."""
        named = self.transitions.columns()
        if self.starts is not None:
            # Each row would pass for an episode, and its state for a start.
            del named["episode"], named["step"], named["truncated"]
            named["start_state"] = self.starts
        columns: Arrays = {}
        for name, values in named.items():
            is_state = name.endswith("state")
            columns |= state_columns(self.observer, values, name) if is_state else {name: values}
        return columns

    def to_pandas(self) -> "pd.DataFrame":
        """One row for each transition, with the columns of `columns`."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a Parquet file for `offshift.load_dataset` and `offshift export`."""
        from offshift.datasets.dataset_file import save_dataset

        save_dataset(self, path)
