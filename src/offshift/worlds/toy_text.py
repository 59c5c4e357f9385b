"""Read the exact model of any Gymnasium environment that has a `P` table."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

from offshift.errors import InputError
from offshift.mdp.build import build_mdp
from offshift.mdp.model import TabularMDP

# Enough to catch even a choice between two layouts, 99 times in 100.
_MAKES = 8
# A world with more states than this is slow to make, and is made only twice.
_SMALL = 1000


def make_repeatably(env_id: str, kwargs: Mapping[str, Any]) -> gymnasium.Env[Any, Any]:
    """Make an environment, and refuse it if its model is drawn afresh each time."""
    models = set()
    for earlier in range(_MAKES):
        try:
            made = gymnasium.make(env_id, **kwargs)
        except (gymnasium.error.Error, ImportError, TypeError, KeyError, ValueError) as error:
            raise InputError(f"Gymnasium cannot make {env_id}: {error}") from error
        made.close()
        start = np.asarray(getattr(made.unwrapped, "initial_state_distrib", []))
        table = getattr(made.unwrapped, "P", None)
        models.add(start.tobytes() + repr(table if isinstance(table, dict | list) else []).encode())
        if earlier and start.size > _SMALL:
            break
    if len(models) > 1:
        raise InputError(
            f"{env_id} is a different world each time it is made, so no result could be repeated. "
            "Fix its layout in kwargs, as FrozenLake's desc or map_name does."
        )
    return made


def gymnasium_mdp(env_id: str, kwargs: Mapping[str, Any] | None = None) -> TabularMDP:
    """Make `Id`, or `module:Id` after importing the module that registers it, and read it."""
    made = make_repeatably(env_id, kwargs or {})
    env: Any = made.unwrapped
    for attribute, content in (
        ("P", "P[state][action] = [(probability, next state, reward, terminated), ...]"),
        ("initial_state_distrib", "the probability of starting in each state"),
    ):
        if not hasattr(env, attribute):
            raise InputError(f"{env_id} has no exact model: it needs `{attribute}`, {content}.")
    if getattr(env, "fickle_passenger", False):
        raise InputError(
            f"{env_id}: fickle_passenger changes the dynamics but not `P`, "
            "so there is no exact answer to give. Turn it off."
        )
    for space in (made.observation_space, made.action_space):
        if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
            raise InputError(f"{env_id}: states and actions must be Discrete from 0, not {space}.")
    shape = int(env.observation_space.n), int(env.action_space.n)
    try:
        state, action, probability, next_state, reward, terminated = np.array(
            [
                (*pair, *outcome)
                for pair in np.ndindex(shape)
                for outcome in env.P[pair[0]][pair[1]]
            ],
            dtype=np.float64,
        ).T
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{env_id}: `P` must list (probability, next state, reward, terminated) "
            f"for every state and action ({error!r})."
        ) from error
    return build_mdp(
        env_id,
        shape,
        start=np.asarray(env.initial_state_distrib, dtype=np.float64),
        state=state.astype(np.intp),
        action=action.astype(np.intp),
        probability=probability,
        reward=reward,
        next_state=next_state.astype(np.intp),
        terminated=terminated.astype(bool),
    )
