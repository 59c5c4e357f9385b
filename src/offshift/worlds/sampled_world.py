"""A world that can only be played: any Gymnasium environment with discrete actions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate

from offshift.errors import InputError
from offshift.files import Arrays
from offshift.mdp.model import Flags, Indices
from offshift.worlds.observers import Binary, Measured, Numbered, Observer, States
from offshift.worlds.real_envs import make_real, showing
from offshift.worlds.world import Source

# Discrete observations are numbered, and so can be counted, if they have at most this many values.
MOST_NUMBERED = 100_000
MOST_MEASUREMENTS = 10_000


class VectorGames:
    """Games in a Gymnasium vector environment, which restarts each on the step after it ends."""

    max_steps: int | None = None

    def __init__(
        self,
        envs: VectorEnv[Any, Any, Any],
        read: Callable[[Any], States],
        rng: np.random.Generator,
    ) -> None:
        self._envs, self._read = envs, read
        self._first_action = int(getattr(envs.single_action_space, "start", 0))
        self.states = read(envs.reset(seed=int(rng.integers(2**31)))[0])
        self._moving = np.ones(envs.num_envs, bool)

    def step(self, actions: Indices) -> tuple[Flags, Arrays]:
        shown, reward, terminated, truncated, _ = self._envs.step(actions + self._first_action)
        moved, self._moving = self._moving, ~(terminated | truncated)
        self.states = self._read(shown)
        outcome = {"reward": reward, "terminated": terminated, "truncated": truncated}
        return moved, {name: np.array(new) for name, new in outcome.items()} | {
            "next_state": self.states
        }

    def restart(self, over: Indices, wanted: int) -> None:
        return None


class SpaceReader:
    """Writes a batch of a space's observations as states."""

    def __init__(self, name: str, space: spaces.Space[Any]) -> None:
        self._space, self._name = space, name
        self._ranges = _discrete_ranges(space)
        self.observer: Observer
        if self._ranges:
            self._lowest, self._sizes = np.array(self._ranges).T
            self._offsets = np.cumsum(self._sizes) - self._sizes
            self.observer = Binary(int(self._sizes.sum()), len(self._sizes))
            if math.prod(self._sizes.tolist()) <= MOST_NUMBERED:
                every = np.indices(self._sizes).reshape(len(self._sizes), -1).T
                self.observer = Numbered(every + self._offsets, self.observer)
            return
        if not space.is_np_flattenable or spaces.flatdim(space) > MOST_MEASUREMENTS:
            raise InputError(
                f"{name}: an observation must be at most {MOST_MEASUREMENTS:,} numbers, "
                f"not {space}. Wrap the environment to make it so."
            )
        self.observer = Measured.unscaled(spaces.flatdim(space))

    def __call__(self, batch: Any, batch_space: spaces.Space[Any]) -> States:
        if self._ranges:
            values = _discrete_columns(self._space, batch) - self._lowest
            if ((values < 0) | (values >= self._sizes)).any():
                raise InputError(f"{self._name} gave an observation outside {self._space}.")
            if self.observer.n_states:
                return np.asarray(np.ravel_multi_index(tuple(values.T), self._sizes))
            return np.asarray(values + self._offsets, np.int32)
        if not isinstance(self._space, spaces.Box):
            batch = [spaces.flatten(self._space, one) for one in iterate(batch_space, batch)]
        states = np.array(batch, np.float32).reshape(-1, self.observer.width)
        if not np.isfinite(states).all():
            raise InputError(f"{self._name} gave an observation that is not finite.")
        return states


@dataclass(eq=False, repr=False)
class SampledWorld:
    """`reason` says why it is not listed. `symbols` is as in `TableWorld`."""

    source: Source
    gamma: float
    max_steps: int
    n_actions: int
    observer: Observer
    reason: str
    symbols: Indices | None = None

    def __repr__(self) -> str:
        return f"<{self.source.name}: scored by sampling, because {self.reason}>"

    @property
    def most_games(self) -> int:
        return 1024 if self._has_array_env else 16

    def games(self, count: int, rng: np.random.Generator) -> VectorGames:
        envs = self._array_env(count) if self._has_array_env else SyncVectorEnv([self._env] * count)
        if self.symbols is not None:
            return VectorGames(envs, np.array, rng)
        reader = SpaceReader(self.source.name, envs.single_observation_space)
        return VectorGames(envs, partial(reader, batch_space=envs.observation_space), rng)

    def make_env(self) -> gymnasium.Env[Any, Any]:
        env = self._env()
        if self.symbols is not None:
            return showing(env, self.observer.width, lambda s: self.observer.observations(s[None]))
        reader = SpaceReader(self.source.name, env.observation_space)
        space = gymnasium.vector.utils.batch_space(env.observation_space, 1)

        def observe(shown: Any) -> Any:
            empty: Any = gymnasium.vector.utils.create_empty_array(env.observation_space, 1)
            batch = gymnasium.vector.utils.concatenate(env.observation_space, [shown], empty)
            return self.observer.observations(reader(batch, space))

        return showing(env, self.observer.width, observe)

    def to_arrays(self) -> Arrays:
        arrays = {"n_actions": np.array(self.n_actions), "reason": np.array(self.reason)}
        arrays |= {} if self.symbols is None else {"symbols": self.symbols}
        return arrays | self.observer.to_arrays()

    def _env(self) -> gymnasium.Env[Any, Any]:
        return make_real(self.source, self.max_steps, self.symbols)

    def _array_env(self, count: int) -> VectorEnv[Any, Any, Any]:
        arguments: dict[str, Any] = self.source.kwargs | {"max_episode_steps": self.max_steps}
        return gymnasium.make_vec(self.source.name, count, "vector_entry_point", **arguments)

    @cached_property
    def _has_array_env(self) -> bool:
        """One that takes the same arguments, and restarts games as `VectorGames` expects."""
        if self.symbols is not None:
            return False
        try:
            envs = self._array_env(1)
        except (gymnasium.error.Error, TypeError):
            return False
        return envs.metadata.get("autoreset_mode") is AutoresetMode.NEXT_STEP


def _discrete_ranges(space: spaces.Space[Any]) -> list[tuple[int, int]]:
    """The lowest value and the number of values of each part. Empty unless all are discrete."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = [_discrete_ranges(space[key]) for key in _keys(space)]
        return [entry for part in parts for entry in part] if all(parts) else []
    return []


def _discrete_columns(space: spaces.Space[Any], batch: Any) -> Indices:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return np.hstack([_discrete_columns(space[key], batch[key]) for key in _keys(space)])
    return np.asarray(batch, np.intp).reshape(len(batch), -1)


def _keys(space: Any) -> list[Any]:
    return list(space.keys() if isinstance(space, spaces.Dict) else range(len(space)))
