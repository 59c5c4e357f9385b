"""The Gridworld as a listed world. A state is its code, and the model comes in blocks."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np

from offshift.files import Arrays
from offshift.mdp.model import Indices, TabularMDP
from offshift.worlds.gridworld import ACTIONS, BLOCK_CODES, Board, is_live, is_possible, rewards
from offshift.worlds.gridworld_exact import greedy_policy, optimal_q
from offshift.worlds.gridworld_features import Features
from offshift.worlds.gridworld_ids import ENV_IDS
from offshift.worlds.policy import TablePolicy
from offshift.worlds.real_envs import showing
from offshift.worlds.sampled_world import VectorGames
from offshift.worlds.world import Block, Source


@dataclass(eq=False, repr=False)
class GridworldWorld:
    source: Source
    gamma: float
    max_steps: int
    observer: Features
    n_actions = len(ACTIONS)
    most_games = 1024

    @classmethod
    def of(cls, features: Features, env: str, gamma: float, max_steps: int) -> "GridworldWorld":
        """`env` is `custom` or `minigrid`."""
        source = Source(ENV_IDS[env], {"size": features.board.size}, observation=features.kind)
        return cls(source, gamma, max_steps, features)

    def __repr__(self) -> str:
        return f"<{self.source.name}: {self.board.starts:,} states, scored exactly>"

    @property
    def board(self) -> Board:
        return self.observer.board

    def games(self, count: int, rng: np.random.Generator) -> VectorGames:
        envs = gymnasium.make_vec(self.source.name, count, **self._arguments)
        return VectorGames(envs, self.board.encode, rng)

    def make_env(self) -> gymnasium.Env[Any, Any]:
        env = gymnasium.make(self.source.name, **self._arguments)
        return showing(env, self.observer.width, lambda s: self.observer.observations(s[None]))

    def blocks(self) -> Iterator[Block]:
        for span, states in self.board.blocks():
            acts = is_possible(states) & is_live(states)
            reached = (np.arange(len(states)) + self.board.shifts(states)).T.ravel()
            mdp = TabularMDP(
                n_actions=self.n_actions,
                start=acts / self.board.starts,
                pair=np.arange(len(reached)),
                probability=np.ones(len(reached)),
                reward=rewards(states)[reached].astype(np.float64),
                next_state=reached,
                terminated=~(acts[reached] & acts.repeat(self.n_actions)),
            )
            yield Block(span.start, mdp)

    def acting_states(self) -> Iterator[Indices]:
        for span, states in self.board.blocks():
            yield span.start + np.flatnonzero(is_possible(states) & is_live(states))

    def starts(self, count: int, rng: np.random.Generator) -> Indices:
        # Drawing a start shuffles every cell.
        sizes = np.diff(np.arange(0, count, BLOCK_CODES), append=count)
        return np.concatenate([self.board.encode(self.board.random_starts(n, rng)) for n in sizes])

    def solve(self) -> TablePolicy:
        best = greedy_policy(self.board, lambda states: optimal_q(self.board, states, self.gamma))
        return TablePolicy(self.observer, self.n_actions, best)

    def to_arrays(self) -> Arrays:
        return self.observer.to_arrays()

    @property
    def _arguments(self) -> dict[str, Any]:
        return self.source.kwargs | {"max_moves": self.max_steps}
