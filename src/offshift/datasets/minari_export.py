"""Write a dataset in Minari's format."""

import os
import re
import shutil
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
from gymnasium import spaces

from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.parquet import take

# Minari gives each episode an HDF5 group, which takes milliseconds and kilobytes.
MOST_EPISODES = 200_000
MOST_FLOATS = 1_000_000_000


def export_minari(
    data: Dataset, folder: str | os.PathLike[str], *, state_numbers: bool = False
) -> None:
    """Write every transition, with `behavior_prob` among each episode's infos.

    Args:
        data: Single steps, as in a uniform dataset, become episodes of one step.
        folder: A new folder, whose name is the dataset's id: `NAME-v0`.
        state_numbers: Write `Discrete` state numbers in place of observations.
    """
    folder, log = Path(folder), data.transitions
    firsts = np.flatnonzero(np.append(True, log.episode[1:] != log.episode[:-1]))
    _check(data, folder, len(firsts), state_numbers)
    try:
        from minari import __version__
        from minari.data_collector import EpisodeBuffer
        from minari.dataset.minari_storage import MinariStorage
    except ImportError:
        raise InputError("Exporting needs Minari: pip install 'minari[hdf5]'") from None

    def episode(rows: slice) -> Any:
        part = take(log.columns(), rows)
        states = np.concatenate([part["state"], part["next_state"][-1:]])
        return EpisodeBuffer(
            observations=states if state_numbers else data.observer.observations(states),
            actions=part["action"].astype(np.int64),
            rewards=part["reward"],
            terminations=part["terminated"],
            truncations=part["truncated"],
            infos={"behavior_prob": part["behavior_prob"]} if "behavior_prob" in part else {},
        )

    shown: spaces.Space[Any] = spaces.Box(-np.inf, np.inf, (data.observer.width,), np.float32)
    if state_numbers:
        shown = spaces.Discrete(data.observer.n_states or 0)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(mkdtemp(prefix=".partial.", dir=folder.parent)).absolute()
        try:
            (whole := scratch / folder.name).mkdir()
            storage = MinariStorage.new(whole / "data", shown, spaces.Discrete(data.n_actions))
            storage.update_metadata({"dataset_id": folder.name, "minari_version": __version__})
            storage.update_episodes(map(episode, map(slice, firsts, [*firsts[1:], None])))
            whole.rename(folder)
        finally:
            shutil.rmtree(scratch)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror or error}") from error


def _check(data: Dataset, folder: Path, episodes: int, state_numbers: bool) -> None:
    if not re.fullmatch(r"[-\w]+-v\d+", folder.name):
        raise InputError(f"{folder}: Minari needs a folder named as NAME-v0 is.")
    if folder.exists():
        raise InputError(f"{folder} already exists. Move it away, or choose another version.")
    if state_numbers and not data.observer.n_states:
        raise InputError("This dataset has no state numbers, only observations.")
    if episodes > MOST_EPISODES:
        raise InputError(f"The dataset has {episodes:,} episodes; the limit is {MOST_EPISODES:,}.")
    if not state_numbers and len(data) * data.observer.width > MOST_FLOATS:
        raise InputError(
            f"The observations are {len(data) * data.observer.width:,} floats; the limit is "
            f"{MOST_FLOATS:,}. Export fewer rows, or state numbers."
        )
