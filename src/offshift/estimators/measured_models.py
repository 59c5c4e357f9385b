"""The cross-fitted models that every policy valued on one measured log shares."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from offshift.datasets.measured_log import MeasuredLog
from offshift.errors import InputError
from offshift.learners.behavior_model import behavior_chances, fit_behavior
from offshift.learners.fitted_q import FittedQ, QModel
from offshift.mdp.model import Flags, Floats

FEWEST_UNITS = 30
# Fitted chances are taken to be at least this share of an even one.
LEAST_CHANCE = 0.02
LARGEST_BALANCE = 10
BEHAVIOR_ROUNDS, POLICY_ROUNDS = 2, 5
# An action is absent from a region if it has under this share of an even part of the rows there.
ABSENT = 0.005
# The region must be so large that the action's lowest propensity would have shown it this often.
EXPECTED_HITS, FEWEST_ABSENT_ROWS, UNKNOWN_PROPENSITY = 6, 60, 0.02


class MeasuredModels:
    """Policies here are (points, actions + 1), where the last keeps the behaviour.

    Attributes:
        behaviors: Each fold's network for the behaviour.
        chances: What each says at every point, (points, actions).
        propensities: Each row's, as logged or else as fitted without its fold.
    """

    def __init__(
        self, log: MeasuredLog, rng: np.random.Generator, announce: Callable[[str], object]
    ) -> None:
        if len(log.units) < FEWEST_UNITS:
            raise InputError(
                f"A log of measurements needs {FEWEST_UNITS} rows, and this has {len(log.rows)}."
            )
        self.log, self.announce, rows = log, announce, log.rows
        self._seed = int(rng.integers(2**63))
        announce("fitting the behaviour")
        self.behaviors = [fit_behavior(log, fold, rng) for fold in log.folds]
        self.chances = [behavior_chances(each, log.inputs, log.legal) for each in self.behaviors]
        self.held_chances = np.zeros((len(rows), log.n_actions), dtype=np.float32)
        for fold, chances in zip(log.folds, self.chances, strict=True):
            self.held_chances[fold.held] = chances[log.here[fold.held]]
        fitted = self.held_chances[np.arange(len(rows)), rows.action].astype(np.float64)
        self.propensities = np.maximum(fitted, LEAST_CHANCE / log.n_actions)
        if rows.behavior_prob is not None:
            self.propensities = rows.behavior_prob.astype(np.float64)
        self.balance = np.clip(fitted / self.propensities, 1 / LARGEST_BALANCE, LARGEST_BALANCE)
        self.fitters = [FittedQ(log, fold, self.balance[fold.training]) for fold in log.folds]

    def rng(self, fold: int) -> np.random.Generator:
        """The same for every policy, so that none's value depends on which others were asked."""
        return np.random.default_rng([self._seed, fold])

    @cached_property
    def keep(self) -> Floats:
        policy = np.zeros((len(self.log.inputs), self.log.n_actions + 1))
        policy[:, -1] = 1
        return policy

    @cached_property
    def of_behavior(self) -> list[QModel]:
        models = []
        for fold, fitter in enumerate(self.fitters):
            self.announce(f"fitting values, fold {fold + 1} of {len(self.fitters)}")
            models.append(
                self.follow(fold, fitter.first(self.rng(fold)), self.keep, BEHAVIOR_ROUNDS)
            )
        return models

    def follow(
        self, fold: int, model: QModel, policy: Floats, rounds: int = POLICY_ROUNDS
    ) -> QModel:
        fitter = self.fitters[fold]
        acted = self.acted(fold, policy, fitter.points)
        return fitter.follow(model, lambda *_: acted, rounds, self.rng(fold))

    def acted(self, fold: int, policy: Floats, points: np.ndarray | slice) -> Floats:
        """A policy's chances of the log's own actions. What it lacks goes to the behaviour too."""
        own = policy[points, :-1]
        return np.asarray(own + (1 - own.sum(axis=1, keepdims=True)) * self.chances[fold][points])

    @cached_property
    def absent(self) -> Flags:
        """Mark, for each row, the actions that the log next to never takes in rows like it.

        A fitted chance is never quite 0, so it only ranks the rows. The log then says how far up
        that ranking the action is missing.
        """
        rows, legal = self.log.rows, self.log.legal[self.log.here]
        absent, count = ~legal, np.ones(len(rows)) if rows.count is None else rows.count
        for action in range(self.log.n_actions):
            took = rows.action == action
            order = np.flatnonzero(legal[:, action])
            order = order[np.argsort(self.held_chances[order, action], kind="stable")]
            sizes, hits = np.cumsum(count[order]), np.cumsum((count * took)[order])
            lowest = UNKNOWN_PROPENSITY
            if rows.behavior_prob is not None and took.any():
                lowest = float(np.quantile(rows.behavior_prob[took], 0.01))
            fewest = max(EXPECTED_HITS / lowest, FEWEST_ABSENT_ROWS) * took.any()
            empty = np.flatnonzero(
                (hits <= ABSENT / self.log.n_actions * sizes) & (sizes >= fewest)
            )
            absent[order[: empty.max(initial=-1) + 1], action] = True
        return absent
