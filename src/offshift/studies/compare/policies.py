"""Store and find the policies that one learner made, one for each dataset."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from offshift.datasets.dataset import Dataset
from offshift.datasets.dataset_file import load_dataset
from offshift.files import Row
from offshift.learners.policy_file import load_policy
from offshift.worlds.observers import Numbered, distinct_states
from offshift.worlds.policy import FunctionPolicy, Policy, TablePolicy


def dataset_in(folder: str, name: str) -> Dataset | None:
    """None if the world has no such dataset."""
    path = Path(folder, f"{name}.parquet")
    return load_dataset(path) if path.exists() else None


def store_policy(
    policy: Policy, folder: str, dataset: str, log: Dataset | None, settings: Mapping[str, Any]
) -> None:
    """A function cannot be stored, so its probabilities on the evaluation log stand in for it."""
    if not isinstance(policy, FunctionPolicy):
        policy.save(Path(folder, f"{dataset}.policy.npz"), settings)
    elif log is not None:
        rows = log.transitions
        states, _ = distinct_states(np.concatenate([rows.state, rows.next_state]))
        on_log = TablePolicy(Numbered(states, log.observer), log.n_actions, policy.at(states))
        on_log.save(Path(folder, f"{dataset}.probabilities.npz"), settings)


def learned_pool(
    learners: Iterable[tuple[str, list[Row]]], dataset: str
) -> Iterator[tuple[str, Policy, Row]]:
    """From each learner's folder and scores: its name, its policy for the dataset and its score."""
    for folder, scores in learners:
        for row in scores:
            if row["dataset"] == dataset and "skipped" not in row:
                (path,) = Path(folder).glob(f"{dataset}.*.npz")
                yield row["learner"], load_policy(path), row
