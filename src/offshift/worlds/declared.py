"""Find the states that a config names among those of a model's file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from offshift.errors import InputError
from offshift.mdp.model import Flags, Floats

Label = int | str


def declared_states(
    path: str | Path, labels: Sequence[object], named: Sequence[Label], key: str
) -> Flags:
    """Mark the states that the config's `key` names."""
    places = {str(label): place for place, label in enumerate(labels)}
    marked = np.zeros(len(labels), dtype=bool)
    for label in named:
        if str(label) not in places:
            raise InputError(f"{path}: {key} names {label!r}, which is not one of its states.")
        marked[places[str(label)]] = True
    return marked


def declared_start(path: str | Path, labels: Sequence[object], named: Sequence[Label]) -> Floats:
    """Start uniformly among the named states."""
    if not named:
        raise InputError(f"{path} does not say where play starts. Give start_states in the config.")
    marked = declared_states(path, labels, named, "start_states")
    return np.asarray(marked / marked.sum())
