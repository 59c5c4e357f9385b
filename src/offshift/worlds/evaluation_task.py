"""A known model with a policy to evaluate. A listed world's file holds one."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from offshift.errors import InputError, naming
from offshift.files import Arrays, load_arrays, reading
from offshift.mdp.exact import policy_value
from offshift.mdp.model import Floats, TabularMDP
from offshift.worlds.policy import Policy
from offshift.worlds.world import Listed, World
from offshift.worlds.world_file import world_from

# The 6×6 Gridworld has 1.7 million.
MOST_STATES = 2_000_000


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


def one_model(world: World) -> TabularMDP:
    """A listed world's blocks, joined."""
    if not isinstance(world, Listed) or (world.observer.n_states or 0) > MOST_STATES:
        reason = getattr(world, "reason", f"it has more than {MOST_STATES:,} states")
        raise InputError(f"{world.source.name} has no exact model in one table: {reason}.")
    parts = [
        replace(mdp, pair=mdp.pair + first * mdp.n_actions, next_state=mdp.next_state + first)
        for first, mdp, _ in world.blocks()
    ]
    columns = ("start", "pair", "probability", "reward", "next_state", "terminated")
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in columns}
    return TabularMDP(world.n_actions, **joined, restarts=False)


def task_in(world: World, target: Policy, *, restarts: bool) -> EvaluationTask:
    mdp = replace(one_model(world), restarts=restarts)
    table = target.at(np.arange(mdp.n_states))
    with naming(world.source.name):
        return EvaluationTask(mdp, table, world.gamma, policy_value(mdp, table, world.gamma))


def load_task(path: str | Path) -> EvaluationTask:
    arrays: Arrays = load_arrays(path)
    with reading(path):
        world = world_from(arrays, str(path))
        mdp = replace(one_model(world), restarts=bool(arrays["restarts"]))
        return EvaluationTask(mdp, arrays["target"], world.gamma, float(arrays["truth"]))
