"""Policies: from observations to the probability of each action."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offshift.errors import InputError
from offshift.files import Arrays, save_arrays
from offshift.mdp.build import SUM_TOLERANCE
from offshift.mdp.model import Floats, Indices
from offshift.mdp.policies import deterministic_policy, with_exploration
from offshift.worlds.observers import Numbered, Observations, Observer, States, same_states
from offshift.worlds.state_columns import states_in

# Observations are spelled out this many floats at a time.
CHUNK_FLOATS = 1 << 22
_SMALL_TABLE = 10_000


class History(NamedTuple):
    """How a teacher got there, with an entry for each stage of training.

    Attributes:
        stages: Its greedy policy.
        progress: The share of training that was done.
        epsilons: How much it explored.
        values: What the greedy policy was worth: roughly, in a sampled world.
        random_value: What random play is worth.
    """

    stages: list["Policy"]
    progress: Floats
    epsilons: Floats
    values: Floats
    random_value: Floats

    def nearest(self, share: float) -> "Policy":
        """The stage whose value is nearest to this share of the way to the best.

        The way starts at random play or, if they do better by doing nothing, the first stages.
        """
        untrained = max(float(self.random_value), float(np.median(self.values[:5])))
        wanted = untrained + share * (self.values.max() - untrained)
        return self.stages[int(np.abs(self.values - wanted).argmin())]

    def to_arrays(self) -> Arrays:
        weights = np.array([stage.to_arrays()["weights"] for stage in self.stages])
        named = self._asdict() | {"stages": weights}
        return {f"history_{name}": array for name, array in named.items()}


class Policy(ABC):
    """Call it on observations, (rows, width), for probabilities, (rows, actions)."""

    observer: Observer
    n_actions: int
    history: History | None = None

    @abstractmethod
    def at(self, states: States) -> Floats:
        """The probabilities in states as its own `observer` writes them."""

    @abstractmethod
    def to_arrays(self) -> Arrays:
        """The content of its file."""

    def __call__(self, observations: ArrayLike) -> Floats:
        return self.at(self.observer.states(observations))

    def act(self, observation: Any, rng: np.random.Generator | None = None) -> int:
        """The action for one observation, or for a state's number. `rng` serves any draw."""
        if isinstance(observation, int | np.integer) and (n_states := self.observer.n_states):
            if not 0 <= observation < n_states:
                raise InputError(f"State {observation} is not in 0..{n_states - 1}.")
            probabilities = self.at(np.array([observation]))
        else:
            probabilities = self([observation])
        if probabilities.max() == 1:
            return int(probabilities.argmax())
        return int(draw_actions(probabilities, rng or np.random.default_rng())[0])

    def save(self, path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None) -> None:
        """Write an npz file for `offshift.load_policy`."""
        arrays = self.to_arrays() | (self.history.to_arrays() if self.history else {})
        save_arrays(os.fspath(path), arrays, settings=settings or {})

    def on_frame(self, frame: Any) -> Floats:
        """The probabilities for a DataFrame with the state columns of `Dataset.to_pandas`."""
        return self.at(states_in(frame, self.observer))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.observer.width} inputs, {self.n_actions} actions>"


@dataclass(eq=False, repr=False)
class TablePolicy(Policy):
    """`table` holds each numbered state's probabilities, or just its action."""

    observer: Observer
    n_actions: int
    table: NDArray[Any]

    def at(self, states: States) -> Floats:
        rows = self.table.take(states, axis=0)
        return rows if self.table.ndim == 2 else deterministic_policy(rows, self.n_actions)

    def __call__(self, observations: ArrayLike) -> Floats:
        if self._sees_more_than_the_view:
            raise InputError(
                "This policy tells apart states that look the same, so it cannot act on "
                "observations. Make the world with observation='full'."
            )
        return super().__call__(observations)

    def to_arrays(self) -> Arrays:
        own = {"policy": self.table, "n_actions": np.array(self.n_actions)}
        return own | self.observer.to_arrays()

    def __post_init__(self) -> None:
        self._sees_more_than_the_view = isinstance(self.observer, Numbered) and not np.array_equal(
            self.table[self.observer.first_alike], self.table
        )


@dataclass(eq=False, repr=False)
class RandomPolicy(Policy):
    """Takes every action equally often."""

    observer: Observer
    n_actions: int

    def at(self, states: States) -> Floats:
        return np.full((len(states), self.n_actions), 1 / self.n_actions)

    def to_arrays(self) -> Arrays:
        return {"n_actions": np.array(self.n_actions)} | self.observer.to_arrays()


@dataclass(eq=False, repr=False)
class Exploring(Policy):
    """Follows `policy`, but acts uniformly with probability `epsilon`."""

    policy: Policy
    epsilon: float

    def __post_init__(self) -> None:
        self.observer, self.n_actions = self.policy.observer, self.policy.n_actions

    def at(self, states: States) -> Floats:
        return with_exploration(self.policy.at(states), self.epsilon)

    def to_arrays(self) -> Arrays:
        return tabulate(self).to_arrays()


@dataclass(eq=False, repr=False)
class FunctionPolicy(Policy):
    """A user's function from observations to actions, or to probabilities."""

    observer: Observer
    n_actions: int
    function: Callable[[Observations], Any] = field(kw_only=True)

    def at(self, states: States) -> Floats:
        parts = _chunks(states, self.observer.width)
        return np.concatenate([self._answer(self.observer.observations(part)) for part in parts])

    def to_arrays(self) -> Arrays:
        if self.observer.n_states:
            return tabulate(self).to_arrays()
        raise InputError(
            "This policy is a Python function, which cannot be stored without pickle, and its "
            "world's states cannot be listed in a table. Store your own model instead."
        )

    def _answer(self, observations: Observations) -> Floats:
        answer = self.function(observations)
        answer = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
        rows, n_actions = len(observations), self.n_actions
        if answer.shape == (rows, n_actions) and answer.dtype.kind in "biuf":
            totals = answer.sum(axis=1, keepdims=True, dtype=np.float64)
            if (answer >= 0).all() and (np.abs(totals - 1) <= SUM_TOLERANCE).all():
                return np.asarray(answer / totals)
            problem = "rows that are not probabilities. For scores, return their argmax"
        elif answer.shape in ((rows,), (rows, 1)):
            if np.isin(answer, np.arange(n_actions)).all():
                return deterministic_policy(answer.ravel().astype(np.intp), n_actions)
            problem = f"an action that is not in 0..{n_actions - 1}"
        else:
            problem = f"shape {answer.shape}, not ({rows},) actions or ({rows}, {n_actions})"
        name = getattr(self.function, "__qualname__", type(self.function).__name__)
        raise InputError(f"The policy {name} returned {problem}.")


def as_policy(policy: Any, observer: Observer, n_actions: int) -> Policy:
    """Make a policy, or any function of observations, into one for the states of `observer`."""
    if not callable(policy):
        raise InputError(f"A policy must be a function of observations, not {type(policy)}.")
    if isinstance(policy, Policy):
        if policy.n_actions != n_actions:
            raise InputError(f"The policy has {policy.n_actions} actions, not {n_actions}.")
        if same_states(policy.observer, observer):
            return policy
        if policy.observer.width != observer.width:
            raise InputError(
                f"The policy is for another world: it sees {policy.observer.width} numbers, "
                f"not {observer.width}."
            )
    return FunctionPolicy(observer, n_actions, function=policy)


def tabulate(policy: Policy) -> TablePolicy:
    """The same policy as a table over numbered states, of actions if it never draws."""
    observer, n_actions = policy.observer, policy.n_actions
    if isinstance(policy, TablePolicy):
        return policy
    if observer.n_states is None:
        raise InputError("A table needs states that can be counted.")
    parts: list[NDArray[Any]] = []
    for first in range(0, observer.n_states, 1 << 16):
        rows = policy.at(np.arange(first, min(first + (1 << 16), observer.n_states)))
        certain = (rows.max(axis=1) == 1).all()
        parts.append(rows.argmax(axis=1).astype(np.min_scalar_type(n_actions)) if certain else rows)
    if any(part.ndim == 2 for part in parts):
        parts = [p if p.ndim == 2 else deterministic_policy(p, n_actions) for p in parts]
    table = np.concatenate(parts)
    if isinstance(observer, Numbered):
        # Rounding may differ between two calls on one observation.
        table = table[observer.first_alike]
    return TablePolicy(observer, n_actions, table)


def quickest(policy: Policy) -> Policy:
    """A table of it where that is small, which saves a network's call at every step."""
    n_states = policy.observer.n_states
    return tabulate(policy) if n_states and n_states <= _SMALL_TABLE else policy


def draw_actions(probabilities: Floats, rng: np.random.Generator) -> Indices:
    edges = probabilities.cumsum(axis=1)
    return np.asarray((edges <= rng.random((len(edges), 1)) * edges[:, -1:]).sum(axis=1))


def _chunks(states: States, width: int) -> list[States]:
    rows = max(CHUNK_FLOATS // width, 1)
    return [states[first : first + rows] for first in range(0, len(states), rows)]
