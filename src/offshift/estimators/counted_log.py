"""Everything that is inferred from a log of counted states before any policy is valued."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from offshift.datasets.phases import Phases, find_phases, phase_of
from offshift.datasets.step_model import Outcomes, StepModel
from offshift.datasets.transitions import Transitions
from offshift.datasets.units import Units
from offshift.estimators.propensities import find_balance, frequencies
from offshift.estimators.sufficiency import Leak, find_leak
from offshift.estimators.valuation import Statistic, Valuation
from offshift.mdp.model import Floats, Numbers

# Rows times folds that cross-fitting may cost, and the bounds on the folds.
FOLD_WORK, FEWEST_FOLDS, MOST_FOLDS = 3e6, 3, 10
# Each fold also helps to choose the others' policies, so their errors go together.
FOLD_OVERLAP = 3


class CountedLog:
    """A log's phases, weights and model."""

    def __init__(
        self,
        rows: Transitions,
        units: Units,
        shape: tuple[int, int],
        gamma: float,
        *,
        knows_steps: bool = True,
        horizon: int | None = None,
    ) -> None:
        self.rows, self.units, self.shape = rows, units, shape
        self.phases = find_phases(rows, shape[1], horizon) if knows_steps else Phases()
        self.balance = find_balance(rows, shape[1])
        weights = None
        if self.balance:
            # The behaviour's own choice needs no weight, but the way that it got here does.
            weights = np.array([self.balance.weights, self.balance.weights / self.balance.own])
        self.model = StepModel(Outcomes(rows, shape, self.phases, weights), gamma)

    @cached_property
    def leak(self) -> Leak | None:
        own = self.balance.own if self.balance else None
        return find_leak(self.rows, self.units, self.shape[1], self.phases, own)

    @cached_property
    def propensities(self) -> Numbers:
        """Those logged, or else each action's frequency in its state and phase."""
        rows, cuts = self.rows, self.phases.action
        if rows.behavior_prob is not None:
            return rows.behavior_prob
        state = rows.state.astype(np.intp)
        if cuts:
            state = state * (len(cuts) + 1) + phase_of(cuts, rows.step)
        return frequencies(rows, self.shape[1], state)

    @cached_property
    def folds(self) -> list[Floats]:
        cost = max(len(self.rows), self.model.outcomes.size * self.model.layers())
        return self.units.folds(int(np.clip(FOLD_WORK / cost, FEWEST_FOLDS, MOST_FOLDS)))

    @cached_property
    def choosing(self) -> Outcomes:
        """The log for choosing actions. How the behaviour varies by step is no reason to."""
        outcomes = self.model.outcomes
        if not self.phases.action:
            return outcomes
        return Outcomes(self.rows, self.shape, replace(self.phases, action=()), outcomes.balance)

    def sums_without(self, fold: Floats) -> Floats:
        share = fold[self.units.of_row]
        held = np.flatnonzero(share)
        sums = self.choosing.totals - self.choosing.sums(held, share[held].astype(np.float64))
        return np.asarray(sums * (sums[0] > 0.5))


def cross_fitted(
    whole: Valuation, folds: Sequence[Floats], points: Sequence[Statistic | None]
) -> Valuation:
    """Take the luck out of the value of a policy that was chosen on all the rows.

    The same choice is made without each fold in turn, and valued on all the rows. A fold's
    influence on that value is what the fold, taken alone, disagrees by.

    Args:
        whole: The chosen policy, valued on all the rows.
        folds: The share of each unit that each fold holds.
        points: The value of the policy chosen without each fold, or None if it is the same.
    """
    change, centres = np.zeros(len(whole.units)), []
    variance = 0.0
    for share, point in zip(folds, points, strict=True):
        difference = (point or whole.point) - whole.point
        change += share * difference.influence
        variance += float((share / whole.units.copies) @ difference.influence**2)
        centres.append(difference.centre)
    # Policies chosen from fewer rows are a little worse, which the interval allows for.
    behind = float(np.mean(centres))
    shift = float(change.sum())
    moved = Statistic(
        shift + behind, change - shift * whole.units.copies / whole.units.copies.sum()
    )
    return replace(
        whole.shifted(moved),
        allowance=whole.allowance + abs(behind) / 4,
        choice_variance=FOLD_OVERLAP * variance,
    )
