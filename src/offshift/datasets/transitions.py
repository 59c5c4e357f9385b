"""The one schema of transition logs."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from offshift.parquet import read_parquet, write_parquet


@dataclass(frozen=True)
class Transitions:
    """A log with one entry per step, as arrays of equal length.

    An episode's rows are adjacent and in order. Actions are numbered from 0. So are states,
    unless they are a `Dataset`'s rows of numbers.

    Attributes:
        episode: Which episode the row belongs to.
        step: Position in the episode. Rows at step 0 give the start distribution.
        state: Where the action was taken.
        action: What was done.
        reward: What it paid.
        next_state: Where it led.
        terminated: The episode really ended: nothing more can be earned.
        truncated: Recording stopped, although play could have gone on.
        behavior_prob: The chance that the logging policy gave the action, if known.
        next_action: The action of the episode's next row, or -1 if it has none, if recorded.
        count: How many identical, independent rows this one stands for, if not one.
        weight: The row's sampling weight, if rows were kept with unequal chances.
    """

    episode: NDArray[np.integer[Any]]
    step: NDArray[np.integer[Any]]
    state: NDArray[Any]
    action: NDArray[np.integer[Any]]
    reward: NDArray[np.floating[Any]]
    next_state: NDArray[Any]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    behavior_prob: NDArray[np.floating[Any]] | None = None
    next_action: NDArray[np.integer[Any]] | None = None
    count: NDArray[np.floating[Any]] | None = None
    weight: NDArray[np.floating[Any]] | None = None

    def __post_init__(self) -> None:
        """Refuse columns of unequal length."""
        shapes = {
            name: column.shape[:1] if name.endswith("state") else column.shape
            for name, column in self.columns().items()
        }
        if set(shapes.values()) != {(len(self),)}:
            raise ValueError(f"columns must be vectors of one length, not {shapes}")

    def __len__(self) -> int:
        """Number of rows."""
        return len(self.state)

    @property
    def mass(self) -> NDArray[np.floating[Any]]:
        """How much each row counts for: its count times its weight."""
        ones = np.ones(len(self)) if self.count is None else self.count
        return ones if self.weight is None else ones * self.weight

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns that are present, by name."""
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: column for name, column in named.items() if column is not None}


def save_transitions(path: str | Path, log: Transitions, *, settings: Mapping[str, Any]) -> None:
    """Write a log as Parquet, each integer column in the narrowest signed type that holds it."""
    columns = {
        name: column.astype(np.min_scalar_type(-int(column.max(initial=0)) - 1))
        if column.dtype.kind in "iu"
        else column
        for name, column in log.columns().items()
    }
    write_parquet(path, [columns], settings=settings)


def load_transitions(path: str | Path) -> Transitions:
    """Read a log back, with integers wide enough for arithmetic on them."""
    columns = read_parquet(path)
    columns |= {name: c.astype(np.intp) for name, c in columns.items() if c.dtype.kind in "iu"}
    return Transitions(**columns)
