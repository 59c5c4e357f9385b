"""Open the target policy that the config names."""

from collections.abc import Sequence
from pathlib import Path

from offshift.errors import InputError, naming
from offshift.learners.policy_file import load_policy
from offshift.worlds.policy import Policy, as_policy
from offshift.worlds.world import Listed, World


def load_target(world: World, target: str, made_by: Sequence[str]) -> Policy:
    """`made_by` is as `TargetFiles` gives it."""
    with naming(f"the target {target}"):
        return as_policy(_stored(world, target, made_by), world.observer, world.n_actions)


def _stored(world: World, target: str, made_by: Sequence[str]) -> Policy:
    if target == "optimal":
        if not isinstance(world, Listed):
            raise InputError(f"{world.source.name} is not listed, so it cannot be solved.")
        return world.solve()
    if not made_by:
        return load_policy(target)
    file, part = Path(made_by[0]), target.partition("@")[2]
    if file.suffix == ".npz":
        policy = load_policy(file)
        return policy.history.nearest(float(part)) if part and policy.history else policy
    if not (file := file.with_suffix("") / f"{part}.policy.npz").exists():
        raise InputError("that learner skips this dataset, or its policy cannot be stored.")
    return load_policy(file)
