"""A known model with a policy to evaluate. A listed world's file holds one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from offshift.errors import InputError
from offshift.files import Arrays, load_arrays, reading
from offshift.mdp.model import Floats, TabularMDP
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world import World
from offshift.worlds.world_file import world_from


@dataclass(frozen=True)
class EvaluationTask:
    """`truth` is the exact value of `target` in `mdp` at the discount `gamma`."""

    mdp: TabularMDP
    target: Floats
    gamma: float
    truth: float

    def to_arrays(self) -> dict[str, Any]:
        """What it adds to its world's file."""
        return {"target": self.target, "truth": self.truth, "restarts": self.mdp.restarts}


def one_table(world: World) -> TableWorld:
    if not isinstance(world, TableWorld):
        reason = getattr(world, "reason", "its model comes in blocks")
        raise InputError(f"{world.source.name} has no exact model in one table: {reason}.")
    return world


def load_task(path: str | Path) -> EvaluationTask:
    arrays: Arrays = load_arrays(path)
    with reading(path):
        world = one_table(world_from(arrays, str(path)))
        mdp = replace(world.mdp, restarts=bool(arrays["restarts"]))
        return EvaluationTask(mdp, arrays["target"], world.gamma, float(arrays["truth"]))
