"""Make a world of any Gymnasium id: listed where that can be trusted, and otherwise sampled."""

from typing import Any

from gymnasium import spaces

from offshift.errors import InputError
from offshift.worlds.gridworld import MAX_SIZE, MIN_SIZE
from offshift.worlds.gridworld_features import KINDS, Features
from offshift.worlds.gridworld_world import GridworldWorld
from offshift.worlds.observers import Binary, Numbered
from offshift.worlds.real_envs import Env, is_minigrid
from offshift.worlds.sampled_world import SampledWorld, SpaceReader
from offshift.worlds.table_world import TableWorld
from offshift.worlds.toy_text import make_repeatably, table_mdp_of, why_no_table
from offshift.worlds.world import DEFAULT_MAX_STEPS, Source, World


def gymnasium_world(source: Source, gamma: float, max_steps: int | None) -> World:
    env = make_repeatably(source)
    inner: Any = env.unwrapped
    max_steps = max_steps or (env.spec.max_episode_steps if env.spec else None)
    if type(inner).__module__.startswith("offshift.") and hasattr(inner, "board"):
        return _gridworld(source, inner, gamma, max_steps)
    # Behind a wrapper that changes what it shows, a MiniGrid task is like any other environment.
    if is_minigrid(env) and env.observation_space is inner.observation_space:
        return _minigrid(source, env, gamma, min(max_steps or inner.max_steps, inner.max_steps))
    _check_observation(source, ("full",))
    max_steps = max_steps or DEFAULT_MAX_STEPS
    if reason := why_no_table(env):
        observer = SpaceReader(source.name, env.observation_space).observer
        return SampledWorld(source, gamma, max_steps, _n_actions(env), observer, reason)
    mdp = table_mdp_of(source.name, inner)
    return TableWorld(source, gamma, max_steps, mdp, Numbered.one_hot(mdp.n_states))


def _gridworld(source: Source, env: Any, gamma: float, max_steps: int | None) -> World:
    _check_observation(source, ("full", *KINDS))
    if not MIN_SIZE <= env.board.size <= MAX_SIZE or gamma == 1:
        raise InputError(
            f"{source.name}: size must be from {MIN_SIZE} to {MAX_SIZE}, and gamma below 1."
        )
    kind = source.observation if source.observation in KINDS else KINDS[0]
    own_limit = env.max_steps if is_minigrid(env) else env.max_moves
    return GridworldWorld(source, gamma, max_steps or own_limit, Features(env.board, kind))


def _minigrid(source: Source, env: Env, gamma: float, max_steps: int) -> World:
    from offshift.worlds.minigrid_search import list_minigrid
    from offshift.worlds.minigrid_snapshots import NotListable
    from offshift.worlds.minigrid_symbols import Positions, sampled_vocabulary

    _check_observation(source, ("full", "view"))
    try:
        return list_minigrid(source, gamma, max_steps)
    except NotListable as refusal:
        reason = str(refusal)
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        # The search moves the task between states, which its own code need not allow.
        reason = f"it cannot be searched ({error!r})"
    symbols = sampled_vocabulary(env, view=source.observation == "view")
    observer = Binary(len(symbols), Positions(symbols).ones)
    return SampledWorld(source, gamma, max_steps, _n_actions(env), observer, reason, symbols)


def _n_actions(env: Env) -> int:
    assert isinstance(env.action_space, spaces.Discrete)
    return int(env.action_space.n)


def _check_observation(source: Source, allowed: tuple[str, ...]) -> None:
    if source.observation not in (None, *allowed):
        choices = " or ".join(allowed)
        raise InputError(f"{source.name}: observation must be {choices}, not {source.observation}.")
