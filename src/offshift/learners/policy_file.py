"""Read any stored policy."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from offshift.errors import InputError
from offshift.files import Arrays, load_arrays, reading
from offshift.worlds.gridworld import ACTIONS, MAX_SIZE, MIN_SIZE, Board
from offshift.worlds.gridworld_features import KINDS, Features
from offshift.worlds.observers import observer_from
from offshift.worlds.policy import History, Policy, RandomPolicy, TablePolicy

_SIZES = {Board(size).codes: size for size in range(MIN_SIZE, MAX_SIZE + 1)}


def load_policy(path: str | os.PathLike[str], target: str | None = None) -> Policy:
    """Open a file of `Policy.save`, or any policy or weights that a study stored.

    Args:
        path: An npz file. Nothing in it is unpickled.
        target: For a Gridworld value model, whose file holds two: `q_current` or `bellman`.
    """
    path = os.fspath(path)
    arrays = load_arrays(path)
    with reading(path):
        if "advice" in arrays:
            raise InputError(f"{path} is for rows of a log, not for a world's observations.")
        if "weights" in arrays:
            return _network_policy(arrays)
        if "pair" in arrays or "source" in arrays or "visits" in arrays:
            raise InputError(f"{path} holds no policy.")
        if "n_actions" not in arrays:
            return _gridworld_policy(path, arrays, target)
        observer, n_actions = observer_from(arrays), int(arrays["n_actions"])
        if "policy" not in arrays:
            return RandomPolicy(observer, n_actions)
        if arrays["policy"].shape not in ((observer.n_states,), (observer.n_states, n_actions)):
            raise ValueError("its table does not have a row for each state")
        return TablePolicy(observer, n_actions, arrays["policy"])


def _network_policy(arrays: Arrays) -> Policy:
    # A table does without Numba, which takes half a second to import.
    from offshift.learners.network import Network
    from offshift.learners.network_policy import NetworkPolicy

    policy = NetworkPolicy.from_arrays(arrays)
    if "history_stages" in arrays:
        stored: dict[str, Any] = {name: arrays[f"history_{name}"] for name in History._fields}
        networks = [Network(policy.network.sizes, weights) for weights in stored.pop("stages")]
        policy.history = History([replace(policy, network=each) for each in networks], **stored)
    return policy


def _gridworld_policy(path: str, tables: Arrays, target: str | None) -> Policy:
    """The Gridworld study stores bare tables of actions, whose length tells the board."""
    if not tables or any(t.dtype != np.uint8 or t.size not in _SIZES for t in tables.values()):
        raise InputError(f"{path} holds no policy.")
    if target is None and len(tables) == 1:
        (target,) = tables
    if target not in tables:
        raise InputError(f"{path}: choose its policy with target={' or '.join(map(repr, tables))}.")
    features = Features(Board(_SIZES[tables[target].size]), KINDS[0])
    return TablePolicy(features, len(ACTIONS), tables[target])
