"""What every estimator returns, and the interval arithmetic that they share."""

from dataclasses import dataclass
from math import log, nan, sqrt
from statistics import NormalDist

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.mdp.model import Floats, Numbers, TabularMDP

CONFIDENCE = 0.95
Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
# An outcome expected this often is missed altogether by one log in twenty: the rule of three.
MISSABLE = -log(1 - CONFIDENCE)
# Beyond this share of unsupported play, a value says more about the fallback than the log.
MOST_UNSUPPORTED = 0.5

Range = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    """A policy's expected discounted return from the start, with a 95% interval.

    Attributes:
        value: The estimate.
        low: Lower end of the interval. At gamma = 1 it can be minus infinity.
        high: Upper end. At gamma = 1 it can be infinity.
        unsupported: Discounted probability of reaching a pair that the log never shows.
        informative: False if the log cannot answer the question; a note says why.
        notes: Whole sentences that qualify the estimate.
    """

    value: float
    low: float
    high: float
    unsupported: float = nan
    informative: bool = True
    notes: tuple[str, ...] = ()


def checked_estimate(
    value: float,
    interval: Range,
    unsupported: float,
    possible: Range,
    seen: Range,
    notes: tuple[str, ...] = (),
) -> Estimate:
    """Cut an interval down to the possible returns, and say if it tells nothing.

    `seen` spans what the log's worst and best steps are worth. An interval as wide as that is no
    use, however much wider the possible returns are.
    """
    worst, best = possible
    low, high = (float(min(max(end, worst), best)) for end in interval)
    doubt = None
    if worst == best:
        doubt = (
            f"no reward but {worst:g} is known, so the log cannot tell policies apart, and a "
            "rare reward may have been missed; declare the reward range"
        )
    elif unsupported > MOST_UNSUPPORTED:
        doubt = f"the policy leaves the logged data with probability {unsupported:.0%}"
    elif not np.isfinite(high - low):
        doubt = "nothing bounds the return at gamma = 1 once the policy leaves the logged data"
    elif high - low >= CONFIDENCE * min(best - worst, seen[1] - seen[0]):
        doubt = "the interval is about as wide as the gap between the worst and the best outcome"
    if doubt:
        notes = (f"Uninformative: {doubt}.", *notes)
    return Estimate(value, min(low, value), max(high, value), unsupported, doubt is None, notes)


def margin(variance: float, third_moment: float, largest_influence: float) -> float:
    """How far above an estimate the truth may lie, at 95% confidence on two sides.

    This expands the empirical-likelihood bound (Owen, 2001) for a weighted sum of means.
    The likelihood that may be given up is spent on reweighting the outcomes seen or, where
    that moves the estimate further, on an outcome that was never seen.

    Args:
        variance: Sum of the squared influences of the observations on the estimate.
        third_moment: Sum of their cubes. Negate it for the margin below.
        largest_influence: The most that one more observation could move the estimate that way.
    """
    deviation = sqrt(variance)
    seen = Z * deviation
    if variance > 0:
        seen += Z**2 * max(third_moment, 0.0) / (3 * variance)
    unseen = MISSABLE * largest_influence
    if 2 * unseen <= Z * deviation:
        return seen
    return max(seen, unseen + Z**2 * variance / (4 * unseen))


def moments(influence: Numbers, repeats: Numbers | float = 1.0) -> tuple[float, float]:
    """Sum the squares and the cubes of influences that each occur `repeats` times."""
    squares = repeats * influence * influence
    return float(squares.sum()), float(squares @ influence)


def reward_limits(mdp: TabularMDP, declared: Range | None = None) -> Range:
    """The declared range of one reward or, by default, that of the model's rewards and 0."""
    lowest, highest = float(mdp.reward.min()), float(mdp.reward.max())
    if declared is None:
        return min(lowest, 0.0), max(highest, 0.0)
    if not declared[0] <= lowest <= highest <= declared[1]:
        raise InputError(
            f"The reward range {declared[0]:g} to {declared[1]:g} does not hold the logged "
            f"rewards, which run from {lowest:g} to {highest:g}."
        )
    return declared


def return_limits(mdp: TabularMDP, gamma: float, rewards: Range) -> Range:
    """The worst and the best return that a range of rewards allows."""
    if gamma == 1:
        return known_return_limits(mdp, gamma, rewards)
    lowest, highest = rewards
    return min(lowest, lowest / (1 - gamma)), max(highest, highest / (1 - gamma))


def known_return_limits(mdp: TabularMDP, gamma: float, rewards: Range) -> Range:
    """The same, taking it as known that only rewards which the model repeats can repeat.

    A prize paid on ending is then earned once. Without this nothing is finite at gamma = 1.
    """
    repeatable = mdp.reward if mdp.restarts else mdp.reward[~mdp.terminated]

    def for_ever(reward: float) -> float:
        return reward / (1 - gamma) if gamma < 1 else reward and reward * np.inf

    return (
        min(rewards[0], for_ever(float(repeatable.min(initial=0.0)))),
        max(rewards[1], for_ever(float(repeatable.max(initial=0.0)))),
    )


def logged_return_limits(
    rows: Transitions, gamma: float, rewards: Range | None, horizon: int | None, steps: int
) -> Floats:
    """The worst and the best return from each of a log's first steps on, (2, steps)."""
    seen = min(rows.reward.min(), 0.0), max(rows.reward.max(), 0.0)
    once = np.array(rewards or seen)[:, None]
    if rows.terminated.all():
        return np.repeat(once, steps, axis=1)
    if gamma == 1 and not horizon:
        # Only what the log repeats is taken to repeat, or nothing would be finite.
        again = rows.reward[~rows.terminated]
        endless = [[-np.inf if again.min() < 0 else 0], [np.inf if again.max() > 0 else 0]]
        return np.repeat(once + endless, steps, axis=1)
    left = (horizon or np.inf) - np.arange(steps)
    repeated = once * (left if gamma == 1 else (1 - gamma**left) / (1 - gamma))
    return np.array([np.minimum(once[0], repeated[0]), np.maximum(once[1], repeated[1])])


def unseen_steps(seen: Range, rewards: Numbers, declared: Range | None) -> Range:
    """Widen the worth of the steps seen to that of one which a log may have missed.

    It may be more extreme by as much as a declared range exceeds the rewards. Where all steps are
    worth the same, nothing shows their spread, and one might earn nothing.
    """
    lowest, highest = seen
    if highest - lowest <= 1e-9 * max(abs(lowest), abs(highest)):
        lowest, highest = min(lowest, 0.0), max(highest, 0.0)
    if declared:
        lowest += declared[0] - float(rewards.min())
        highest += declared[1] - float(rewards.max())
    return lowest, highest
