"""What policies see of a world's states.

An observation is a vector of floats. A state is the short form in which games and datasets hold
it: a number, the positions of a binary observation's ones, or the floats themselves.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offshift.errors import InputError
from offshift.files import Arrays

# (rows,) numbers, or (rows, columns) positions or floats.
States = NDArray[Any]
# (rows, width).
Observations = NDArray[np.float32]


class Observer(Protocol):
    """Turns states into observations and back."""

    @property
    def width(self) -> int:
        """The length of an observation."""

    @property
    def n_states(self) -> int | None:
        """How many states there are, if they are numbered."""

    def inputs(self, states: States) -> NDArray[Any]:
        """What a `Network` takes: floats, or the positions of the ones."""

    def observations(self, states: States) -> Observations: ...

    def states(self, observations: ArrayLike) -> States: ...

    def to_arrays(self) -> Arrays:
        """What `observer_from` needs to rebuild it."""


@dataclass(frozen=True, eq=False)
class Measured:
    """States are floats. A network sees them less `centre` and divided by `spread`."""

    centre: NDArray[np.float32]
    spread: NDArray[np.float32]
    n_states = None

    @classmethod
    def unscaled(cls, width: int) -> "Measured":
        return cls(np.zeros(width, np.float32), np.ones(width, np.float32))

    @property
    def width(self) -> int:
        return len(self.centre)

    def inputs(self, states: States) -> Observations:
        return np.asarray((states - self.centre) / self.spread, np.float32, order="C")

    def observations(self, states: States) -> Observations:
        return np.array(states, np.float32)

    def states(self, observations: ArrayLike) -> States:
        return as_observations(observations, self.width)

    def to_arrays(self) -> Arrays:
        return {"centre": self.centre, "spread": self.spread}


@dataclass(frozen=True)
class Binary:
    """States are the positions of the ones in a binary observation, `ones` to a row."""

    width: int
    ones: int
    n_states = None

    def inputs(self, states: States) -> NDArray[np.int64]:
        return np.ascontiguousarray(states, np.int64)

    def observations(self, states: States) -> Observations:
        observations = np.zeros((len(states), self.width), np.float32)
        np.put_along_axis(observations, states, 1, axis=1)
        return observations

    def states(self, observations: ArrayLike) -> States:
        rows = as_observations(observations, self.width)
        if ((rows != 0) & (rows != 1)).any() or (rows.sum(axis=1) != self.ones).any():
            raise InputError(f"An observation of this world is all 0 but for {self.ones} of 1.")
        return rows.nonzero()[1].reshape(len(rows), self.ones)

    def to_arrays(self) -> Arrays:
        return {"binary": np.array([self.width, self.ones])}


@dataclass(frozen=True, eq=False)
class Numbered:
    """States are numbers, and `rows` holds each one's short form in `inner`."""

    rows: States
    inner: Observer

    @classmethod
    def one_hot(cls, n_states: int) -> "Numbered":
        return cls(np.arange(n_states)[:, None], Binary(n_states, 1))

    @property
    def width(self) -> int:
        return self.inner.width

    @property
    def n_states(self) -> int:
        return len(self.rows)

    @cached_property
    def first_alike(self) -> NDArray[np.intp]:
        """The first state that looks the same as each: itself, unless the view is partial."""
        return self._find(self.rows)

    def inputs(self, states: States) -> NDArray[Any]:
        return self.inner.inputs(self.rows.take(states, axis=0))

    def observations(self, states: States) -> Observations:
        return self.inner.observations(self.rows.take(states, axis=0))

    def states(self, observations: ArrayLike) -> States:
        return self._find(self.inner.states(observations))

    def to_arrays(self) -> Arrays:
        return self.inner.to_arrays() | {"observed": self.rows}

    def _find(self, rows: States) -> NDArray[np.intp]:
        known, first = self._index
        wanted = row_keys(rows.astype(self.rows.dtype))
        places = known.searchsorted(wanted).clip(max=len(known) - 1)
        if (known[places] != wanted).any():
            raise InputError("This observation is not among those that the table lists.")
        return np.asarray(first[places])

    @cached_property
    def _index(self) -> tuple[NDArray[np.void], NDArray[np.intp]]:
        return np.unique(row_keys(self.rows), return_index=True)


def row_keys(rows: NDArray[Any]) -> NDArray[np.void]:
    """Each row as one value that can be sorted and compared."""
    rows = np.ascontiguousarray(rows)
    return rows.view(f"V{rows.itemsize * rows.shape[1]}")[:, 0]


def distinct_states(states: States) -> tuple[States, NDArray[np.intp]]:
    """The distinct states, and the place among them of each given one."""
    keys = states if states.ndim == 1 else row_keys(states)
    _, first, places = np.unique(keys, return_index=True, return_inverse=True)
    return states[first], places


def as_observations(observations: ArrayLike, width: int) -> Observations:
    try:
        rows = np.asarray(observations, np.float32)
    except (TypeError, ValueError):
        rows = np.empty(0, np.float32)
    if rows.ndim != 2 or rows.shape[1] != width or not np.isfinite(rows).all():
        raise InputError(
            f"An observation must be {width} finite numbers, as world.make_env() gives them."
        )
    return rows


def scaled_to(observer: Observer, states: States) -> Observer:
    """Give measured states mean 0 and spread 1, so that no unit dwarfs another."""
    if not isinstance(observer, Measured):
        return observer
    spread = states.std(axis=0, dtype=np.float64).astype(np.float32)
    centre = states.mean(axis=0, dtype=np.float64).astype(np.float32)
    return Measured(centre, np.where(spread > 1e-8, spread, np.float32(1)))


def observer_from(arrays: Arrays) -> Observer:
    if "features" in arrays:
        from offshift.worlds.gridworld import Board
        from offshift.worlds.gridworld_features import Features

        return Features(Board(int(arrays["size"])), str(arrays["features"]))
    inner: Observer = (
        Binary(*arrays["binary"].tolist())
        if "binary" in arrays
        else Measured(arrays["centre"].astype(np.float32), arrays["spread"].astype(np.float32))
    )
    return Numbered(arrays["observed"], inner) if "observed" in arrays else inner


def same_states(first: Observer, second: Observer) -> bool:
    """Whether both write a state the same way, whatever they show of it."""
    if first is second:
        return True
    if isinstance(first, Numbered) and isinstance(second, Numbered):
        return first.width == second.width and np.array_equal(first.rows, second.rows)
    size = [observer.n_states or observer.width for observer in (first, second)]
    return type(first) is type(second) and size[0] == size[1]
