"""Collect the datasets of one world and seed, and score the policies behind them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from offshift.datasets.collection import behaviors, collect_play, collect_uniform
from offshift.datasets.coverage import Coverage
from offshift.datasets.dataset import Dataset
from offshift.datasets.dataset_file import save_dataset
from offshift.errors import NotApplicable
from offshift.files import Row
from offshift.seeds import Streams
from offshift.settings.datasets import Collection
from offshift.worlds.policy import Policy, RandomPolicy
from offshift.worlds.scoring import Score, mixed_score, score
from offshift.worlds.world import Listed, World

# A dataset's `kind` and `rows`, with any other keys of a `Collection`.
Entry = Mapping[str, Any]
# Each policy that played, and how many episodes.
Players = list[tuple[Policy, int]]


def collect_entry(
    world: World, teacher: Policy, entry: Entry, rng: np.random.Generator
) -> tuple[Dataset, Players]:
    if entry["kind"] == "uniform":
        random = RandomPolicy(world.observer, world.n_actions)
        return collect_uniform(world, entry["rows"], rng), [(random, 1)]
    players = behaviors(world, teacher, Collection(**entry))
    data, episodes = collect_play(world, players, entry["rows"], rng)
    return data, [(p.policy, n) for p, n in zip(players, episodes.tolist(), strict=True) if n]


def store_datasets(
    world: World, teacher: Policy, entries: Mapping[str, Entry], folder: str, streams: Streams
) -> Iterator[tuple[str, tuple[Dataset, Players] | NotApplicable]]:
    """Write NAME.parquet for each entry that the world allows."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, entry in entries.items():
        try:
            data, players = collect_entry(world, teacher, entry, streams(name))
        except NotApplicable as reason:
            yield name, reason
            continue
        save_dataset(data, Path(folder, f"{name}.parquet"), entry)
        yield name, (data, players)


def coverage_in(world: World, teacher: Policy, rows: int, streams: Streams) -> Coverage:
    replay, expert = (
        collect_entry(world, teacher, {"kind": kind, "rows": rows}, streams("reference", kind))[0]
        for kind in ("replay", "expert")
    )
    return Coverage(world, replay, expert)


def behavior_score(
    world: World, players: Players, episodes: int, rng: np.random.Generator
) -> Score:
    """What the policy behind one of the dataset's episodes, drawn at random, is worth."""
    policies, played = zip(*players, strict=True)
    shares = np.array(played) / sum(played)
    scores = [
        score(world, policy, rng, max(ceil(share * episodes), 2))
        for policy, share in zip(policies, shares, strict=True)
    ]
    return mixed_score(scores, shares)


def teacher_pool(teacher: Policy, shares: Sequence[float]) -> dict[str, Policy]:
    """The teacher, and its distinct stages that are nearest to some shares of its value."""
    assert teacher.history is not None
    stages = {teacher.history.nearest(share): f"teacher@{share:g}" for share in reversed(shares)}
    return {"teacher": teacher} | {name: stage for stage, name in reversed(stages.items())}


def reference_policies(world: World, teacher: Policy) -> dict[str, Policy]:
    best: dict[str, Policy] = {"optimal": world.solve()} if isinstance(world, Listed) else {}
    return best | {"teacher": teacher, "random": RandomPolicy(world.observer, world.n_actions)}


def score_row(env: str, dataset: str | None, learner: str, seed: int, found: Score | None) -> Row:
    labels = {"env": env, "dataset": dataset, "learner": learner, "seed": seed}
    return labels | (asdict(found) if found else {})
