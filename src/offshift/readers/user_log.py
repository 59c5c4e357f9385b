"""A user's log once it is understood, and its stored form."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.datasets.empirical import EmpiricalModel, count_log
from offshift.datasets.transitions import Transitions
from offshift.files import load_arrays, save_arrays
from offshift.mdp.model import Floats


@dataclass(frozen=True)
class UserLog:
    """Numbered transitions, the labels behind the numbers, and what was assumed to get them.

    Attributes:
        name: What messages call the log.
        rows: The transitions that can be used.
        states: Each state's label.
        actions: Each action's label.
        start: The declared start distribution, if any.
        reward_range: The declared limits of a reward, if any.
        whole_episodes: Every episode runs from its start with no row missing.
        assumptions: Sentences that say how the file was read.
        warnings: Those among them that can change the answer entirely.
    """

    name: str
    rows: Transitions
    states: pd.Index
    actions: pd.Index
    start: Floats | None
    reward_range: tuple[float, float] | None
    whole_episodes: bool
    assumptions: list[str]
    warnings: list[str]

    @cached_property
    def model(self) -> EmpiricalModel:
        return count_log(self.rows, (len(self.states), len(self.actions)), start=self.start)


def save_log(path: str | Path, log: UserLog, *, settings: Mapping[str, Any]) -> None:
    about = {
        "name": log.name,
        "states": log.states.tolist(),
        "actions": log.actions.tolist(),
        "start": None if log.start is None else log.start.tolist(),
        "reward_range": log.reward_range,
        "whole_episodes": log.whole_episodes,
        "assumptions": log.assumptions,
        "warnings": log.warnings,
    }
    text = np.frombuffer(json.dumps(about).encode(), dtype=np.uint8)
    save_arrays(path, {**log.rows.columns(), "about": text}, settings=settings)


def load_log(path: str | Path) -> UserLog:
    columns = load_arrays(path)
    about = json.loads(columns.pop("about").tobytes())
    about |= {
        "states": pd.Index(about["states"], dtype="str"),
        "actions": pd.Index(about["actions"], dtype="str"),
        "start": about["start"] and np.array(about["start"]),
        "reward_range": about["reward_range"] and tuple(about["reward_range"]),
    }
    return UserLog(rows=Transitions(**columns), **about)
