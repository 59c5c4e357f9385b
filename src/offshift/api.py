"""The functions that `import offshift` offers. docs/python.md is their reference."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from offshift.datasets.collection import behaviors, collect_play, collect_uniform
from offshift.datasets.dataset import Dataset
from offshift.errors import InputError, NotApplicable
from offshift.estimators import estimator as estimators
from offshift.estimators.estimate import Estimate
from offshift.files import stored_names
from offshift.learners import learner as learners
from offshift.learners import policy_file
from offshift.readers.environments import cached_world, read_world
from offshift.seeds import generator
from offshift.settings.base import Count, Settings, Whole, validated
from offshift.settings.datasets import Collection, Rows
from offshift.settings.networks import Online
from offshift.settings.ope import Environment
from offshift.worlds.policy import Policy, as_policy
from offshift.worlds.scoring import EPISODES, Score, score
from offshift.worlds.world import Listed, World

if TYPE_CHECKING:
    from numpy.random import Generator

# A policy, or any function from observations to actions or to probabilities.
AnyPolicy = Policy | Callable[..., Any]
_FILE_SUFFIXES = {".npz", ".csv", ".tsv", ".parquet", ".gz"}


class _Numbers(Settings):
    seed: Whole
    rows: Rows = 1
    episodes: Count = 1


def make_world(
    name: str | os.PathLike[str],
    gamma: float = 0.99,
    *,
    cache: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> World:
    """A world from a Gymnasium id or a model's file: listed if it can be, and otherwise sampled.

    Args:
        name: `Id`, `module:Id`, or a path.
        gamma: The discount.
        cache: An npz file that keeps the world, so that it is searched only once.
        settings: The other keys of an entry in the config's `environments`.
    """
    name = os.fspath(name)
    is_file = Path(name).suffix.lower() in _FILE_SUFFIXES or Path(name).is_file()
    values = {"file" if is_file else "gymnasium": name, "gamma": gamma, **settings}
    environment = validated(Environment, values, "The world's settings")
    if environment.restarts or environment.target != "optimal":
        raise InputError("restarts and target belong to the ope study, not to a world.")
    return read_world(environment) if cache is None else cached_world(environment, Path(cache))


def solve(world: World) -> Policy:
    """An optimal policy of a listed world."""
    if not isinstance(world, Listed):
        raise NotApplicable(f"Only a listed world can be solved, not {world}. Use train_teacher.")
    return world.solve()


def train_teacher(world: World, *, seed: int = 0, **settings: Any) -> Policy:
    """Train DQN online. `settings` takes the keys of the config's `compare.teacher`."""
    from offshift.learners import teacher

    online = validated(Online, settings, "The teacher's settings")
    return teacher.train_teacher(world, online, _rng("train_teacher", seed))


def collect(
    world: World,
    policy: AnyPolicy | None = None,
    kind: str | None = None,
    *,
    rows: int = 20_000,
    epsilon: float | None = None,
    shares: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Dataset:
    """Log exactly `rows` transitions, with their true propensities.

    Args:
        world: Where to play.
        policy: The teacher. `medium` and `replay` need one from `train_teacher`.
        kind: `uniform`, `random`, `medium`, `expert`, `noisy`, `replay` or `mixed`. By default,
            what the other arguments imply.
        rows: How many.
        epsilon: The chance of a random action in `noisy` play.
        shares: For `mixed`, each kind's share of the rows.
        seed: Fixes every draw.
    """
    rng = _rng("collect", seed, rows=rows)
    if kind == "uniform" and epsilon is None and shares is None:
        return collect_uniform(world, rows, rng)
    implied = "random" if policy is None else "expert" if epsilon is None else "noisy"
    values = {
        "kind": kind or ("mixed" if shares else implied),
        "epsilon": epsilon,
        "shares": shares,
    }
    wanted = validated(Collection, values, "The dataset's settings")
    teacher = None if policy is None else _policy_in(world, policy)
    return collect_play(world, behaviors(world, teacher, wanted), rows, rng)[0]


def fit(
    data: Dataset, learner: str | learners.Learner, *, seed: int = 0, **arguments: Any
) -> Policy:
    """Learn a policy from a dataset alone, with a built-in learner's name or a function."""
    return learners.fit(data, learner, _rng("fit", seed), **arguments)


def evaluate(world: World, policy: AnyPolicy, *, episodes: int = EPISODES, seed: int = 0) -> Score:
    """A policy's true value: exact in a listed world, and otherwise from `episodes` of play."""
    rng = _rng("evaluate", seed, episodes=episodes)
    return score(world, _policy_in(world, policy), rng, episodes)


def estimate(
    data: Dataset,
    policy: AnyPolicy,
    estimator: str | estimators.Estimator = "dice",
    *,
    seed: int = 0,
    **arguments: Any,
) -> Estimate:
    """A policy's value from a dataset alone, with a built-in estimator's name or a function."""
    return estimators.estimate(data, policy, estimator, _rng("estimate", seed), **arguments)


def load_policy(path: str | os.PathLike[str], target: str | None = None) -> Any:
    """Open a stored policy: a world's, or an assessment's `policy.npz`. Nothing is unpickled.

    `target` is for a Gridworld value model, whose file holds two: `q_current` or `bellman`.
    """
    if "advice" not in stored_names(os.fspath(path)):
        return policy_file.load_policy(path, target)
    from offshift.assessment.advice import load_advice

    return load_advice(path)


def _policy_in(world: World, policy: AnyPolicy) -> Policy:
    return as_policy(policy, world.observer, world.n_actions)


def _rng(use: str, seed: int, **numbers: int) -> "Generator":
    return generator(validated(_Numbers, {"seed": seed, **numbers}, "The arguments").seed, use)
