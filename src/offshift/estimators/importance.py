"""Baselines that average over episodes, with or without importance weights.

Per-decision and weighted sampling follow Precup et al. (2000), and the doubly robust
estimator Jiang and Li (2016).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import get_args

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.estimators.dice import Dice
from offshift.estimators.estimate import (
    Estimate,
    Range,
    Z,
    checked_estimate,
    margin,
    moments,
    return_limits,
    reward_limits,
)
from offshift.mdp.model import Floats
from offshift.settings.ope import Baseline

BASELINES: tuple[Baseline, ...] = get_args(Baseline)

# Keeps the cube of a weight finite. A weight this large has long ruined the estimate.
LARGEST_LOG_WEIGHT = 150.0


@dataclass(frozen=True)
class RowValues:
    """A policy and a model of its values, seen from each row of a log.

    Attributes:
        ratio: The policy's probability for the row's action over the behaviour's.
        value: V at the row's state.
        q: Q at its state and action.
        ahead: V at its next state, or at the ending if it ends the episode.
    """

    ratio: Floats
    value: Floats
    q: Floats
    ahead: Floats

    def errors(self, rows: Transitions, gamma: float) -> Floats:
        return np.asarray(rows.reward + gamma * self.ahead - self.q)


@dataclass(frozen=True)
class Guide:
    """What a model of the log adds to an average over its episodes.

    Attributes:
        steps: What the worst and the best step are worth.
        possible: Limits of the return.
        estimate: Gives the model's own estimate.
        restart_value: The value of an ending, where play starts again after it.
    """

    gamma: float
    unsupported: float
    steps: Range
    possible: Range
    estimate: Callable[[], Estimate]
    restart_value: float | None = None


def baseline_estimates(
    log: Transitions,
    dice: Dice,
    estimators: tuple[Baseline, ...] = BASELINES,
    *,
    reward_range: Range | None = None,
    return_range: Range | None = None,
    ratios: Floats | None = None,
) -> dict[Baseline, Estimate]:
    """Estimate a policy's value from whole episodes.

    Args:
        log: Episodes in order, each from its start.
        dice: The policy in the model of the same log. It supplies `unsupported`, the doubly
            robust estimator's Q table, and the value of what a truncation cuts off.
        estimators: Which to run. `behavior_average` ignores the policy.
        reward_range: As in `Dice.estimate`.
        return_range: As in `Dice.estimate`.
        ratios: Each row's target over behaviour probability, in place of those of `dice.policy`.
    """
    rewards = reward_limits(dice.model.mdp, reward_range)
    possible = return_range or return_limits(dice.model.mdp, dice.gamma, rewards)
    estimates: dict[Baseline, Estimate] = {}
    weighted = None
    for name in estimators:
        if name == "behavior_average":
            behavior = Dice(dice.model, dice.model.behavior, dice.gamma)
            plain = _guided(log, behavior, np.ones(len(log)), rewards, possible)
            estimates[name] = plain.estimate("per_decision_is")
            continue
        ratios = _ratios(log, dice) if ratios is None else ratios
        weighted = weighted or _guided(log, dice, ratios, rewards, possible)
        estimate = weighted.estimate(name)
        if log.behavior_prob is None:
            note = "The log gives no propensities, so they are estimated from its action counts."
            estimate = replace(estimate, notes=(*estimate.notes, note))
        estimates[name] = estimate
    return estimates


def _ratios(log: Transitions, dice: Dice) -> Floats:
    logged = log.behavior_prob
    if logged is None:
        logged = dice.model.behavior[log.state, log.action]
    elif not (valid := (logged > 0) & (logged <= 1)).all():
        row = int(valid.argmin())
        raise InputError(f"Row {row + 1}: behavior_prob {logged[row]:g} is not in (0, 1].")
    return np.asarray(dice.policy[log.state, log.action] / logged)


def _guided(
    log: Transitions, dice: Dice, ratios: Floats, rewards: Range, possible: Range
) -> "WeightedEpisodes":
    values = dice.values
    ahead = values[np.where(log.terminated, len(values) - 1, log.next_state)]
    seen = RowValues(ratios, values[log.state], dice.q_table[log.state, log.action], ahead)
    estimate = cache(partial(dice.estimate, reward_range=rewards, return_range=possible))
    restart = float(values[-1]) if dice.model.mdp.restarts else None
    steps = dice.step_limits(rewards)
    return WeightedEpisodes(
        log, seen, Guide(dice.gamma, dice.unsupported, steps, possible, estimate, restart)
    )


class WeightedEpisodes:
    """Rows with their cumulative weights. Nothing is padded, so memory follows the rows.

    Each average comes with every episode's influence on it, from which the interval is made.
    """

    def __init__(self, log: Transitions, seen: RowValues, guide: Guide) -> None:
        self._log, self._seen, self._guide = log, seen, guide
        ratios = seen.ratio
        self._first = np.flatnonzero(np.append(True, log.episode[1:] != log.episode[:-1]))
        self._lengths = np.diff(self._first, append=len(log))
        self._last = self._first + self._lengths - 1
        self._time = np.arange(len(log)) - np.repeat(self._first, self._lengths)
        self._discount = (guide.gamma ** np.arange(self._lengths.max(), dtype=float))[self._time]
        impossible = ratios == 0
        log_weight = self._running_sum(np.log(np.where(impossible, 1.0, ratios)))
        self._weight = np.exp(np.minimum(log_weight, LARGEST_LOG_WEIGHT))
        self._weight[self._running_sum(impossible.astype(float)) > 0] = 0
        self._cut = self._last[~log.terminated[self._last]]

    def estimate(self, name: Baseline) -> Estimate:
        guide, possible = self._guide, self._guide.possible
        value, influence = self._average(name)
        final = self._weight[self._last]
        total = final.sum() if name == "weighted_is" else len(final)
        heaviest = max(final.max() / total, 1 / len(final)) if total else 1.0
        variance, third = moments(influence)
        steps = worst_step, best_step = guide.steps
        low = value - margin(variance, -third, heaviest * max(value - worst_step, 0))
        high = value + margin(variance, third, heaviest * max(best_step - value, 0))
        sampled = low, high
        # The doubly robust estimator has the model's value for paths that no episode followed.
        missed = (
            0.0 if name == "doubly_robust" else max(self._missing_weight - guide.unsupported, 0)
        )
        for share, (worst, best) in ((guide.unsupported, possible), (missed, steps)):
            if share:
                low += share * (worst - max(value, 0))
                high += share * (best - min(value, 0))
        if name == "weighted_is" and guide.restart_value is None:
            # Normalising credits the missing paths with what the others earn, which they may not.
            lent, missing = self._lent_to_missing_paths, self._missing_weight
            luck = Z * abs(lent * value / len(final)) ** 0.5
            low = min(low, sampled[0] - lent - luck + missing * min(worst_step, 0))
            high = max(high, sampled[1] - lent + luck + missing * max(best_step, 0))
        notes: tuple[str, ...] = ()
        if self._cut.size:
            # The model's share of the estimate brings that share of the model's doubt.
            if share := guide.gamma * self._discount[self._cut].sum() / len(final):
                low += share * (guide.estimate().low - guide.estimate().value)
                high += share * (guide.estimate().high - guide.estimate().value)
            notes = (
                f"{self._cut.size:,} of {len(final):,} episodes were cut off; "
                "the log's model supplies the rest of their return.",
            )
        if name == "doubly_robust":
            # Its residuals are those of a model fitted to the same rows, so they look too small.
            low, high = min(low, guide.estimate().low), max(high, guide.estimate().high)
        return checked_estimate(value, (low, high), guide.unsupported, possible, steps, notes)

    def _average(self, name: Baseline) -> tuple[float, Floats]:
        log, seen, guide = self._log, self._seen, self._guide
        counted_on_ending = 0.0
        if name == "doubly_robust":
            corrections = self._weighted_sums(seen.errors(log, guide.gamma))
            value, influence = _mean(seen.value[self._first] + corrections)
            counted_on_ending = guide.restart_value or 0.0
        else:
            paid, normalise = self._paid, name == "weighted_is"
            value, influence = (
                self._normalised(paid) if normalise else _mean(self._weighted_sums(paid))
            )
        if guide.restart_value is not None:
            # Renewal: value = one episode's return + E[gamma ** length] * value.
            renewal, of_renewal = self._normalised(np.where(log.terminated, guide.gamma, 0.0))
            renewal = min(renewal, guide.gamma)
            value = (value - renewal * counted_on_ending) / (1 - renewal)
            influence = (influence + (value - counted_on_ending) * of_renewal) / (1 - renewal)
        return value, influence

    def _weighted_sums(self, per_row: Floats) -> Floats:
        return np.add.reduceat(self._discount * self._weight * per_row, self._first)

    def _normalised(self, per_row: Floats) -> tuple[float, Floats]:
        """Average each step over the weights that all episodes have at that step."""
        total = self._total_weight
        inverse = 1 / np.where(total > np.finfo(float).tiny, total, np.inf)
        share = self._weight * inverse[self._time]
        earned = self._discount * share * per_row
        per_step = np.bincount(self._time, earned)
        influence = np.add.reduceat(earned - share * per_step[self._time], self._first)
        from_step_on = np.append(np.cumsum((per_step * inverse)[::-1])[::-1], 0.0)
        influence -= self._weight[self._last] * from_step_on[self._lengths]
        return float(per_step.sum()), influence

    @cached_property
    def _paid(self) -> Floats:
        """Each row's reward and, where its episode was cut off, the model's value of the rest."""
        paid = self._log.reward.astype(np.float64)
        paid[self._cut] += self._guide.gamma * self._seen.ahead[self._cut]
        return paid

    @cached_property
    def _lent_to_missing_paths(self) -> float:
        shortfall = np.maximum(1 - self._total_weight / len(self._first), 0)
        return self._normalised(self._paid * shortfall[self._time])[0]

    @cached_property
    def _missing_weight(self) -> float:
        """Weights average 1, so a shortfall is the chance of paths that no episode followed.

        The sample's variance cannot show them, and with long episodes they are most of the error.
        """
        shortfall = 1 - self._total_weight / len(self._first)
        return float(np.max(shortfall * self._guide.gamma ** np.arange(len(shortfall))))

    @cached_property
    def _total_weight(self) -> Floats:
        # An episode that is over keeps its last weight, or long ones would count for too much.
        over = np.cumsum(np.bincount(self._lengths, self._weight[self._last]))[:-1]
        return np.asarray(np.bincount(self._time, self._weight) + over, dtype=np.float64)

    def _running_sum(self, per_row: Floats) -> Floats:
        running = np.cumsum(per_row)
        before = running[self._first] - per_row[self._first]
        return np.asarray(running - np.repeat(before, self._lengths))


def _mean(per_episode: Floats) -> tuple[float, Floats]:
    mean = float(per_episode.mean())
    return mean, (per_episode - mean) / len(per_episode)
