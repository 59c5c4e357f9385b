"""A user's log once it is understood, and its stored form."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.datasets.features import Feature, Features
from offshift.datasets.step_model import ratio
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.files import load_arrays, save_arrays
from offshift.mdp.model import Flags, Floats, Numbers
from offshift.readers.labels import split_parts, typed


@dataclass(frozen=True)
class UserLog:
    """Numbered transitions, the labels behind the numbers, and what was assumed to get them.

    Attributes:
        name: What messages call the log.
        rows: The transitions that can be used.
        states: Each state's label or, where they are `measured`, just its number.
        actions: Each action's label.
        start: The declared start distribution, if any.
        reward_range: The declared limits of a reward, if any.
        whole_episodes: Every episode runs from its start with no row missing.
        assumptions: Sentences that say how the file was read.
        warnings: Those among them that can change the answer entirely.
        return_range: The declared limits of the return from any step on, if any.
        horizon: The declared number of steps after which every episode ends, if any.
        first_step: The number that the log gives to a first step, or None if steps are unknown.
        deterministic: The world was declared so.
        every_action_is_legal: The user listed the actions, and gave no legal ones by state.
        legal: The actions that each state allows, (states, actions), if the log says.
        state_columns: The names of the columns that make a state.
        step_column: The name of the step's column.
        features: Each state's measurements, or the arrays behind its label.
        measured: States are told by their features, and not counted.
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
    return_range: tuple[float, float] | None = None
    horizon: int | None = None
    first_step: int | None = None
    deterministic: bool = False
    every_action_is_legal: bool = False
    legal: Flags | None = None
    state_columns: list[str] = field(default_factory=list)
    step_column: str = "step"
    features: Features | None = None
    measured: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.states), len(self.actions)

    @cached_property
    def counts(self) -> Floats:
        """Rows for each pair, (states, actions)."""
        pair = self.rows.state.astype(np.intp) * len(self.actions) + self.rows.action
        counts = np.bincount(pair, self.rows.count, np.prod(self.shape))
        return counts.astype(np.int64).reshape(self.shape)  # type: ignore[return-value]

    @cached_property
    def frequencies(self) -> Floats:
        """Each action's share of its state's rows, as weighted; all 0 in a state with none."""
        mass: Numbers = self.counts
        if self.rows.weight is not None:
            pair = self.rows.state.astype(np.intp) * len(self.actions) + self.rows.action
            mass = np.bincount(pair, self.rows.mass, mass.size).reshape(mass.shape)
        return ratio(mass, mass.sum(axis=1, keepdims=True))

    @cached_property
    def fingerprint(self) -> int:
        """The same for a log with its episodes reordered or its labels renamed."""
        return int(Units(self.rows).rng().integers(2**53))

    def state_frame(self) -> pd.DataFrame:
        """Each state as the user's own columns, for a policy that is a function."""
        if self.features:
            return self.features.frame()
        names = self.state_columns or ["state"]
        parts = (
            [self.states] if len(names) == 1 else zip(*map(split_parts, self.states), strict=True)
        )
        named = {
            name: typed(pd.Index(part, dtype="str"))
            for name, part in zip(names, parts, strict=True)
        }
        return pd.DataFrame(named)


_ARRAYS = ("rows", "legal", "features")


def save_log(path: str | Path, log: UserLog, *, settings: Mapping[str, Any]) -> None:
    about = {each.name: getattr(log, each.name) for each in fields(log) if each.name not in _ARRAYS}
    arrays = log.rows.columns() | ({} if log.legal is None else {"legal": log.legal})
    if log.features:
        about["features"] = [asdict(column) for column in log.features.columns]
        arrays["features"] = log.features.values
    if log.measured:
        about["states"] = []
    text = json.dumps(about, default=lambda value: value.tolist()).encode()
    save_arrays(path, arrays | {"about": np.frombuffer(text, np.uint8)}, settings=settings)


def load_log(path: str | Path) -> UserLog:
    columns = load_arrays(path)
    about = json.loads(columns.pop("about").tobytes())
    about |= {
        "states": pd.Index(about["states"], dtype="str"),
        "actions": pd.Index(about["actions"], dtype="str"),
        "start": about["start"] and np.array(about["start"]),
        "legal": columns.pop("legal", None),
    }
    about |= {key: tuple(about[key]) for key in ("reward_range", "return_range") if about.get(key)}
    if "features" in about:
        described = [Feature(**column) for column in about["features"]]
        about["features"] = Features(described, columns.pop("features"))
    if about.get("measured"):
        about["states"] = pd.RangeIndex(len(about["features"].values))
    return UserLog(rows=Transitions(**columns), **about)
