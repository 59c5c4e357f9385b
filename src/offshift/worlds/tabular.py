"""A known model with a policy to evaluate, and the file that stores them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from offshift.files import load_arrays, save_arrays
from offshift.mdp.model import Floats, TabularMDP


@dataclass(frozen=True)
class World:
    """`truth` is the exact value of `target` in `mdp` at the discount `gamma`."""

    mdp: TabularMDP
    target: Floats
    gamma: float
    truth: float


def save_world(path: str | Path, world: World, *, settings: Mapping[str, Any]) -> None:
    model = {field.name: getattr(world.mdp, field.name) for field in fields(TabularMDP)}
    question: dict[str, Any] = {"target": world.target, "gamma": world.gamma, "truth": world.truth}
    save_arrays(path, model | question, settings=settings)


def load_world(path: str | Path) -> World:
    stored: dict[str, Any] = {
        name: array if array.ndim else array.item() for name, array in load_arrays(path).items()
    }
    mdp = TabularMDP(**{field.name: stored.pop(field.name) for field in fields(TabularMDP)})
    return World(mdp, **stored)
