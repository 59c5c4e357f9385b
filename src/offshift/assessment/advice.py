"""An improved policy as it is stored in `policy.npz`, and applied to new rows."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from offshift.errors import InputError
from offshift.files import Arrays, load_arrays, reading, save_arrays, stored_names
from offshift.mdp.model import Floats, Indices
from offshift.readers.labels import typed
from offshift.readers.log_roles import USUAL_NAMES
from offshift.readers.policy_files import label_places
from offshift.readers.table_files import WantedColumns
from offshift.readers.user_log import UserLog
from offshift.readers.user_tables import TableSource, UserTable, read_columns

ABOUT = "advice"


@dataclass(frozen=True)
class Names:
    """What the log called things.

    Attributes:
        columns: The state's columns.
        actions: The actions' labels.
        step_column: The name of the step's column.
        first_step: The number of an episode's first step.
        learned_from: For a learner's policy, the log's fingerprint.
    """

    columns: list[str]
    actions: list[str]
    step_column: str
    first_step: int
    learned_from: int | None = None

    @classmethod
    def of(cls, log: UserLog) -> "Names":
        return cls(log.state_columns, log.actions.tolist(), log.step_column, log.first_step or 0)


class Advice(ABC):
    """Says, for rows like the log's, where to leave the behaviour and for which action."""

    names: Names

    @property
    @abstractmethod
    def steps(self) -> int:
        """How many steps it tells apart."""

    @abstractmethod
    def decide(self, table: UserTable, step: Indices) -> tuple[Indices, Floats]:
        """Each row's new action or -1, and the fitted behaviour, which is NaN if unknown."""

    @abstractmethod
    def contents(self) -> tuple[dict[str, Any], Arrays]:
        """What it stores beside its names: plain data, and arrays."""

    def advise(
        self, rows: TableSource, seed: int | np.random.Generator | None = None
    ) -> pd.DataFrame:
        """Each row's `action`, and whether it is `changed`. Other rows draw from the behaviour.

        The action is missing in a state that the log never showed.
        """
        choice, shares, numbers = self._decided(rows)
        edges = np.nan_to_num(shares).cumsum(axis=1)
        drawn = (edges <= np.random.default_rng(seed).random((len(edges), 1)) * edges[:, -1:]).sum(
            axis=1
        )
        actions = pd.Series(typed(pd.Index(self.names.actions, dtype="str")))
        if (drawn == len(actions)).any() and actions.dtype.kind == "i":
            actions = actions.astype("Int64")
        advice = pd.DataFrame({"action": actions.reindex(drawn).array, "changed": choice >= 0})
        return advice.set_axis(rows.index if isinstance(rows, pd.DataFrame) else numbers)

    def act(self, rows: TableSource, seed: int | np.random.Generator | None = None) -> np.ndarray:
        """Each row's action, as in `advise`."""
        return np.asarray(self.advise(rows, seed)["action"])

    def probabilities(self, rows: TableSource) -> pd.DataFrame:
        """Each row's probability for each action."""
        return pd.DataFrame(self._decided(rows)[1], columns=typed(pd.Index(self.names.actions)))

    def changed(self, rows: TableSource) -> pd.Series:
        return pd.Series(self._decided(rows)[0] >= 0)

    def save(self, path: str | os.PathLike[str], settings: Mapping[str, Any] | None = None) -> None:
        plain, arrays = self.contents()
        about = np.frombuffer(json.dumps(plain | {"names": vars(self.names)}).encode(), np.uint8)
        save_arrays(Path(path), arrays | {ABOUT: about}, settings=settings or {})

    def _decided(self, rows: TableSource) -> tuple[Indices, Floats, Indices]:
        """Each row's new action or -1, its probabilities, and its number in the file."""
        names = self.names
        spellings = {name: [name] for name in ("state", *names.columns)}
        spellings["legal_actions"] = USUAL_NAMES["legal_actions"]
        spellings["step"] = [names.step_column, "step"]
        required = ["step"] * (self.steps > 1)
        table = read_columns(rows, WantedColumns(spellings, required), "the rows' DataFrame")
        step = np.zeros(len(table), dtype=np.intp)
        if self.steps > 1:
            step = table.integers("step") - names.first_step
            table.refuse(step < 0, "step", f"comes before the first step, {names.first_step}.")
        choice, behavior = self.decide(table, np.minimum(step, self.steps - 1))
        chosen = choice[:, None] == np.arange(len(names.actions))
        return choice, np.where(choice[:, None] < 0, behavior, chosen), table.cells.rows

    def require_columns(self, table: UserTable) -> None:
        if missing := [name for name in self.names.columns if name not in table]:
            raise InputError(f"{table.name}: the policy needs a column named {missing[0]!r}.")


@dataclass(frozen=True)
class TableAdvice(Advice):
    """`choice` is (steps, states), and `behavior` (states, actions)."""

    names: Names
    states: pd.Index
    choice: Indices
    behavior: Floats

    @property
    def steps(self) -> int:
        return len(self.choice)

    def decide(self, table: UserTable, step: Indices) -> tuple[Indices, Floats]:
        columns, state = self.names.columns, np.zeros(len(table), dtype=np.intp)
        if columns and "state" in table and not all(name in table for name in columns):
            columns = ["state"]
        elif columns:
            self.require_columns(table)
        if columns:
            (codes,), labels = table.joined_labels(columns)
            state = np.append(label_places(labels, self.states), -1)[codes]
        known = (state >= 0) & (self.behavior.sum(axis=1) > 0)[state]
        behavior = np.where(known[:, None], self.behavior[state], np.nan)
        return np.where(known, self.choice[step, state], -1), behavior

    def contents(self) -> tuple[dict[str, Any], Arrays]:
        return {"states": self.states.tolist()}, {"choice": self.choice, "behavior": self.behavior}


def is_advice(path: str | os.PathLike[str]) -> bool:
    return ABOUT in stored_names(Path(path))


def load_advice(path: str | os.PathLike[str]) -> Advice:
    """Open the `policy.npz` of an assessment. Nothing in it is unpickled."""
    if not is_advice(path):
        raise InputError(f"{path}: not the policy.npz of an assessment.")
    arrays = load_arrays(Path(path))
    with reading(Path(path)):
        about = json.loads(arrays.pop(ABOUT).tobytes())
        names = Names(**about.pop("names"))
        if "states" in about:
            return TableAdvice(names, pd.Index(about["states"], dtype="str"), **arrays)
        from offshift.assessment.measured_advice import MeasuredAdvice, NetworkAdvice

        kind = NetworkAdvice if "network" in about else MeasuredAdvice
        return kind.from_contents(names, about, arrays)
