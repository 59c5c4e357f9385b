"""What the two kinds of analysis, of counted and of measured states, have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment.advice import Advice, Names
from offshift.datasets.units import Units
from offshift.estimators.estimate import Estimate
from offshift.estimators.importance import Guide, RowValues, WeightedEpisodes
from offshift.estimators.propensities import miscounted_action
from offshift.estimators.sufficiency import Leak
from offshift.estimators.valuation import Check, Valuation
from offshift.files import Arrays
from offshift.mdp.model import Indices
from offshift.readers.policy_files import UserPolicy
from offshift.readers.user_log import UserLog
from offshift.settings.ope import Baseline

# Told the name of each stage as it begins.
Announce = Callable[[str], object]
# A policy that agrees with the improved one in this share of places came from this log.
READ_BACK_SHARE = 0.9
READ_BACK = "It came from this log, so it is valued on rows that did not choose it."

_SAMPLING: tuple[Baseline, ...] = ("per_decision_is", "weighted_is")


@dataclass(frozen=True)
class Appraisal:
    """What several estimators say of one policy.

    Attributes:
        valuations: By estimator. The first is the main one, on which the verdict rests.
        cross_checks: Further estimates.
        ratios: The spread and the effective size of the main estimator's weights, if learned.
        is_improved: The user's own policy turned out to be the improved one.
    """

    valuations: dict[str, Valuation]
    cross_checks: dict[str, Estimate]
    ratios: dict[str, Any] | None = None
    is_improved: bool = False

    @property
    def main(self) -> Valuation:
        return next(iter(self.valuations.values()))

    def noting(self, note: str) -> "Appraisal":
        noted = {name: replace(v, notes=(*v.notes, note)) for name, v in self.valuations.items()}
        return replace(self, valuations=noted)


class Analysis(ABC):
    """One log, ready to value policies and to improve on its behaviour.

    An improvement is a few arrays, which a workflow stores between two of its jobs.
    """

    def __init__(self, log: UserLog, gamma: float, announce: Announce) -> None:
        self.log, self.gamma, self.announce = log, gamma, announce
        self.units = Units(log.rows)

    @property
    @abstractmethod
    def checks(self) -> list[Check]: ...

    @property
    @abstractmethod
    def notes(self) -> list[str]:
        """First lines that say what was found and modelled."""

    @cached_property
    @abstractmethod
    def behavior(self) -> Appraisal: ...

    @abstractmethod
    def improve(self) -> Arrays: ...

    @abstractmethod
    def appraise(self, policy: UserPolicy, improvement: Arrays | None) -> Appraisal:
        """Given the `improvement`, a policy that turns out to be that one is valued as such."""

    @abstractmethod
    def appraise_ours(self, improvement: Arrays) -> dict[str, Appraisal]:
        """The improved policy and, where there is one, its readable rule."""

    @abstractmethod
    def describe(self, improvement: Arrays, subject: UserPolicy | None) -> dict[str, Any]:
        """The summary's entries on coverage, changes, and what more data `subject` needs."""

    @abstractmethod
    def products(self, improvement: Arrays) -> tuple[Advice, pd.DataFrame, pd.DataFrame]:
        """The content of `policy.npz`, `policy.csv` and `q_table.csv`."""

    @property
    def names(self) -> Names:
        return Names.of(self.log)

    def sampling_checks(self, seen: RowValues, model: Valuation) -> dict[str, Estimate]:
        rows = self.log.rows
        if not self.log.whole_episodes or rows.count is not None or rows.weight is not None:
            return {}
        guide = Guide(self.gamma, model.unsupported, model.seen, model.possible, model.estimate)
        episodes = WeightedEpisodes(rows, seen, guide)
        return {name: episodes.estimate(name) for name in _SAMPLING}

    def propensity_check(self, state: Indices) -> list[Check]:
        if self.log.rows.behavior_prob is None:
            return []
        if not (found := miscounted_action(self.log.rows, state)):
            return [Check("propensities", True, "The propensities agree with the actions logged.")]
        action, share = found
        message = (
            f"The propensities do not fit the log: weighted by them, the rows of action "
            f"{self.log.actions[action][:60]!r} stand for {share:.0%} of all rows, not 100%. "
            "Either they are wrong, or a part of the log could never have taken that action."
        )
        return [Check("propensities", False, message)]


def state_check(leak: Leak | None) -> Check:
    if not leak:
        return Check("state", True, "Given the state and action, earlier rows predict nothing.")
    addition = {
        "the previous action": "the previous action, or whatever it changes",
        "earlier propensities": "whatever the propensities depend on, such as the period",
        "the previous state": "the previous state, or finer detail",
    }.get(leak.cause, "whatever differs between episodes, or finer detail")
    return Check(
        "state",
        False,
        f"The state leaves something out: {leak.effect} also depends on {leak.cause} "
        f"(p = {max(leak.p_value, 1e-99):.1g}). Add to the state {addition}.",
    )


def analyse(log: UserLog, gamma: float | None, announce: Announce) -> Analysis:
    """`gamma` may be missing if every episode has one step."""
    gamma = 1.0 if gamma is None else gamma
    if log.measured:
        from offshift.assessment.measured import MeasuredAnalysis

        return MeasuredAnalysis(log, gamma, announce)
    from offshift.assessment.counted import CountedAnalysis

    return CountedAnalysis(log, gamma, announce)


def is_read_back(agrees: np.ndarray, changes: np.ndarray) -> bool:
    """Judge from the places that offer a choice whether a policy is the improved one, or nearly."""
    return bool(changes.any() and agrees.mean() >= READ_BACK_SHARE and agrees[changes].mean() > 0.5)
