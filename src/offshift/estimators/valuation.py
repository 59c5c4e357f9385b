"""A policy's value with each episode's influence on it, from which any gain gets its interval."""

from dataclasses import dataclass, replace

import numpy as np

from offshift.datasets.units import Units
from offshift.estimators.estimate import Estimate, Range, checked_estimate, margin, moments
from offshift.mdp.model import Floats


@dataclass(frozen=True)
class Check:
    """One of an estimate's assumptions, tested on the log."""

    name: str
    passed: bool
    message: str


@dataclass(frozen=True)
class Statistic:
    """A number computed from a log, and how far each unit of the log moved it."""

    centre: float
    influence: Floats

    def __sub__(self, other: "Statistic") -> "Statistic":
        return Statistic(self.centre - other.centre, self.influence - other.influence)


@dataclass(frozen=True)
class Valuation:
    """What one estimator says of one policy, or of the difference between two.

    Attributes:
        units: The log's independent parts.
        point: The estimate.
        worst: The same, if whatever the log does not show earns the least that it can.
        best: If it earns the most.
        unseen: The most that one more row could move the estimate down, and up.
        unsupported: Discounted probability of reaching what the log does not show.
        possible: Limits of the return.
        seen: What the log's worst and best steps are worth.
        unknown: The part of `best - worst` that comes from keeping the behaviour in each state.
        allowance: For the estimator's own error, on each side.
        choice_variance: Added because the policy was chosen on this log.
        doubt: Why no verdict may rest on this, if none may.
        notes: Whole sentences that qualify it.
    """

    units: Units
    point: Statistic
    worst: Statistic
    best: Statistic
    unseen: Range
    unsupported: float
    possible: Range
    seen: Range
    unknown: Floats | None = None
    allowance: float = 0.0
    choice_variance: float = 0.0
    doubt: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def value(self) -> float:
        return self.point.centre

    def sampling_interval(self) -> Range:
        """The 95% interval if only the luck of the rows were in doubt."""
        return self._end(self.point, -1), self._end(self.point, +1)

    def interval(self) -> Range:
        low, high = self._end(self.worst, -1), self._end(self.best, +1)
        lowest, highest = self.sampling_interval()
        return min(low, lowest) - self.allowance, max(high, highest) + self.allowance

    def margin(self) -> float:
        """Half the interval's width, the worst case apart."""
        low, high = self.sampling_interval()
        return (high - low) / 2 + self.allowance

    def estimate(self) -> Estimate:
        estimate = checked_estimate(
            self.value, self.interval(), self.unsupported, self.possible, self.seen, self.notes
        )
        if self.possible[0] == self.possible[1]:
            # Nothing bounds a reward that has never been seen.
            return replace(estimate, low=-np.inf, high=np.inf)
        if self.doubt and estimate.informative:
            notes = (f"Uninformative: {self.doubt}.", *estimate.notes)
            return replace(estimate, informative=False, notes=notes)
        return estimate

    def over(self, other: "Valuation") -> "Valuation":
        """The gain over another policy. Luck that the two share cancels."""
        worst, best = self.worst - other.best, self.best - other.worst
        if self.unknown is not None and other.unknown is not None:
            shared = float(np.minimum(self.unknown, other.unknown).sum())
            worst = replace(worst, centre=worst.centre + shared)
            best = replace(best, centre=best.centre - shared)
        return replace(
            self,
            point=self.point - other.point,
            worst=worst,
            best=best,
            unseen=(max(self.unseen[0], other.unseen[1]), max(self.unseen[1], other.unseen[0])),
            unknown=None,
            allowance=self.allowance + other.allowance,
            choice_variance=self.choice_variance + other.choice_variance,
            doubt=self.doubt or other.doubt,
        )

    def shifted(self, change: Statistic) -> "Valuation":
        point, worst, best = (
            Statistic(each.centre + change.centre, each.influence + change.influence)
            for each in (self.point, self.worst, self.best)
        )
        return replace(self, point=point, worst=worst, best=best)

    def _end(self, statistic: Statistic, side: int) -> float:
        if not np.isfinite(statistic.centre):
            return side * np.inf
        variance, third = unit_moments(self.units, statistic.influence)
        spread = margin(variance + self.choice_variance, side * third, self.unseen[side > 0])
        return statistic.centre + side * spread


def unit_moments(units: Units, influence: Floats) -> tuple[float, float]:
    """Variance and third moment. Long episodes count whole, or in pieces if that says more."""
    of_pieces = moments(influence / units.copies, units.copies)
    episodes = units.episode_copies.sum()
    if len(units.episode_copies) == len(units) or episodes < 2:
        return of_pieces
    whole = np.bincount(units.episode, influence) / units.episode_copies
    variance, third = moments(whole, units.episode_copies)
    return max(of_pieces, (variance * episodes / (episodes - 1), third))
