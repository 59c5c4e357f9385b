"""A policy that leaves the logged behaviour only where the data supports it, and its fair value.

It is policy iteration with a test at each state, in the spirit of safe policy improvement with
baseline bootstrapping (Laroche et al., 2019). That method trusts any pair with a fixed number of
rows; here an action has to beat the behaviour by a margin that follows its standard error.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np
from scipy.special import ndtri

from offshift.assessment.advantages import ActionValues, LoggedPairs
from offshift.datasets.empirical import EmpiricalModel
from offshift.errors import InputError
from offshift.estimators.dice import Dice, dice_estimate
from offshift.estimators.estimate import Estimate, Range, reward_limits
from offshift.mdp.chain import endless_states
from offshift.mdp.exact import TIE
from offshift.mdp.model import Floats, Indices
from offshift.seeds import generator

HELD_OUT = 0.2
# The level of the test: how often luck may change a state whose actions are equally good.
FALSE_CHANGE = 0.1
ROUNDS = 4
# As a share of the largest Q: small, but not lost in single precision.
UNTRIED_MARGIN = 1e-6

# Told the name of each stage as it begins.
Announce = Callable[[str], object]


@dataclass(frozen=True)
class Improvement:
    """The improved policy and its Q table, (states, actions), and its held-out value."""

    policy: Floats
    q_table: Floats
    estimate: Estimate


def improve(
    model: EmpiricalModel, gamma: float, reward_range: Range | None, announce: Announce
) -> Improvement:
    """Choose a policy on one part of the log, and value it on the rest."""
    # The seed follows the counts. One fixed seed would deal similar logs alike, and so push all
    # their estimates the same way.
    rng = generator(crc32(model.counts.tobytes() + model.mdp.probability.tobytes()), "improve")
    choosing, held_out = split_model(model, rng)
    choice = choose_actions(choosing, gamma, rng, announce)
    announce("valuing the improvement")
    policy = _with_choices(model.behavior, choice)
    # The two parts must agree on what could happen off the data.
    rewards = reward_limits(model.mdp, reward_range)
    try:
        # Where nothing was chosen, no row has been used up.
        judge = held_out if (choice >= 0).any() else model
        estimate = dice_estimate(judge, policy, gamma, reward_range=rewards)
    except InputError:
        # At gamma = 1 the held-out rows may show no end to the policy's play.
        policy = model.behavior
        estimate = dice_estimate(model, policy, gamma, reward_range=rewards)
        note = "The held-out rows could not value any change, so none was made."
        estimate = replace(estimate, notes=(*estimate.notes, note))
    return Improvement(policy, _q_table(model, policy, gamma), estimate)


def split_model(
    model: EmpiricalModel, rng: np.random.Generator
) -> tuple[EmpiricalModel, EmpiricalModel]:
    """Deal each pair's rows at random into two logs. The second gets every pair at least once."""
    mdp, counts = model.mdp, model.counts.ravel()
    repeats = np.rint(mdp.probability * counts[mdp.pair]).astype(np.intp)
    outcome = np.repeat(np.arange(len(repeats), dtype=np.int32), repeats)
    shuffled = outcome[np.argsort(mdp.pair[outcome] + rng.random(len(outcome)), kind="stable")]
    held = np.ceil(HELD_OUT * counts).astype(np.intp)
    is_held = np.repeat(np.tile([True, False], len(counts)), np.c_[held, counts - held].ravel())
    held_repeats = np.bincount(shuffled[is_held], minlength=len(repeats))
    return _recount(model, repeats - held_repeats, counts - held), _recount(
        model, held_repeats, held
    )


def choose_actions(
    model: EmpiricalModel, gamma: float, rng: np.random.Generator, announce: Announce
) -> Indices:
    """Give each state's clearly better action, or -1 to keep the logged behaviour."""
    choice = np.full(model.mdp.n_states, -1)
    if np.count_nonzero(model.counts, axis=1).max() < 2:
        return choice
    pairs = LoggedPairs(model)
    # A state's actions share its chance of a false change as they share its rows (a weighted
    # Bonferroni test), so a rare action needs more evidence than the usual one.
    z = -ndtri(FALSE_CHANGE * pairs.behavior)
    for round_ in range(1, ROUNDS + 1):
        announce(f"improving, round {round_}")
        values = ActionValues(pairs, _with_choices(model.behavior, choice), gamma)
        margin = z * values.advantage_error(rng)
        sure_gain = np.zeros(model.mdp.shape)
        sure_gain[pairs.state, pairs.action] = pairs.over_behavior(values.q) - margin
        gains = sure_gain.max(axis=1) > TIE * np.abs(values.q).max()
        previous, choice = choice, np.where(gains, sure_gain.argmax(axis=1), -1)
        if gamma == 1:
            choice[endless_states(model.mdp, _with_choices(model.behavior, choice))] = -1
        if (choice == previous).all():
            break
    return choice


def _with_choices(behavior: Floats, choice: Indices) -> Floats:
    chosen = choice[:, None] == np.arange(behavior.shape[1])
    return np.where(choice[:, None] < 0, behavior, chosen)


def _recount(model: EmpiricalModel, repeats: Indices, counts: Indices) -> EmpiricalModel:
    mdp, kept = model.mdp, np.flatnonzero(repeats)
    part = replace(
        mdp,
        pair=mdp.pair[kept],
        probability=repeats[kept] / counts[mdp.pair[kept]],
        reward=mdp.reward[kept],
        next_state=mdp.next_state[kept],
        terminated=mdp.terminated[kept],
    )
    return EmpiricalModel(part, counts.reshape(mdp.shape), model.n_starts)


def _q_table(model: EmpiricalModel, policy: Floats, gamma: float) -> Floats:
    """Q from all the rows, in which an untried action never comes first, even by a tie."""
    dice = Dice(model, policy, gamma)
    best_tried = np.where(model.counts > 0, dice.q_table, -np.inf).max(axis=1, keepdims=True)
    margin = UNTRIED_MARGIN * (np.abs(dice.q_table).max() or 1)
    capped = np.where(np.isinf(best_tried), 0.0, np.minimum(dice.q_table, best_tried - margin))
    return np.where(model.counts > 0, dice.q_table, capped)
