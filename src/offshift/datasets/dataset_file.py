"""A dataset as one Parquet file: plain columns, and in its metadata what else it needs."""

import base64
import io
import json
import os
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from offshift.datasets.dataset import Dataset
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.files import STAMP_KEY, Arrays, reading
from offshift.parquet import read_parquet, write_parquet
from offshift.worlds.observers import observer_from
from offshift.worlds.state_columns import states_in


def save_dataset(
    data: Dataset, path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None
) -> None:
    observer = io.BytesIO()
    np.savez_compressed(observer, allow_pickle=False, **data.observer.to_arrays())
    world = {
        "n_actions": data.n_actions,
        "gamma": data.gamma,
        "observer": base64.b64encode(observer.getvalue()).decode(),
    }
    write_parquet(os.fspath(path), [data.columns()], settings={**(settings or {}), "world": world})


def load_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Open a file of `save_dataset`, such as one that the `compare` study made."""
    path = os.fspath(path)
    with reading(path):
        stamp = json.loads((pq.read_schema(path).metadata or {}).get(STAMP_KEY.encode(), "{}"))
        if "world" not in stamp.get("settings", {}):
            raise InputError(
                f"{path} does not say what its states look like. A dataset of the compare "
                "study does: see compare/ENV/seedN/datasets/ among the results."
            )
        world, stored = stamp["settings"]["world"], read_parquet(path)
        with np.lib.npyio.NpzFile(io.BytesIO(base64.b64decode(world["observer"]))) as arrays:
            observer = observer_from(dict(arrays))
        rows = len(stored["action"])
        columns: Arrays = {"episode": np.arange(rows), "step": np.zeros(rows, np.intp)}
        columns["truncated"] = ~stored["terminated"]
        columns |= {f.name: stored[f.name].copy() for f in fields(Transitions) if f.name in stored}
        columns |= {role: states_in(stored, observer, role) for role in ("state", "next_state")}
        starts = states_in(stored, observer, "start_state") if "start_state" in stored else None
        return Dataset(Transitions(**columns), observer, world["n_actions"], world["gamma"], starts)
