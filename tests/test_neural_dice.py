"""The Lagrangian and its neural solver."""

import numpy as np
import pytest
from tabular_cases import END, log_of, random_mdp, random_policy

from offshift.datasets.empirical import count_log
from offshift.datasets.rollouts import Player
from offshift.estimators.dice import Dice
from offshift.estimators.lagrangian import VARIANTS, Lagrangian
from offshift.estimators.neural_dice import converged_estimate, train_neural_dice
from offshift.settings.ope import NeuralDice

SETTINGS = {"hidden": [32, 32], "steps": 4000, "learning_rate": 0.005, "look_ahead": 1e5}


def small_log(gamma, restarts):
    """The last action is never logged, so the target also leaves the data."""
    rng = np.random.default_rng(0)
    mdp = random_mdp(rng)
    log = Player(mdp, np.tile([0.5, 0.5, 0], (mdp.n_states, 1))).episodes(300, 50, rng)
    return Dice(count_log(log, mdp.shape, restarts=restarts), random_policy(rng, mdp), gamma)


def train(dice, variant="bestdice", **changes):
    settings = NeuralDice(**SETTINGS | changes, tolerance=0.01)
    return train_neural_dice(dice, VARIANTS[variant], settings, np.random.default_rng(0))


def test_the_gradients_are_those_of_equation_4():
    log = log_of([(0, 0, 1, 0), END])
    lagrangian = Lagrangian(
        Dice(count_log(log, (1, 1)), np.ones((1, 1)), 0.5), VARIANTS["bestdice"]
    )
    # The cells are the logged pair and the absorbing loop, with shares 1/3 and 2/3.
    q, zeta = np.array([2.0, 6.0]), np.array([3.0, 1.5])

    of_q, of_lam = lagrangian.primal_gradients(q, zeta)

    # Occupancy is (1, 1). The pair gains 0.5 from the start, and the loop half of both.
    assert of_q == pytest.approx([(0.5 - 1) * 3, 0])
    assert of_lam == pytest.approx(1 - 2)
    assert lagrangian.dual_gradient(q, zeta, 1) == pytest.approx(
        [1 + 3 - 2 - 1 - 3, 3 - 6 - 1 - 1.5]
    )


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize(("gamma", "restarts"), [(0.9, False), (0.9, True), (1, False)])
def test_every_variant_finds_the_closed_form(variant, gamma, restarts):
    dice = small_log(gamma, restarts)
    run = train(dice, variant)

    assert dice.unsupported > 0.1
    assert converged_estimate(run.curve, dice, 0.01).value == pytest.approx(dice.value, rel=0.01)
    if gamma < 1:
        # The extra cells dilute the log's shares, which scales ζ.
        scaled = run.zeta / run.zeta.sum()
        np.testing.assert_allclose(scaled, dice.zeta / dice.zeta.sum(), atol=0.005)


@pytest.mark.parametrize(
    ("changes", "verdict"), [({"steps": 5}, "Not converged"), ({"learning_rate": 1e12}, "Diverged")]
)
def test_a_failed_run_has_no_value(changes, verdict):
    dice = small_log(0.9, restarts=False)
    estimate = converged_estimate(train(dice, **changes).curve, dice, 0.01)
    assert np.isnan(estimate.value)
    assert not estimate.informative
    assert estimate.notes[0].startswith(verdict)


def test_swinging_through_the_answer_is_not_convergence():
    dice = small_log(0.9, restarts=False)
    curve = dice.value * (1 + 0.5 * np.sin(np.arange(100)[::-1]))
    assert curve[-1] == dice.value
    assert np.isnan(converged_estimate(curve, dice, 0.01).value)
