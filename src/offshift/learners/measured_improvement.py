"""A policy on measured states that leaves the behaviour only where the evidence is good."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from offshift.datasets.measured_log import Fold, MeasuredLog
from offshift.files import Arrays
from offshift.learners.behavior_model import behavior_chances
from offshift.learners.boosted_trees import NO_TREES, Trees, fit_trees
from offshift.learners.fitted_q import FittedQ, QModel
from offshift.learners.kernels import Singles
from offshift.learners.network import Network
from offshift.learners.safe_improvement import KEEP
from offshift.mdp.model import Flags, Floats, Indices

ROUNDS = 4
# An advantage must be this many of its standard errors above 0.
MARGIN = 0.3
# An action is considered where the behaviour gives it this share of an even chance.
LEAST_CHANCE = 0.05


class Opinion(NamedTuple):
    """Each is (points, actions). An advantage is over the fitted behaviour."""

    advantage: Floats
    error: Floats
    behavior: Floats

    def choice(self) -> Indices:
        considered = self.behavior >= LEAST_CHANCE / self.behavior.shape[1]
        sure = np.where(
            considered & (considered.sum(axis=1) > 1)[:, None],
            self.advantage - MARGIN * self.error,
            0,
        )
        return np.where(sure.max(axis=1) > 0, sure.argmax(axis=1), KEEP)


@dataclass(frozen=True)
class Adviser:
    """What one fold's training rows taught: Q, trees on top of each action's, and the behaviour."""

    model: QModel
    trees: list[Trees]
    behavior: Network

    def opinion(self, inputs: Singles, legal: Flags) -> Opinion:
        parts = []
        for first in range(0, len(inputs), 1 << 16):
            part, allowed = inputs[first : first + (1 << 16)], legal[first : first + (1 << 16)]
            extra = np.column_stack([trees(part) for trees in self.trees])
            chances = behavior_chances(self.behavior, part, allowed)
            parts.append(_opinion(self.model, self.model.basis(part), chances, extra))
        return Opinion(*map(np.concatenate, zip(*parts, strict=True)))

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"head": self.model.head, "doubt": self.model.doubt}
        for name, network in (("q", self.model.network), ("behavior", self.behavior)):
            arrays |= {f"{name}_sizes": np.array(network.sizes), name: network.weights}
        for action, trees in enumerate(self.trees):
            if len(trees.roots):
                arrays |= {f"trees{action}_{name}": part for name, part in vars(trees).items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Adviser":
        q, behavior = (Network(arrays[f"{n}_sizes"].tolist(), arrays[n]) for n in ("q", "behavior"))
        trees = [
            Trees(
                **{
                    name: arrays.get(f"trees{a}_{name}", none)
                    for name, none in vars(NO_TREES).items()
                }
            )
            for a in range(arrays["head"].shape[1])
        ]
        return cls(QModel(q, arrays["head"], arrays["doubt"]), trees, behavior)


def joint_opinion(opinions: Sequence[Opinion]) -> Opinion:
    return Opinion(*(np.mean(parts, axis=0) for parts in zip(*opinions, strict=True)))


def fit_adviser(
    log: MeasuredLog,
    fold: Fold,
    fitter: FittedQ,
    start: QModel,
    behavior: Network,
    rng: np.random.Generator,
) -> Adviser:
    """Policy iteration from the behaviour's Q."""
    inputs = log.inputs[fitter.points]
    chances = behavior_chances(behavior, inputs, log.legal[fitter.points])

    def choose(model: QModel, basis: Singles) -> Floats:
        choice = _opinion(model, basis, chances, 0.0).choice()[:, None]
        return np.asarray(np.where(choice == KEEP, chances, choice == np.arange(log.n_actions)))

    model = fitter.follow(start, choose, ROUNDS, rng)
    basis, rows = model.basis(inputs), fold.training
    action, validates = log.rows.action[rows], np.arange(len(rows)) >= len(fold.fitting)
    errors = (
        fitter.targets(model, basis, choose(model, basis)) - model.q(basis)[fitter.here, action]
    )
    trees = []
    for each in range(log.n_actions):
        own = np.flatnonzero(action == each)
        trees.append(
            fit_trees(inputs[fitter.here[own]], errors[own], fitter.weight[own], validates[own])
        )
    return Adviser(model, trees, behavior)


def _opinion(model: QModel, basis: Singles, chances: Floats, extra: Floats | float) -> Opinion:
    q, variance = model.q(basis) + extra, model.errors(basis) ** 2
    of_average = np.einsum("pa,pa->p", chances**2, variance)[:, None]
    error = np.sqrt(np.maximum((1 - 2 * chances) * variance + of_average, 0))
    advantage = q - np.einsum("pa,pa->p", chances, q)[:, None]
    return Opinion(advantage, error + 1e-6 * np.abs(q), chances)
