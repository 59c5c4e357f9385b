"""The analysis of a log whose states are measurements."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment import measured_tables
from offshift.assessment.advice import Advice
from offshift.assessment.analysis import (
    READ_BACK,
    Analysis,
    Announce,
    Appraisal,
    is_read_back,
    state_check,
)
from offshift.assessment.measured_advice import (
    MeasuredAdvice,
    advisers_from_arrays,
    advisers_to_arrays,
)
from offshift.datasets.measured_log import MeasuredLog, split_counts
from offshift.datasets.phases import find_horizon
from offshift.datasets.units import Units
from offshift.errors import InputError, naming
from offshift.estimators.estimate import logged_return_limits
from offshift.estimators.measured import fit_models, policy_values
from offshift.estimators.measured_checks import find_measured_leak
from offshift.estimators.measured_values import MeasuredValues
from offshift.estimators.valuation import Check, Statistic
from offshift.files import Arrays
from offshift.learners.measured_improvement import Adviser, Opinion, fit_adviser, joint_opinion
from offshift.learners.safe_improvement import KEEP, choice_chances
from offshift.learners.short_rule import Line, fit_rule, rule_choice
from offshift.mdp.model import Indices
from offshift.readers.policy_files import UserPolicy
from offshift.readers.user_log import UserLog

RULE_ROWS = 5000
_UNCONFIRMED = "Changes that the models favour were dropped, since held-out rows do not back them."


@dataclass(frozen=True)
class _Found:
    """An improvement, worked out at every point: each fold's opinion, and their joint one."""

    advisers: list[Adviser]
    opinions: list[Opinion]
    joint: Opinion


class MeasuredAnalysis(Analysis):
    """Its improvement is each fold's `Adviser`, and whether their `changes` are adopted."""

    def __init__(self, log: UserLog, gamma: float, announce: Announce) -> None:
        log = replace(log, rows=split_counts(log.rows))
        super().__init__(log, gamma, announce)
        assert log.features
        rows, self._features = log.rows, log.features
        self.units = Units(rows, np.nansum(self._features.values, axis=1)[rows.state])
        knows_steps = log.first_step is not None and bool(rows.step.any())
        self._horizon = log.horizon or (find_horizon(rows, 0 * rows.state) if knows_steps else None)
        if gamma == 1 and not rows.terminated.any():
            raise InputError(
                "gamma = 1 needs episodes that end, but no episode in the log terminates. "
                "Say how they end with --ends or --episode-length, or use a gamma below 1."
            )
        limits = logged_return_limits(rows, gamma, log.reward_range, self._horizon, 1)[:, 0]
        self._possible = log.return_range or (float(limits[0]), float(limits[1]))
        by_step = True if self._horizon else None if knows_steps else False
        if log.step_column in log.state_columns:
            by_step = False
        with naming(log.name):
            self._shared, self._behavior = fit_models(
                self._make_log, by_step, self._possible, self.units.rng(), announce
            )
        self._points = self._shared.log
        self._found: _Found | None = None
        self._improved: Appraisal | None = None

    @cached_property
    def checks(self) -> list[Check]:
        rows = self.log.rows
        has_past = rows.episode[-1] + 1 < len(rows)
        of_state = (
            [state_check(find_measured_leak(self._shared, self._behavior))] if has_past else []
        )
        # An action that some rows lack altogether is unsupported there, and no fault of the log's.
        region = np.unique(np.packbits(self._shared.absent, axis=1), axis=0, return_inverse=True)[1]
        return of_state + self.propensity_check(
            region.ravel() if self._shared.absent.any() else 0 * rows.state.astype(np.intp)
        )

    @property
    def notes(self) -> list[str]:
        if self._horizon:
            return [f"Episodes end after {self._horizon:,} steps, and values count the steps left."]
        return [
            "Outcomes depend on the step, so it was added to the features."
        ] * self._points.by_step

    @cached_property
    def behavior(self) -> Appraisal:
        values, whole = self._behavior, self.log.whole_episodes
        if whole and not values.by_episode.doubt:
            return Appraisal({"behavior_average": values.by_episode}, {})
        main = values.combined
        if "state" in self._failed:
            main = replace(main, doubt="the state leaves something out, and episodes are cut short")
        return Appraisal({"doubly_robust": main}, {})

    def improve(self) -> Arrays:
        shared, advisers = self._shared, []
        for number, fold in enumerate(self._points.folds):
            self.announce(f"improving, fold {number + 1} of {len(shared.fitters)}")
            start, behavior = shared.of_behavior[number], shared.behaviors[number]
            advisers.append(
                fit_adviser(
                    self._points, fold, shared.fitters[number], start, behavior, shared.rng(number)
                )
            )
        improvement = advisers_to_arrays(advisers) | {"changes": np.array(True)}
        gain = self._appraise_improved(improvement).main.over(self.behavior.main)
        # Half the margin: it is likelier to help than not, by a fair way.
        backed = not gain.doubt and gain.value + gain.sampling_interval()[0] > 0
        return improvement | {"changes": np.array(backed)}

    def appraise(self, policy: UserPolicy, improvement: Arrays | None) -> Appraisal:
        points = self._points
        if (
            policy.steps > 1
            and not points.by_step
            and self.log.step_column not in self.log.state_columns
        ):
            return self._with_steps.appraise(replace(policy, unchanged=None), improvement)
        steps = points.step
        if policy.steps > 1 and not points.by_step:
            steps = points.values[
                :, [c.name for c in self._features.numbers()].index(self.log.step_column)
            ]
            steps = steps.astype(np.intp) - (self.log.first_step or 0)
        table = np.pad(policy.at(points.state, steps), ((0, 0), (0, 1)))
        if (omitted := np.isnan(table[:, 0])).any():
            example = self._features.frame().iloc[points.state[omitted.argmax()]].to_dict()
            raise InputError(f"{policy.name}: it has no row for the state {example!r:.200}.")
        if (table[:, :-1] * ~points.legal).any():
            raise InputError(
                f"{policy.name}: it takes an action that the log does not list as legal."
            )
        if policy.unchanged and improvement and improvement["changes"]:
            ours = self._worked_out(improvement).joint.choice()
            theirs = np.where(policy.unchanged(points.state, steps), KEEP, table.argmax(axis=1))
            if is_read_back(ours == theirs, ours != KEEP):
                return self._appraise_improved(improvement).noting(READ_BACK)
        values = policy_values(self._shared, table, self._possible)
        appraisal = self._appraisal(values)
        return replace(appraisal, cross_checks=self.sampling_checks(values.seen, values.combined))

    def appraise_ours(self, improvement: Arrays) -> dict[str, Appraisal]:
        if not improvement["changes"]:
            return {"improved": self.behavior.noting(_UNCONFIRMED)}
        ours = {"improved": self._appraise_improved(improvement)}
        found, points = self._worked_out(improvement), self._points
        if lines := self._rule(improvement):
            self.announce("valuing the short rule")
            plain = points.encoding.plain(points.values)
            by_fold = [
                rule_choice(self._fit_rule(opinion, fold.training), plain, points.legal)
                for opinion, fold in zip(found.opinions, points.folds, strict=True)
            ]
            ours["rule"] = self._cross_fitted(
                found, by_fold, rule_choice(lines, plain, points.legal)
            )
        return ours

    def describe(self, improvement: Arrays, subject: UserPolicy | None) -> dict[str, Any]:
        found = self._worked_out(improvement)
        choice = (
            found.joint.choice()
            if improvement["changes"]
            else np.full(len(self._points.state), KEEP)
        )
        lines = self._rule(improvement)
        return measured_tables.describe(self.log, self._shared, found.advisers, choice, lines)

    def products(self, improvement: Arrays) -> tuple[Advice, pd.DataFrame, pd.DataFrame]:
        found, points = self._worked_out(improvement), self._points
        changes = bool(improvement["changes"])
        steps = int(points.step.max()) + 1 if changes or points.by_step else 1
        advice = MeasuredAdvice(
            self.names, self._features.columns, points.encoding, found.advisers, steps, changes
        )
        lines = self._rule(improvement) or [Line((), KEEP)]
        return advice, *measured_tables.rule_tables(self.log, points, lines, found.advisers)

    def _make_log(self, by_step: bool) -> MeasuredLog:
        log = self.log
        return MeasuredLog(
            log.rows,
            self.units,
            self._features.values,
            self._features.is_category,
            len(log.actions),
            self.gamma,
            by_step=by_step,
            start=log.start,
            legal=log.legal,
        )

    @cached_property
    def _with_steps(self) -> "MeasuredAnalysis":
        """For a policy that depends on the step, although the world does not."""
        other = copy(self)
        other._shared, other._behavior = fit_models(
            self._make_log, True, self._possible, self.units.rng(), self.announce
        )
        other._points = other._shared.log
        return other

    @cached_property
    def _failed(self) -> set[str]:
        return {check.name for check in self.checks if not check.passed}

    def _worked_out(self, improvement: Arrays) -> _Found:
        if not self._found:
            advisers, points = advisers_from_arrays(improvement), self._points
            opinions = [adviser.opinion(points.inputs, points.legal) for adviser in advisers]
            self._found = _Found(advisers, opinions, joint_opinion(opinions))
        return self._found

    def _rule(self, improvement: Arrays) -> list[Line]:
        return self._joint_rule if self._worked_out(improvement) and improvement["changes"] else []

    @cached_property
    def _joint_rule(self) -> list[Line]:
        assert self._found
        lines = self._fit_rule(self._found.joint, self._points.sample(RULE_ROWS))
        return lines if any(line.action != KEEP for line in lines) else []

    def _fit_rule(self, opinion: Opinion, rows: Indices) -> list[Line]:
        points = self._points
        at = points.here[rows[:RULE_ROWS]]
        plain = points.encoding.plain(points.values[at])
        return fit_rule(plain, Opinion(*(part[at] for part in opinion)), points.legal[at])

    def _appraise_improved(self, improvement: Arrays) -> Appraisal:
        if not self._improved:
            self.announce("valuing the improvement")
            found = self._worked_out(improvement)
            by_fold = [opinion.choice() for opinion in found.opinions]
            self._improved = self._cross_fitted(found, by_fold, found.joint.choice())
        return self._improved

    def _cross_fitted(self, found: _Found, by_fold: list[Indices], final: Indices) -> Appraisal:
        """Value each fold's policy on the rows that it never saw, and allow for the final one."""
        shared, points = self._shared, self._points
        policies = [choice_chances(choice, points.n_actions + 1) for choice in by_fold]
        models = [
            shared.follow(fold, adviser.model, policy, rounds=1)
            for fold, (adviser, policy) in enumerate(zip(found.advisers, policies, strict=True))
        ]
        values = MeasuredValues(shared, policies, models, self._possible)
        advantage = np.pad(found.joint.advantage, ((0, 0), (0, 1)))
        ahead = 0.0
        for fold, choice in zip(points.folds, by_fold, strict=True):
            at = points.here[fold.held]
            ahead += values.visits[fold.held] @ (
                advantage[at, final[at]] - advantage[at, choice[at]]
            )
        # The joint models think the final policy this much better, but they chose it.
        appraisal = self._appraisal(values)
        main = appraisal.main.shifted(Statistic(ahead / 3, np.zeros(len(self.units))))
        main = replace(main, allowance=main.allowance + abs(ahead) / 3)
        return replace(appraisal, valuations={"doubly_robust": main})

    def _appraisal(self, values: MeasuredValues) -> Appraisal:
        log, failed = self.log, self._failed
        main, doubt = values.best(log.whole_episodes), None
        if "state" in failed and log.whole_episodes:
            main = values.by_episode
        if "propensities" in failed:
            doubt = "the propensities do not fit the log"
        elif "state" in failed and (log.rows.behavior_prob is None or not log.whole_episodes):
            doubt = (
                "the state leaves something out, and the log lacks propensities or whole episodes"
            )
        valuations = {"doubly_robust": replace(main, doubt=main.doubt or doubt)}
        doubt = doubt or ("it assumes that the state is sufficient" if "state" in failed else None)
        for name, other in (("fqe", values.fqe), ("dice", values.dice)):
            valuations[name] = replace(other, doubt=other.doubt or doubt)
        return Appraisal(valuations, {}, values.ratios)
