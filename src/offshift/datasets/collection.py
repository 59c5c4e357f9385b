"""Collect a dataset of any kind from any world, with true propensities."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError, NotApplicable
from offshift.files import Arrays
from offshift.mdp.model import Indices
from offshift.mdp.sampling import Simulator
from offshift.parquet import join_blocks, take
from offshift.settings.datasets import Collection, Played
from offshift.worlds.policy import Exploring, Policy, RandomPolicy, as_policy
from offshift.worlds.world import Listed, World, play, playing

# The chance of a random action in `noisy` play, as in Schweighofer et al. (2022).
NOISE = 0.2


class Behavior(NamedTuple):
    policy: Policy
    share_of_rows: float


def behaviors(world: World, teacher: Policy | None, wanted: Collection) -> list[Behavior]:
    """The policies that play for a dataset."""
    epsilon = NOISE if wanted.epsilon is None else wanted.epsilon
    return [
        Behavior(policy, share * part)
        for kind, share in wanted.parts.items()
        for policy, part in _players(world, teacher, kind, epsilon)
    ]


def collect_play(
    world: World, players: Sequence[Behavior], rows: int, rng: np.random.Generator
) -> tuple[Dataset, Indices]:
    """Log exactly this many rows. Also return how many episodes each behaviour played."""
    ends = np.rint(rows * np.cumsum([player.share_of_rows for player in players])).astype(int)
    parts, episodes = [], np.zeros(len(players), np.intp)
    for place, count in enumerate(np.diff(ends, prepend=0).tolist()):
        if count:
            part = _episodes(world, players[place].policy, count, rng)
            parts.append(part | {"episode": part["episode"] + episodes.sum()})
            episodes[place] = part["episode"][-1] + 1
    log = Transitions(**join_blocks(parts))
    if not np.isfinite(log.reward).all():
        raise InputError(f"{world.source.name} paid a reward that is not a finite number.")
    return Dataset(log, world.observer, world.n_actions, world.gamma), episodes


def collect_uniform(world: World, rows: int, rng: np.random.Generator) -> Dataset:
    """Single steps from every state and action that play can meet, each as often to within one."""
    if not isinstance(world, Listed):
        raise NotApplicable(
            f"{world.source.name} has no uniform dataset, because its states are not listed."
        )
    n_actions = world.n_actions
    edges = np.cumsum([0, *(len(states) * n_actions for states in world.acting_states())])
    rounds, rest = divmod(rows, int(edges[-1]))
    chosen = np.append(
        np.arange(rounds * edges[-1]) % edges[-1], rng.choice(edges[-1], rest, False)
    )
    groups = np.split(chosen := np.sort(chosen), chosen.searchsorted(edges[1:-1]))
    parts = []
    for block, acting, places, first in zip(
        world.blocks(), world.acting_states(), groups, edges[:-1], strict=True
    ):
        mdp = block.mdp
        state, action = acting[(places - first) // n_actions], (places - first) % n_actions
        pairs = (state - block.first) * n_actions + action
        outcome = Simulator(mdp).outcomes(pairs, rng.random(len(pairs))) if len(pairs) else pairs
        parts.append(
            {
                "state": state,
                "action": action,
                "reward": mdp.reward[outcome],
                "next_state": block.first + mdp.next_state[outcome],
                "terminated": mdp.terminated[outcome],
            }
        )
    steps = take(join_blocks(parts), rng.permutation(rows))
    log = Transitions(
        episode=np.arange(rows),
        step=np.zeros(rows, np.intp),
        truncated=~steps["terminated"],
        behavior_prob=np.full(rows, 1 / n_actions),
        **steps,
    )
    return Dataset(log, world.observer, n_actions, world.gamma, world.starts(rows, rng))


def _players(
    world: World, teacher: Policy | None, kind: Played, epsilon: float
) -> Iterator[tuple[Policy, float]]:
    def own(policy: Policy) -> Policy:
        return as_policy(policy, world.observer, world.n_actions)

    if kind == "random":
        yield RandomPolicy(world.observer, world.n_actions), 1.0
    elif teacher is None:
        raise InputError(f"A {kind} dataset needs a policy to play it.")
    elif kind in ("expert", "noisy"):
        yield Exploring(own(teacher), epsilon if kind == "noisy" else 0), 1.0
    elif (history := getattr(teacher, "history", None)) is None:
        raise InputError(f"A {kind} dataset needs the stages of a policy from train_teacher.")
    elif kind == "medium":
        yield own(history.nearest(0.5)), 1.0
    else:
        shares = np.diff(history.progress, prepend=0)
        for stage, explored, share in zip(history.stages, history.epsilons, shares, strict=True):
            yield Exploring(own(stage), explored), share


def _episodes(world: World, policy: Policy, rows: int, rng: np.random.Generator) -> Arrays:
    """The first episodes to start, since the first to finish would favour short ones.

    The last is cut off where the rows are complete.
    """
    games = int(np.clip(2 * rows // world.max_steps, 1, world.most_games))
    lengths = np.zeros(rows, np.intp)
    parts, played = [], 0
    for moved, row in play(world.games(games, rng), playing(policy, rng)):
        # No more episodes than rows can be wanted.
        parts.append(take(row, moved & (row["episode"] < rows)))
        lengths[parts[-1]["episode"]] += 1
        played += games
        if played >= rows and lengths[: row["episode"].min() + 1].sum() >= rows:
            break
    log = join_blocks(parts)
    log = take(log, log["episode"].argsort(kind="stable")[:rows])
    log["truncated"][-1] = True
    return log | {"truncated": log["truncated"] & ~log["terminated"]}
