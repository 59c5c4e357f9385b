"""Correct a model's value with whole episodes' importance weights, so that it need not be right.

This is the doubly robust estimator of Jiang and Li (2016). An episode stops counting once its
weight passes a cap, and the interval allows for the steps that this leaves to the model.
"""

from dataclasses import replace

import numpy as np

from offshift.datasets.transitions import Transitions
from offshift.estimators.estimate import Z
from offshift.estimators.importance import RowValues
from offshift.estimators.propensities import recent_sum
from offshift.estimators.valuation import Statistic, Valuation, unit_moments

FEWEST_EPISODES = 30
MOST_UNCORRECTED = 0.5


def doubly_robust(rows: Transitions, seen: RowValues, gamma: float, model: Valuation) -> Valuation:
    """Value a policy from whole episodes. `model` gives the bounds on what the log never shows."""
    units, first = model.units, rows.step == 0
    episodes = float(units.episode_copies.sum())
    share = rows.mass / rows.mass[first].sum()
    discount = share * (gamma ** np.arange(rows.step.max() + 1.0))[rows.step]

    log_ratio = np.log(np.maximum(seen.ratio, 1e-300))
    log_weight = recent_sum(rows, log_ratio)
    # Short episodes can be corrected to their ends. Long ones need a lower cap, or never settle.
    heaviest_possible = (rows.step.max() + 1) * log_ratio.max()
    cap = episodes if heaviest_possible <= np.log(episodes) else max(episodes ** (2 / 3) / 2, 1.0)
    passes_cap, over = log_weight > np.log(cap) + 1e-6, np.zeros(len(rows))
    if passes_cap.any():
        # Once over the cap, an episode's weight stays as it was.
        over = recent_sum(rows, 1.0 * (recent_sum(rows, 1.0 * passes_cap) > 0))
        log_weight = recent_sum(rows, np.where(over > 1, 0, log_ratio))
    mass = discount * np.exp(log_weight)
    corrected = mass * (over == 0)
    errors = seen.errors(rows, gamma)
    correction = corrected * errors
    value = float(share[first] @ seen.value[first] + correction.sum())
    influence = units.total(correction + share * first * (seen.value - value))

    usual_length = mass.sum() / max(
        mass[rows.terminated].sum() * gamma + mass.sum() * (1 - gamma), 1e-9
    )
    beyond = mass[over > 0].sum() + gamma * mass[rows.truncated].sum() * usual_length
    left_to_model = float(beyond / max(beyond + corrected.sum(), 1e-300))
    # The model is taken to be no more wrong, step for step, than where it could be checked.
    wrong = abs(correction.sum()) + Z * unit_moments(units, units.total(correction))[0] ** 0.5
    # The heaviest episodes are rare, and a log without them looks too steady.
    heaviest = np.exp(min(heaviest_possible, np.log(cap))) / episodes
    rare = float(heaviest * np.sqrt(np.mean(errors**2)))
    doubt = None
    if episodes < FEWEST_EPISODES:
        doubt = f"it needs {FEWEST_EPISODES} episodes, and the log has {episodes:,.0f}"
    elif left_to_model > MOST_UNCORRECTED:
        doubt = f"too few episodes follow {left_to_model:.0%} of its play"
    moved = Statistic(value, influence) - model.point
    return replace(
        model.shifted(moved),
        unseen=(max(model.unseen[0], rare), max(model.unseen[1], rare)),
        allowance=wrong * left_to_model / max(1 - left_to_model, 0.01),
        doubt=doubt,
    )
