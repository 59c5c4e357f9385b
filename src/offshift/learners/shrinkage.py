"""Empirical Bayes for advantages: learn from all the states how much their actions differ.

Within a state, an action's true worth is the state's level, plus a slope times the log of how
often the behaviour takes it, plus a normal deviation. The size of those deviations differs by
state, and its distribution is fitted as in adaptive shrinkage (Stephens, 2017).
"""

import numpy as np

from offshift.mdp.model import Floats, Indices

# Sizes of the deviations, in standard deviations of one row, and their weights before any data.
SIZES = np.array([0.0, 0.03, 0.08, 0.2, 0.5, 1.5])
PRIOR_STATES = np.array([1.0, 0.5, 0.5, 0.5, 0.3, 0.2])
EM_ROUNDS = 30
MOST_FITTED_STATES = 5000
# The behaviour is credited with skill only for the part of its slope beyond this many errors.
SKILL_MARGIN = 1.5


def shrunk_advantages(
    state: Indices, worth: Floats, variance: Floats, share: Floats
) -> tuple[Floats, Floats]:
    """Give the posterior mean and variance of each action's advantage over the behaviour.

    Args:
        state: Each action's state, numbered from 0 with no gap.
        worth: Its estimated value, in standard deviations of one row of that state.
        variance: The sampling variance of `worth`.
        share: How often the behaviour takes it.
    """

    def total(per_action: Floats) -> Floats:
        return np.bincount(state, per_action).astype(np.float64, copy=False)

    def centred(per_action: Floats, weight: Floats) -> Floats:
        return per_action - (total(weight * per_action) / total(weight))[state]

    def size_chances(residual: Floats) -> Floats:
        fits = []
        for size in SIZES:
            precision = 1 / (size**2 + variance)
            misfit = precision * centred(residual, precision) ** 2 - np.log(precision)
            fits.append(-(total(misfit) + np.log(total(precision))) / 2)
        return _mixture(np.exp(fits - np.max(fits, axis=0)))

    chances = size_chances(worth)
    precision = 1 / ((SIZES**2 @ chances)[state] + variance)
    liking = centred(np.log(share), precision)
    information = float(precision @ liking**2)
    expected = np.zeros(len(worth))
    if information and (evidence := (precision * liking) @ worth / information**0.5) > SKILL_MARGIN:
        expected = liking * (evidence - SKILL_MARGIN**2 / evidence) / information**0.5
        chances = size_chances(worth - expected)

    mean, square = np.zeros((2, len(worth)))
    for size, chance in zip(SIZES, chances, strict=True):
        precision = 1 / (size**2 + variance)
        trust = size**2 * precision
        advantage = centred(expected + trust * centred(worth - expected, precision), share)
        own = trust * variance
        doubt = (1 - 2 * share) * own + total(share**2 * own)[state]
        doubt += centred(trust, share) ** 2 / total(precision)[state]
        mean += chance[state] * advantage
        square += chance[state] * (advantage**2 + doubt)
    return mean, np.maximum(square - mean**2, 0)


def _mixture(likelihood: Floats) -> Floats:
    """Fit the weights of the sizes by EM, and give each state's chances, (sizes, states)."""
    fitted = likelihood
    if likelihood.shape[1] > MOST_FITTED_STATES:
        # Evenly spaced by rank, so that the states' names do not matter.
        order = np.argsort(SIZES @ likelihood / likelihood.sum(axis=0))
        fitted = likelihood[:, order[:: -(-len(order) // MOST_FITTED_STATES)]]
    weights = PRIOR_STATES
    for _ in range(EM_ROUNDS):
        weights = PRIOR_STATES + weights * (fitted @ (1 / (weights @ fitted)))
    joint = weights[:, None] * likelihood
    return np.asarray(joint / joint.sum(axis=0))
