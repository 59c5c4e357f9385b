"""The real Gymnasium environments behind worlds."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.wrappers import TimeLimit, TransformAction, TransformObservation

from offshift.errors import InputError
from offshift.mdp.model import Indices
from offshift.mdp.sampling import Simulator
from offshift.worlds.observers import Observations
from offshift.worlds.world import Source

if TYPE_CHECKING:
    from offshift.worlds.table_world import TableWorld

Env = gymnasium.Env[Any, Any]


def make_real(source: Source, max_steps: int | None = None, symbols: Indices | None = None) -> Env:
    """Make `Id`, or `module:Id` after importing the module that registers it.

    With `symbols`, a MiniGrid task shows the positions of its observation's ones.
    """
    name = source.name
    if name.startswith(("MiniGrid-", "BabyAI-")):
        import minigrid  # noqa: F401  Registers them.
    limit: dict[str, Any] = {"max_episode_steps": max_steps} if max_steps else {}
    try:
        env = gymnasium.make(name, **source.kwargs | limit)
    except (gymnasium.error.Error, ImportError, TypeError, KeyError, ValueError) as error:
        raise InputError(f"Gymnasium cannot make {name}: {error}") from error
    if not isinstance(env.action_space, spaces.Discrete):
        kind = "continuous" if isinstance(env.action_space, spaces.Box) else "not one choice"
        raise InputError(
            f"{name}: its action space, {env.action_space}, is {kind}. It must be Discrete."
        )
    if symbols is not None:
        from offshift.worlds.minigrid_symbols import showing_symbols

        return showing_symbols(env, symbols, view=source.observation == "view")
    return env


def is_minigrid(env: Env) -> bool:
    module = sys.modules.get("minigrid.minigrid_env")
    return module is not None and isinstance(env.unwrapped, module.MiniGridEnv)


def showing(env: Env, width: int, observe: Callable[[Any], Observations]) -> Env:
    """`observe` makes a batch of one from an observation. Actions are numbered from 0."""
    actions: Any = env.action_space
    if actions.start:
        env = TransformAction(
            env, lambda action: action + actions.start, spaces.Discrete(actions.n)
        )
    space = spaces.Box(-np.inf, np.inf, (width,), np.float32)
    return TransformObservation(env, lambda shown: observe(shown)[0], space)


def table_env(world: "TableWorld") -> Env:
    observer = world.observer
    if world.symbols is not None:
        env = make_real(world.source, world.max_steps, world.symbols)
        return showing(env, observer.width, lambda ones: observer.inner.observations(ones[None]))
    if world.source.is_file:
        env = TimeLimit(ModelEnv(world.simulator), world.max_steps)
    else:
        env = make_real(world.source, world.max_steps)
    return showing(env, observer.width, lambda state: observer.observations(np.array([state])))


class ModelEnv(gymnasium.Env[Any, Any]):
    """A model file has no environment but its table."""

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self.observation_space, self.action_space = map(spaces.Discrete, simulator.mdp.shape)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = int(self._simulator.starts(self.np_random.random(1))[0])
        return self._state, {}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        mdp = self._simulator.mdp
        pair = np.array([self._state * mdp.n_actions + action])
        outcome = self._simulator.outcomes(pair, self.np_random.random(1))[0]
        self._state = int(mdp.next_state[outcome])
        return self._state, float(mdp.reward[outcome]), bool(mdp.terminated[outcome]), False, {}
