"""What every world offers, and the one loop that plays it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from offshift.files import Arrays
from offshift.mdp.model import Flags, Floats, Indices, TabularMDP
from offshift.worlds.observers import Observer, States
from offshift.worlds.policy import Policy, TablePolicy, draw_actions, quickest

if TYPE_CHECKING:
    import gymnasium

# Where an environment sets no time limit, episodes are cut off here.
DEFAULT_MAX_STEPS = 1000


@dataclass(frozen=True)
class Source:
    """What a world was made from: a Gymnasium id with its arguments, or a file."""

    name: str
    kwargs: dict[str, Any] = field(default_factory=dict)
    is_file: bool = False
    observation: str | None = None

    def to_json(self) -> str:
        return json.dumps(asdict(self), default=lambda value: np.asarray(value).tolist())


class Games(Protocol):
    """Many games in progress.

    Attributes:
        states: Where each game is.
        max_steps: When `play` must cut an episode off, or None if `step` does it.
    """

    states: States
    max_steps: int | None

    def step(self, actions: Indices) -> tuple[Flags, Arrays]:
        """Which games moved, and each one's outcome.

        That is `reward`, `next_state`, `terminated` and, without `max_steps`, `truncated`.
        """

    def restart(self, over: Indices, wanted: int) -> Flags | None:
        """Start the games that are over anew. Return those kept, if any past `wanted` stop."""


class World(Protocol):
    """An environment with discrete actions, and the discount that values in it use."""

    source: Source
    gamma: float
    n_actions: int
    max_steps: int

    @property
    def observer(self) -> Observer: ...

    @property
    def most_games(self) -> int:
        """How many games are worth playing side by side."""

    def games(self, count: int, rng: np.random.Generator) -> Games: ...

    def make_env(self) -> "gymnasium.Env[Any, Any]":
        """The real environment, showing what policies see."""

    def to_arrays(self) -> Arrays:
        """The content of its file."""


class Block(NamedTuple):
    """States that no move leaves, numbered from `first`. `mdp.start` is their share of starts.

    `late_cost` is what each outcome's own reward loses for every step of the episode so far.
    """

    first: int
    mdp: TabularMDP
    late_cost: Floats | None = None

    @property
    def states(self) -> Indices:
        return np.arange(self.first, self.first + self.mdp.n_states)


@runtime_checkable
class Listed(Protocol):
    """What a world adds when its states can be listed."""

    def blocks(self) -> Iterator[Block]: ...

    def acting_states(self) -> Iterator[Indices]:
        """For each block, the states in which play can have to act."""

    def starts(self, count: int, rng: np.random.Generator) -> Indices: ...

    def solve(self) -> TablePolicy:
        """An optimal policy."""


class Step(NamedTuple):
    """One row for each game. Where `moved` is false, the game only restarted."""

    moved: Flags
    columns: Arrays


# Gives each state's `action`, and any other columns to record.
Actor = Callable[[States], Arrays]


def playing(policy: Policy, rng: np.random.Generator) -> Actor:
    """Draws a policy's actions, and records the chance that it gave each."""
    policy = quickest(policy)

    def act(states: States) -> Arrays:
        probabilities = policy.at(states)
        actions = draw_actions(probabilities, rng)
        return {"action": actions, "behavior_prob": probabilities[np.arange(len(states)), actions]}

    return act


def play(games: Games, actor: Actor, episodes: int | None = None) -> Iterator[Step]:
    """Play for ever, numbering episodes as they start. Those past `episodes` may be left out."""
    started = len(games.states)
    episode, step = np.arange(started), np.zeros(started, np.intp)
    while len(episode):
        columns = {"episode": episode, "step": step, "state": games.states, **actor(games.states)}
        moved, outcome = games.step(columns["action"])
        step = step + moved
        if games.max_steps:
            outcome["truncated"] = (step >= games.max_steps) & ~outcome["terminated"]
        yield Step(moved, columns | outcome)
        over = (outcome["terminated"] | outcome["truncated"]).nonzero()[0]
        if len(over):
            wanted = len(over) if episodes is None else max(episodes - started, 0)
            episode = episode.copy()
            episode[over], step[over] = np.arange(started, started + len(over)), 0
            started += len(over)
            if (kept := games.restart(over, wanted)) is not None:
                episode, step = episode[kept], step[kept]
