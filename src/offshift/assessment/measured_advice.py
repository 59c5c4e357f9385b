"""The improved policy for measured states: its folds' models, or one learner's network."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment.advice import Advice, Names
from offshift.datasets.encoding import Encoding
from offshift.datasets.features import Feature
from offshift.files import Arrays
from offshift.learners.measured_improvement import Adviser, joint_opinion
from offshift.learners.network_policy import NetworkPolicy
from offshift.learners.safe_improvement import KEEP
from offshift.mdp.model import Flags, Floats, Indices
from offshift.readers.feature_columns import read_known_features
from offshift.readers.legal_actions import listed_actions
from offshift.readers.user_tables import UserTable


@dataclass(frozen=True)
class MeasuredAdvice(Advice):
    """If `changes` is false, the log did not back the models, and only the behaviour is drawn."""

    names: Names
    features: list[Feature]
    encoding: Encoding
    advisers: list[Adviser]
    logged_steps: int
    changes: bool

    @property
    def steps(self) -> int:
        return self.logged_steps

    def decide(self, table: UserTable, step: Indices) -> tuple[Indices, Floats]:
        values, legal = _measurements(self, table, self.features)
        inputs = self.encoding.inputs(np.column_stack([values, step]))
        opinion = joint_opinion([adviser.opinion(inputs, legal) for adviser in self.advisers])
        behavior = opinion.behavior.astype(np.float64)
        behavior /= np.where(legal.any(axis=1), behavior.sum(axis=1), np.nan)[:, None]
        return opinion.choice() if self.changes else np.full(len(table), KEEP), behavior

    def contents(self) -> tuple[dict[str, Any], Arrays]:
        features = list(map(asdict, self.features))
        plain = {"features": features, "logged_steps": self.logged_steps, "changes": self.changes}
        return plain, vars(self.encoding) | advisers_to_arrays(self.advisers)

    @classmethod
    def from_contents(cls, names: Names, plain: dict[str, Any], arrays: Arrays) -> "MeasuredAdvice":
        return cls(names, *_described(plain, arrays), advisers_from_arrays(arrays), **plain)


@dataclass(frozen=True)
class NetworkAdvice(Advice):
    """A learner's greedy policy, which leaves no row to the behaviour."""

    names: Names
    features: list[Feature]
    encoding: Encoding
    network: NetworkPolicy

    @property
    def steps(self) -> int:
        return 1

    def decide(self, table: UserTable, step: Indices) -> tuple[Indices, Floats]:
        values, legal = _measurements(self, table, self.features)
        choice = self.network.best_legal(self.encoding.inputs(values), legal)
        return np.where(legal.any(axis=1), choice, KEEP), np.full(legal.shape, np.nan)

    def contents(self) -> tuple[dict[str, Any], Arrays]:
        own = {f"network/{name}": part for name, part in self.network.to_arrays().items()}
        return {"features": list(map(asdict, self.features)), "network": True}, vars(
            self.encoding
        ) | own

    @classmethod
    def from_contents(cls, names: Names, plain: dict[str, Any], arrays: Arrays) -> "NetworkAdvice":
        own = {name.partition("/")[2]: part for name, part in arrays.items() if "/" in name}
        return cls(names, *_described(plain, arrays), NetworkPolicy.from_arrays(own))


def _measurements(
    advice: Advice, table: UserTable, features: list[Feature]
) -> tuple[Floats, Flags]:
    """Each row's numbers, and the actions that it allows."""
    advice.require_columns(table)
    actions = pd.Index(advice.names.actions, dtype="str")
    legal = np.ones((len(table), len(actions)), dtype=bool)
    if "legal_actions" in table:
        legal = listed_actions(table, "legal_actions", actions)[0][:, : len(actions)]
    return read_known_features(table, features), legal


def _described(plain: dict[str, Any], arrays: Arrays) -> tuple[list[Feature], Encoding]:
    features = [Feature(**feature) for feature in plain.pop("features")]
    return features, Encoding(**{name: part for name, part in arrays.items() if "/" not in name})


def advisers_to_arrays(advisers: list[Adviser]) -> Arrays:
    return {
        f"{fold}/{name}": part
        for fold, adviser in enumerate(advisers)
        for name, part in adviser.to_arrays().items()
    }


def advisers_from_arrays(arrays: Arrays) -> list[Adviser]:
    folds: dict[str, Arrays] = {}
    for key, part in arrays.items():
        fold, slash, name = key.partition("/")
        if slash:
            folds.setdefault(fold, {})[name] = part
    return [Adviser.from_arrays(folds[fold]) for fold in sorted(folds)]
