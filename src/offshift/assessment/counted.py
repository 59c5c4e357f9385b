"""The analysis of a log whose states are labels."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from offshift.assessment import counted_tables
from offshift.assessment.advice import Advice, TableAdvice
from offshift.assessment.analysis import (
    READ_BACK,
    Analysis,
    Announce,
    Appraisal,
    is_read_back,
    state_check,
)
from offshift.assessment.counted_notes import phase_notes, refuse_random_outcomes
from offshift.assessment.counted_targets import ROUNDED, tabulated
from offshift.assessment.coverage import allowed_actions, log_coverage
from offshift.assessment.more_data import most_wanted_pairs
from offshift.estimators.counted_log import CountedLog, cross_fitted
from offshift.estimators.doubly_robust import doubly_robust
from offshift.estimators.step_dice import Setting, StepDice, with_layers
from offshift.estimators.sufficiency import actions_follow_the_past
from offshift.estimators.valuation import Check, Statistic, Valuation
from offshift.files import Arrays
from offshift.learners.safe_improvement import KEEP, choice_chances, choose_actions, error_signs
from offshift.mdp.model import Floats, Indices
from offshift.readers.policy_files import UserPolicy
from offshift.readers.user_log import UserLog

_UNCONFIRMED = "Changes that the model favours were dropped, since a check of it failed."


class CountedAnalysis(Analysis):
    """Its improvement is `choices`: for all the rows, then without each fold."""

    def __init__(self, log: UserLog, gamma: float, announce: Announce) -> None:
        super().__init__(log, gamma, announce)
        announce("counting")
        knows_steps = log.first_step is not None
        self._counted = CountedLog(
            log.rows, self.units, log.shape, gamma, knows_steps=knows_steps, horizon=log.horizon
        )
        if log.deterministic:
            refuse_random_outcomes(log, self._counted.model.outcomes)
        self._setting = Setting(
            self._counted.model,
            self.units,
            log.start,
            log.reward_range,
            log.return_range,
            log.deterministic,
        )
        self._latest: StepDice | None = None

    @cached_property
    def checks(self) -> list[Check]:
        rows = self.log.rows
        has_past = rows.episode[-1] + 1 < len(rows) and not self.log.deterministic
        of_state = [state_check(self._counted.leak)] if has_past else []
        return of_state + self.propensity_check(rows.state.astype(np.intp))

    @property
    def notes(self) -> list[str]:
        notes = phase_notes(self._counted.phases, self.log)
        if self._counted.balance:
            notes.append(
                "Propensities vary within a state and action, so rows are weighted by them."
            )
        return notes

    @cached_property
    def behavior(self) -> Appraisal:
        return self._appraisal(self._setting.behavior, "behavior_average")

    def improve(self) -> Arrays:
        counted, log = self._counted, self.log
        self.announce("improving")
        signs = None
        if not log.deterministic:
            signs = error_signs(log.shape[0], self.units.rng())[
                self.units.state_ranks(log.shape[0])
            ]
        choices = [self._simplest(choose_actions(counted.choosing, self.gamma, signs))]
        if signs is not None and (choices[0] != KEEP).any():
            for number, fold in enumerate(counted.folds, start=1):
                self.announce(f"improving, fold {number} of {len(counted.folds)}")
                sums = counted.sums_without(fold)
                choices.append(choose_actions(counted.choosing, self.gamma, signs, sums))
        layers = max(map(len, choices))
        improvement = {
            "choices": np.array([with_layers(choice, layers) for choice in choices], np.int32),
            "dropped": np.array(False),
        }
        if (self._distrusts_model or self._doubt) and len(choices) > 1:
            gain = self.appraise_ours(improvement)["improved"].main.over(self.behavior.main)
            low, high = gain.interval()
            # Where the propensities explain the leak, the weights have already mended the model.
            mended = counted.balance and counted.balance.matters
            if self._doubt or (high < 0 if mended else gain.doubt or low <= 0):
                return {"choices": np.full((1, 1, log.shape[0]), KEEP), "dropped": np.array(True)}
        return improvement

    def appraise(self, policy: UserPolicy, improvement: Arrays | None) -> Appraisal:
        table = tabulated(policy, self.log, self._setting)
        dice = self._dice(table)
        if improvement is None:
            return self._appraisal(dice, "doubly_robust")
        ours = self._policies(improvement)
        layers = max(len(table), len(ours[0]))
        table, chosen = with_layers(table, layers), with_layers(ours[0], layers)
        agrees = np.abs(table - chosen).max(axis=2) < ROUNDED
        offers = np.count_nonzero(self.log.counts, axis=1) > 1
        if policy.unchanged and is_read_back(agrees[:, offers], chosen[:, offers, -1] == 0):
            folds = [np.where(agrees[:, :, None], with_layers(p, layers), table) for p in ours[1:]]
            return self._appraisal(dice, "doubly_robust", folds).noting(READ_BACK)
        same = np.array_equal(table, chosen)
        return replace(self._appraisal(dice, "doubly_robust"), is_improved=same)

    def appraise_ours(self, improvement: Arrays) -> dict[str, Appraisal]:
        chosen, *folds = self._policies(improvement)
        if chosen[:, :, -1].all():
            main = dict(list(self.behavior.valuations.items())[: 1 + self._distrusts_model])
            same = Appraisal(main, {})
            return {"improved": same.noting(_UNCONFIRMED) if improvement["dropped"] else same}
        return {"improved": self._appraisal(self._dice(chosen), "doubly_robust", folds)}

    def describe(self, improvement: Arrays, subject: UserPolicy | None) -> dict[str, Any]:
        choice = self._choice(improvement)
        policy = (
            tabulated(subject, self.log, self._setting)
            if subject
            else self._policies(improvement)[0]
        )
        allowed, notes = allowed_actions(self.log)
        wanted = most_wanted_pairs(self.log, self._dice(policy), allowed)
        return {
            "coverage": log_coverage(self.log, allowed),
            "changed_states": int((choice != KEEP).any(axis=0).sum()),
            "changes": counted_tables.main_changes(self.log, choice).to_dict("records"),
            "more_data": wanted.to_dict("records"),
            "assumptions": notes,
        }

    def products(self, improvement: Arrays) -> tuple[Advice, pd.DataFrame, pd.DataFrame]:
        choice, log = self._choice(improvement), self.log
        dice = self._dice(choice_chances(choice, log.shape[1] + 1))
        return (
            TableAdvice(self.names, log.states, choice, log.frequencies),
            counted_tables.policy_table(log, choice, log.frequencies),
            counted_tables.q_table(log, dice),
        )

    @cached_property
    def _distrusts_model(self) -> bool:
        return any(check.name == "state" and not check.passed for check in self.checks)

    @cached_property
    def _doubt(self) -> str | None:
        """Why no estimate but the behaviour's own can be trusted, if none can."""
        counted, failed = self._counted, {check.name for check in self.checks if not check.passed}
        if "propensities" in failed and (
            "state" in failed or (counted.balance and counted.balance.matters)
        ):
            return "outcomes depend on more than the state, and the propensities do not fit the log"
        if "state" in failed and not self.log.whole_episodes:
            return "the state leaves something out, and the log's episodes are not whole"
        unknown = "state" in failed and self.log.rows.behavior_prob is None
        if unknown and actions_follow_the_past(self.log.rows, counted.phases):
            return "the behaviour acted on more than the state, and the log has no propensities"
        return None

    def _appraisal(self, dice: StepDice, name: str, folds: list[Floats] | None = None) -> Appraisal:
        """The model's value and, from whole episodes, `name`'s, which needs no sufficient state."""
        model = dice.valuation()
        valuations, others = {"dice": model}, {}
        if self.log.whole_episodes and (self._distrusts_model or folds is None):
            seen = dice.row_values(self._counted.propensities)
            valuations[name] = doubly_robust(self.log.rows, seen, self.gamma, model)
            if name == "doubly_robust" and folds is None:
                others = self.sampling_checks(seen, model)
        if folds:
            valuations = self._without_luck(valuations, dice, folds)
        if self._distrusts_model:
            valuations = _model_last(valuations)
        if self._doubt and name != "behavior_average":
            valuations = {key: replace(each, doubt=self._doubt) for key, each in valuations.items()}
        return Appraisal(valuations, others)

    def _without_luck(
        self, valuations: dict[str, Valuation], dice: StepDice, folds: list[Floats]
    ) -> dict[str, Valuation]:
        points: list[dict[str, Statistic]] = []
        for number, policy in enumerate(folds, start=1):
            self.announce(f"valuing, fold {number} of {len(folds)}")
            points.append({})
            if not np.array_equal(with_layers(policy, dice.layers), dice.policy):
                fold = StepDice(self._setting, policy)
                points[-1]["dice"] = fold.point
                if "doubly_robust" in valuations:
                    seen = fold.row_values(self._counted.propensities)
                    weighted = doubly_robust(self.log.rows, seen, self.gamma, valuations["dice"])
                    points[-1]["doubly_robust"] = weighted.point
        return {
            name: cross_fitted(whole, self._counted.folds, [fold.get(name) for fold in points])
            for name, whole in valuations.items()
        }

    def _dice(self, policy: Floats) -> StepDice:
        """Solve a policy, unless it was the last to be solved."""
        latest = self._latest
        if latest and np.array_equal(
            with_layers(policy, max(latest.layers, len(policy))), latest.policy
        ):
            return latest
        self._latest = StepDice(self._setting, policy)
        return self._latest

    def _simplest(self, choice: Indices) -> Indices:
        """Drop the step from a choice that is the same at every step that can be reached."""
        if len(choice) == 1:
            return choice
        reached = self._setting.reached(np.ones((len(choice), *self._counted.model.shape)))[
            : len(choice)
        ]
        first = choice[reached.argmax(axis=0), np.arange(choice.shape[1])]
        choice = np.where(reached, choice, first)
        return choice[:1] if (choice == first).all() else choice

    def _choice(self, improvement: Arrays) -> Indices:
        choice: Indices = improvement["choices"][0]
        return choice[:1] if (choice == choice[0]).all() else choice

    def _policies(self, improvement: Arrays) -> list[Floats]:
        choices = [self._choice(improvement), *improvement["choices"][1:]]
        return [choice_chances(choice, self.log.shape[1] + 1) for choice in choices]


def _model_last(valuations: dict[str, Valuation]) -> dict[str, Valuation]:
    """Put first what needs no sufficient state, and widen the model's interval to hold it."""
    model = replace(valuations.pop("dice"), doubt="it assumes that the state is sufficient")
    for other in valuations.values():
        ours, theirs = model.interval(), other.interval()
        gap = np.nan_to_num([ours[0] - theirs[0], theirs[1] - ours[1], 0]).max()
        model = replace(model, allowance=model.allowance + float(gap))
    return valuations | {"dice": model}
