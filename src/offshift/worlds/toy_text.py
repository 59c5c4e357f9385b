"""Read the exact model of any Gymnasium environment that has a `P` table."""

from typing import Any

import gymnasium
import numpy as np

from offshift.errors import InputError
from offshift.mdp.build import build_mdp
from offshift.mdp.model import TabularMDP
from offshift.worlds.real_envs import Env, make_real
from offshift.worlds.world import Source

# Enough to catch even a choice between two layouts, 99 times in 100.
_MAKES = 8
# A world with more states than this is slow to make, and is made only twice.
_SMALL = 1000


def make_repeatably(source: Source) -> Env:
    """Make an environment, and refuse it if its table is drawn afresh each time."""
    models = set()
    for earlier in range(_MAKES):
        made = make_real(source)
        start = np.asarray(getattr(made.unwrapped, "initial_state_distrib", []))
        table = getattr(made.unwrapped, "P", None)
        models.add(start.tobytes() + repr(table if isinstance(table, dict | list) else []).encode())
        if table is None or (earlier and start.size > _SMALL):
            break
    if len(models) > 1:
        raise InputError(
            f"{source.name} is a different world each time it is made, so no result could be "
            "repeated. Fix its layout in kwargs, as FrozenLake's desc or map_name does."
        )
    return made


def why_no_table(env: Env) -> str | None:
    for attribute, content in (
        ("P", "where P[state][action] = [(probability, next state, reward, terminated), ...]"),
        ("initial_state_distrib", "the probability of starting in each state"),
    ):
        if not hasattr(env.unwrapped, attribute):
            return f"it has no `{attribute}`, {content}"
    if getattr(env.unwrapped, "fickle_passenger", False):
        return "fickle_passenger changes the dynamics but not `P`"
    for space in (env.observation_space, env.action_space):
        if not isinstance(space, gymnasium.spaces.Discrete) or space.start != 0:
            return f"states and actions are not Discrete from 0, but {space}"
    return None


def table_mdp_of(name: str, env: Any) -> TabularMDP:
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
            f"{name}: `P` must list (probability, next state, reward, terminated) "
            f"for every state and action ({error!r})."
        ) from error
    return build_mdp(
        name,
        shape,
        start=np.asarray(env.initial_state_distrib, dtype=np.float64),
        state=state.astype(np.intp),
        action=action.astype(np.intp),
        probability=probability,
        reward=reward,
        next_state=next_state.astype(np.intp),
        terminated=terminated.astype(bool),
    )
