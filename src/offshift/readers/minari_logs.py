"""Lay a Minari dataset out as a table of transitions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.readers.table_files import check_size
from offshift.settings.logs import LogFormat

# A label of more numbers than this is an image or a feature vector.
MAX_PARTS = 256


def is_minari(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).is_dir()
    return hasattr(type(source), "iterate_episodes")


def minari_frame(source: Any, form: LogFormat) -> tuple[pd.DataFrame, str, LogFormat]:
    """Give the rows of a dataset or its folder, a name for messages, and the columns' roles."""
    is_folder = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_folder else str(source.id)
    try:
        dataset = _open(Path(source)) if is_folder else source
        check_size(dataset.total_steps, name)
        episodes = [_columns(episode, name) for episode in dataset.iterate_episodes()]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, AssertionError, ImportError) as error:
        raise InputError(f"{name}: Minari cannot read the dataset ({error!r}).") from None
    if not episodes:
        raise InputError(f"{name}: the dataset has no episodes.")
    frame = pd.DataFrame({key: np.concatenate([e[key] for e in episodes]) for key in episodes[0]})
    roles = {
        role: [key for key in frame if key.startswith(role)]
        for role in ("state", "next_state", "action")
    }
    space = dataset.action_space
    is_discrete = type(space).__name__ == "Discrete"
    every_action = range(space.start, space.start + space.n) if is_discrete else ()
    declared = {"columns": roles, "actions": form.actions or list(map(str, every_action))}
    return frame, name, form.model_copy(update=declared)


def _open(folder: Path) -> Any:
    data = folder / "data" if (folder / "data").is_dir() else folder
    if not (data / "metadata.json").is_file():
        raise InputError(f"{folder}: a folder, but not a Minari dataset. Name the log's file.")
    try:
        from minari import MinariDataset
        from minari.dataset.minari_storage import MinariStorage
    except ImportError:
        raise InputError(f"{folder}: Minari is needed: pip install 'minari[hdf5]'") from None
    # Without them Minari would make the environment, importing whatever module the file names.
    if not {"observation_space", "action_space"} <= MinariStorage.read_raw_metadata(data).keys():
        raise InputError(f"{folder}: the dataset records no spaces. Save it with a newer Minari.")
    return MinariDataset(data)


def _columns(episode: Any, name: str) -> dict[str, NDArray[Any]]:
    steps = len(episode.rewards)
    columns = {
        "episode": np.full(steps, episode.id),
        "reward": episode.rewards,
        "terminated": episode.terminations,
        "truncated": episode.truncations,
    }
    for number, part in enumerate(_parts(episode.observations, name)):
        columns[f"state {number}"], columns[f"next_state {number}"] = part[:steps], part[1:]
    for number, part in enumerate(_parts(episode.actions, name)):
        columns[f"action {number}"] = part
    return columns


def _parts(values: Any, name: str) -> Iterator[NDArray[Any]]:
    """Flatten Tuple and Dict spaces, the latter by key, into one array for each component."""
    if isinstance(values, dict):
        values = tuple(values[key] for key in sorted(values))
    if isinstance(values, tuple):
        for inner in values:
            yield from _parts(inner, name)
        return
    components = np.asarray(values).reshape(len(values), -1).T
    if len(components) > MAX_PARTS:
        raise InputError(
            f"{name}: states and actions must be discrete, not {len(components):,} numbers each."
        )
    yield from components
