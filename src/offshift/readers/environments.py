"""Build the world that an entry of the config's `environments` describes."""

import json
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from pydantic_core import to_jsonable_python

from offshift.errors import InputError
from offshift.files import STAMP_KEY, load_arrays, save_arrays
from offshift.settings.ope import Environment
from offshift.worlds.evaluation_task import EvaluationTask, one_model, task_in
from offshift.worlds.mdp_arrays import npz_mdp, npz_policy
from offshift.worlds.observers import Numbered
from offshift.worlds.policy import TablePolicy
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world import DEFAULT_MAX_STEPS, Listed, Source, World
from offshift.worlds.world_file import load_world, world_arrays


def read_world(environment: Environment) -> World:
    gamma, max_steps, file = environment.gamma, environment.max_steps, environment.file
    # Gymnasium and pandas each take longer to import than a model takes to read.
    if file is None:
        from offshift.worlds.gymnasium_worlds import gymnasium_world

        name, observation = str(environment.gymnasium), environment.observation
        source = Source(name, environment.kwargs, observation=observation)
        return gymnasium_world(source, gamma, max_steps)
    if is_world_file(file):
        world = load_world(file)
        world.gamma, world.max_steps = gamma, max_steps or world.max_steps
        if isinstance(world, TableWorld):
            world.mdp = replace(world.mdp, restarts=False)
        return world
    start, terminal = environment.start_states, environment.terminal_states
    if environment.is_npz:
        mdp = npz_mdp(file, start_states=start, terminal_states=terminal)
    else:
        from offshift.readers.mdp_tables import table_mdp

        mdp = table_mdp(file, start_states=start, terminal_states=terminal)
    source, observer = Source(file, is_file=True), Numbered.one_hot(mdp.n_states)
    return TableWorld(source, gamma, max_steps or DEFAULT_MAX_STEPS, mdp, observer)


def cached_world(environment: Environment, cache: Path) -> World:
    """Read the world from `cache` if that was made with the same settings, and else write it."""
    if environment.file:
        raise InputError("cache goes with a Gymnasium id: a file needs no search.")
    wanted = json.dumps(to_jsonable_python(environment, fallback=repr), sort_keys=True)
    if cache.exists():
        if not is_world_file(cache):
            raise InputError(f"{cache} is not a stored world, so it will not be replaced.")
        if load_arrays(cache).get("environment") == wanted:
            return load_world(cache)
    world = read_world(environment)
    save_arrays(cache, {**world_arrays(world), "environment": wanted}, settings={})
    return world


def is_world_file(path: str | Path) -> bool:
    """Whether offshift itself stored it."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return {f"{STAMP_KEY}.npy", "gamma.npy"} <= set(archive.namelist())


def evaluation_task(environment: Environment, world: World | None = None) -> EvaluationTask:
    """Choose the target and value it. An optimal one is that of one episode, as in the thesis."""
    world = world or read_world(environment)
    mdp = one_model(world)
    assert isinstance(world, Listed)
    if environment.target == "file":
        table = npz_policy(str(environment.file), mdp)
        target = TablePolicy(world.observer, world.n_actions, table)
    else:
        target = world.solve()
    return task_in(world, target, restarts=environment.restarts)
