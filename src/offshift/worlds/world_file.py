"""The file that stores a world, so that it is listed only once."""

import json
import os
from dataclasses import fields
from typing import Any

import numpy as np

from offshift.files import Arrays, load_arrays, reading
from offshift.mdp.model import TabularMDP
from offshift.worlds.gridworld_features import Features
from offshift.worlds.observers import Numbered, observer_from
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world import DEFAULT_MAX_STEPS, Source, World


def world_arrays(world: World) -> Arrays:
    shared = {"source": world.source.to_json(), "gamma": world.gamma, "max_steps": world.max_steps}
    return world.to_arrays() | {name: np.array(value) for name, value in shared.items()}


def load_world(path: str | os.PathLike[str]) -> World:
    path = os.fspath(path)
    arrays = load_arrays(path)
    with reading(path):
        return world_from(arrays, path)


def world_from(arrays: Arrays, path: str) -> World:
    """A file that names no source is a model and nothing more."""
    plain: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
    source = Source(**json.loads(plain["source"])) if "source" in plain else Source(path, {}, True)
    shared = source, plain["gamma"], plain.get("max_steps", DEFAULT_MAX_STEPS)
    if "pair" in plain:
        mdp = TabularMDP(**{field.name: plain[field.name] for field in fields(TabularMDP)})
        observer = observer_from(arrays) if "observed" in plain else Numbered.one_hot(mdp.n_states)
        assert isinstance(observer, Numbered)
        return TableWorld(*shared, mdp, observer, plain.get("late_cost"), plain.get("symbols"))
    # These import Gymnasium, which a table does without.
    from offshift.worlds.gridworld_world import GridworldWorld
    from offshift.worlds.sampled_world import SampledWorld

    observer = observer_from(arrays)
    if isinstance(observer, Features):
        return GridworldWorld(*shared, observer)
    return SampledWorld(
        *shared, plain["n_actions"], observer, plain["reason"], plain.get("symbols")
    )
