"""A listed world that is one table: toy text, a model file, or a task found by search."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from offshift.errors import InputError
from offshift.files import Arrays
from offshift.mdp.chain import reachable_states
from offshift.mdp.exact import optimal_policy
from offshift.mdp.model import Flags, Floats, Indices, TabularMDP
from offshift.mdp.policies import uniform_policy
from offshift.mdp.sampling import Simulator
from offshift.worlds.observers import Numbered
from offshift.worlds.policy import TablePolicy
from offshift.worlds.world import Block, Source

if TYPE_CHECKING:
    import gymnasium


class TableGames:
    """Games in a model, at array speed."""

    def __init__(
        self, simulator: Simulator, count: int, max_steps: int | None, rng: np.random.Generator
    ) -> None:
        self._simulator, self._rng, self.max_steps = simulator, rng, max_steps
        self.states = simulator.starts(rng.random(count))

    def step(self, actions: Indices) -> tuple[Flags, Arrays]:
        mdp = self._simulator.mdp
        pairs = self.states * mdp.n_actions + actions
        outcome = self._simulator.outcomes(pairs, self._rng.random(len(pairs)))
        self.states = mdp.next_state.take(outcome)
        return np.ones(len(pairs), bool), {
            "reward": mdp.reward.take(outcome),
            "next_state": self.states,
            "terminated": mdp.terminated.take(outcome),
        }

    def restart(self, over: Indices, wanted: int) -> Flags | None:
        self.states = self.states.copy()
        if wanted:
            again = over[:wanted]
            self.states[again] = self._simulator.starts(self._rng.random(len(again)))
        if wanted >= len(over):
            return None
        kept = np.ones(len(self.states), bool)
        kept[over[wanted:]] = False
        self.states = self.states[kept]
        return kept


@dataclass(eq=False, repr=False)
class TableWorld:
    """`symbols` says what a MiniGrid task's observation shows. `Block` explains `late_cost`."""

    source: Source
    gamma: float
    max_steps: int
    mdp: TabularMDP
    observer: Numbered
    late_cost: Floats | None = None
    symbols: Indices | None = None
    most_games = 1024

    def __post_init__(self) -> None:
        self.n_actions = self.mdp.n_actions

    def __repr__(self) -> str:
        return f"<{self.source.name}: {self.mdp.n_states:,} states, scored exactly>"

    def games(self, count: int, rng: np.random.Generator) -> TableGames:
        return TableGames(self.simulator, count, self.max_steps, rng)

    @cached_property
    def simulator(self) -> Simulator:
        return Simulator(self.mdp)

    def make_env(self) -> "gymnasium.Env[Any, Any]":
        # Gymnasium takes longer to import than most jobs on a table take to run.
        from offshift.worlds.real_envs import table_env

        return table_env(self)

    def blocks(self) -> Iterator[Block]:
        yield Block(0, self.mdp, self.late_cost)

    def acting_states(self) -> Iterator[Indices]:
        yield np.flatnonzero(reachable_states(self.mdp, uniform_policy(self.mdp.shape)))

    def starts(self, count: int, rng: np.random.Generator) -> Indices:
        return self.simulator.starts(rng.random(count))

    def starting_anywhere(self, share: float) -> "TableWorld":
        """The same world, but this share of episodes start in any state that play can reach."""
        (states,) = self.acting_states()
        start = (1 - share) * self.mdp.start
        start[states] += share / len(states)
        return replace(self, mdp=replace(self.mdp, start=start))

    def solve(self) -> TablePolicy:
        try:
            return TablePolicy(self.observer, self.n_actions, optimal_policy(self.mdp, self.gamma))
        except InputError as error:
            raise InputError(f"{self.source.name}: {error}") from error

    def to_arrays(self) -> Arrays:
        arrays = {field.name: getattr(self.mdp, field.name) for field in fields(TabularMDP)}
        arrays |= {"late_cost": self.late_cost, "symbols": self.symbols}
        present = {name: np.asarray(value) for name, value in arrays.items() if value is not None}
        return present | self.observer.to_arrays()
