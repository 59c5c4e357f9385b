"""Lay a Minari dataset out as a table of transitions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from offshift.errors import InputError
from offshift.readers.array_cells import as_lists
from offshift.readers.table_files import check_size
from offshift.settings.logs import LogFormat, is_minari_id

# An array of more numbers than this stays in one column.
MAX_PARTS = 256


def is_minari(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        return minari_folder(source) is not None
    return hasattr(type(source), "iterate_episodes")


def minari_folder(source: str | os.PathLike[str]) -> Path | None:
    """The data of the dataset in a folder, or of the local one with an id such as `my/maze-v0`."""
    folder = Path(source)
    if is_minari_id(os.fspath(source)):
        folder = _minari(source).storage.get_dataset_path(os.fspath(source))
        if not folder.exists():
            raise InputError(
                f"{source}: there is no such file, and no such Minari dataset in {folder.parent}. "
                f"To fetch one, run: minari download {source}"
            )
    return next(
        (data for data in (folder / "data", folder) if (data / "metadata.json").is_file()), None
    )


def minari_frame(source: Any, form: LogFormat) -> tuple[pd.DataFrame, str, LogFormat]:
    """Give the rows of a dataset or its folder, a name for messages, and the columns' roles."""
    is_folder = isinstance(source, str | os.PathLike)
    name = os.fspath(source) if is_folder else str(source.id)
    try:
        dataset = _open(source) if is_folder else source
        check_size(dataset.total_steps, name)
        episodes = [_columns(episode) for episode in dataset.iterate_episodes()]
    except InputError:
        raise
    except (OSError, ValueError, KeyError, AssertionError, ImportError) as error:
        raise InputError(f"{name}: Minari cannot read the dataset ({error!r}).") from None
    if not episodes:
        raise InputError(f"{name}: the dataset has no episodes.")
    shared = [key for key in episodes[0] if all(key in episode for episode in episodes)]
    frame = pd.DataFrame(
        {key: _column(np.concatenate([e[key] for e in episodes])) for key in shared}
    )
    roles = {
        role: [key for key in frame if key.startswith(role)]
        for role in ("state", "next_state", "action")
    }
    space = dataset.action_space
    is_discrete = type(space).__name__ == "Discrete"
    every_action = range(space.start, space.start + space.n) if is_discrete else ()
    declared = {
        "columns": form.columns | roles,
        "actions": form.actions or list(map(str, every_action)),
    }
    return frame, name, form.model_copy(update=declared)


def _minari(source: object) -> Any:
    try:
        import minari
    except ImportError:
        raise InputError(f"{source}: Minari is needed: pip install 'minari[hdf5]'") from None
    return minari


def _column(values: NDArray[Any]) -> Any:
    return values if values.ndim == 1 else pd.arrays.ArrowExtensionArray(as_lists(values))


def _open(folder: str | os.PathLike[str]) -> Any:
    data, minari = minari_folder(folder), _minari(folder)
    metadata = minari.dataset.minari_storage.MinariStorage.read_raw_metadata(data)
    # Without them Minari would make the environment, importing whatever module the file names.
    if not {"observation_space", "action_space"} <= metadata.keys():
        raise InputError(f"{folder}: the dataset records no spaces. Save it with a newer Minari.")
    return minari.MinariDataset(data)


def _columns(episode: Any) -> dict[str, NDArray[Any]]:
    steps = len(episode.rewards)
    columns = {
        "episode": np.full(steps, episode.id),
        "reward": episode.rewards,
        "terminated": episode.terminations,
        "truncated": episode.truncations,
    }
    if (chances := (episode.infos or {}).get("behavior_prob")) is not None:
        # Infos may have an entry for the reset, before those of the steps.
        columns["behavior_prob"] = np.asarray(chances)[-steps:]
    for number, part in enumerate(_parts(episode.observations)):
        columns[f"state {number}"], columns[f"next_state {number}"] = part[:steps], part[1:]
    for number, part in enumerate(_parts(episode.actions)):
        columns[f"action {number}"] = part
    return columns


def _parts(values: Any) -> Iterator[NDArray[Any]]:
    """Flatten Tuple and Dict spaces, the latter by key, into one array for each component."""
    if isinstance(values, dict):
        values = tuple(values[key] for key in sorted(values))
    if isinstance(values, tuple):
        for inner in values:
            yield from _parts(inner)
        return
    components = np.asarray(values).reshape(len(values), -1).T
    yield from components if len(components) <= MAX_PARTS else [components.T]
