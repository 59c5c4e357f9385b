"""Closed-form DICE and its interval."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from tabular_cases import CUT, END, log_of, mdp_of, random_mdp, random_policy

from offshift.datasets.empirical import count_log
from offshift.datasets.rollouts import Player, logging_player
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.estimators.dice import Dice
from offshift.estimators.scoring import Estimators, calibrate
from offshift.mdp.exact import action_values, policy_value
from offshift.parquet import take
from offshift.readers.environments import evaluation_task
from offshift.settings.ope import Environment
from offshift.worlds.evaluation_task import EvaluationTask


def dice(log, policy, gamma, **counting):
    policy = np.array(policy, float)
    return Dice(count_log(log, policy.shape, **counting), policy, gamma)


def test_a_timeout_is_not_an_ending():
    assert dice(log_of([(0, 0, 1, 0), CUT]), [[1]], 0.9).value == pytest.approx(10)


def test_a_row_with_both_flags_ends():
    log = replace(log_of([(0, 0, 1, 1), END]), truncated=np.array([True]))
    assert dice(log, [[1], [1]], 0.9).value == 1


def test_the_estimate_does_not_collapse_to_the_behaviours():
    log = log_of([*[(0, 0, 0, 0)] * 90, *[(0, 1, 1, 0)] * 10, CUT])
    solved = dice(log, [[0, 1]], 0.9)
    assert solved.value == pytest.approx(10)
    # The target spends all its time on a tenth of the rows.
    np.testing.assert_allclose(solved.zeta, [[0, 10]])


def test_leaving_the_data_earns_the_behaviours_value_and_widens_the_interval():
    log = log_of(*[[(0, 0, 1, 1), (1, 0, 2, 1), END]] * 10_000)
    estimate = dice(log, [[1, 0], [0.6, 0.4]], 0.5).estimate(reward_range=(-1, 2))

    # One step passes before the target leaves, two times in five.
    assert estimate.unsupported == pytest.approx(0.5 * 0.4)
    assert estimate.value == pytest.approx(1 + 0.5 * 2)
    # The logged paths earn 1 + 0.5 * 0.6 * 2, and the rest between -1 and 2 a step for ever.
    assert estimate.low == pytest.approx(1.6 + 0.2 * -2, abs=0.002)
    assert estimate.high == pytest.approx(1.6 + 0.2 * 4, abs=0.002)


def test_a_state_with_no_rows_earns_nothing_and_is_unsupported():
    estimate = dice(log_of([(0, 0, 1, 1), CUT]), [[1], [1]], 0.9).estimate()
    assert (estimate.value, estimate.unsupported) == pytest.approx((1, 0.9))
    assert not estimate.informative
    assert "leaves the logged data" in estimate.notes[0]


def test_an_unseen_action_does_not_win_by_default():
    log = log_of([(0, 0, -1, 0), END], [(0, 1, -3, 0), END])
    np.testing.assert_allclose(dice(log, [[1, 0, 0]], 0.9).q_table, [[-1, -3, -2]])


def test_a_log_with_no_reward_is_not_a_confident_zero():
    solved = dice(log_of(*[[(0, 0, 0, 0), END]] * 20), [[1]], 1)
    assert not solved.estimate().informative
    # The rule of three.
    assert solved.estimate(reward_range=(0, 1)).high == pytest.approx(3 / 20, abs=0.001)


@pytest.mark.parametrize("episodes", [20, 100])
def test_coverage_of_a_single_chance_by_exact_enumeration(episodes):
    logs = [
        log_of(*[[(0, 0, int(i < wins), 0), END] for i in range(episodes)])
        for wins in range(episodes + 1)
    ]
    estimates = [dice(log, [[1]], 1).estimate(reward_range=(0, 1)) for log in logs]
    for chance in np.linspace(0.005, 0.995, 100):
        holds = [estimate.low <= chance <= estimate.high for estimate in estimates]
        assert stats.binom.pmf(range(episodes + 1), episodes, chance) @ holds >= 0.91


def test_a_large_log_has_the_textbook_interval():
    rewards = np.random.default_rng(0).normal(size=20_000)
    estimate = dice(log_of(*[[(0, 0, r, 0), END] for r in rewards]), [[1]], 1).estimate()
    expected = stats.ttest_1samp(rewards, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=2e-5)


def test_a_given_start_replaces_the_logs_and_its_noise():
    log = log_of(*[[(0, 0, 0, 0), END], [(1, 0, 1, 1), END]] * 500)
    counted = dice(log, [[1], [1]], 1).estimate()
    given = dice(log, [[1], [1]], 1, start=np.array([0.2, 0.8])).estimate()
    assert (counted.value, given.value) == pytest.approx((0.5, 0.8))
    assert given.high - given.low < (counted.high - counted.low) / 5


def test_no_discount_needs_episodes_that_end():
    with pytest.raises(InputError, match="no episode in the log terminates"):
        dice(log_of([(0, 0, 1, 0), CUT]), [[1]], 1)
    with pytest.raises(InputError, match="going on for ever"):
        dice(log_of([(0, 0, -1, 0), (0, 1, 0, 0), END]), [[1, 0]], 1)
    # An unpaid loop may have a way out that the log has yet to show.
    estimate = dice(log_of([(0, 0, 0, 0), (0, 1, 1, 0), END]), [[1, 0]], 1).estimate()
    assert (estimate.unsupported, estimate.low, estimate.high) == (1, 0, 1)


def test_no_discount_leaves_repeatable_costs_unbounded():
    log = log_of(*[[(0, 0, -1, 1), (1, 0, 5, 1), END]] * 50)
    estimate = dice(log, [[0.9, 0.1], [1, 0]], 1).estimate()
    assert (estimate.low, estimate.informative) == (-np.inf, False)


def test_bad_arguments_are_named():
    log = log_of([(0, 0, 2, 0), (0, 3, 0, 0), END])
    with pytest.raises(InputError, match="Row 2: action 3"):
        count_log(log, (1, 2))
    with pytest.raises(InputError, match="start states must be given"):
        count_log(Transitions(**take(log.columns(), slice(1, None))), (1, 4))
    with pytest.raises(InputError, match="does not hold the logged rewards"):
        dice(log, [[1, 0, 0, 0]], 0.9).estimate(reward_range=(0, 1))


@pytest.mark.parametrize("seed", range(4))
def test_dice_is_fitted_q_evaluation_in_any_row_order(seed):
    rng = np.random.default_rng(seed)
    mdp = random_mdp(rng)
    policy, log = (
        random_policy(rng, mdp),
        Player(mdp, np.full(mdp.shape, 1 / 3)).episodes(900, 4, rng),
    )
    if seed % 2:
        log = replace(log, reward=log.reward + rng.normal(size=len(log)))
    q, pair = np.zeros(mdp.shape), log.state * mdp.n_actions + log.action
    for _ in range(200):
        targets = log.reward + 0.9 * ~log.terminated * (policy * q).sum(axis=1)[log.next_state]
        q = (np.bincount(pair, targets) / np.bincount(pair)).reshape(mdp.shape)

    solved = dice(Transitions(**take(log.columns(), rng.permutation(len(log)))), policy, 0.9)

    np.testing.assert_allclose(solved.q_table, q, atol=1e-8)
    np.testing.assert_allclose(q, action_values(mdp, policy, 0.9), atol=1.5)
    # Equation 3 of the thesis.
    assert np.mean(solved.zeta.ravel()[pair] * log.reward) / 0.1 == pytest.approx(solved.value)


@pytest.mark.parametrize(("gamma", "restarts"), [(0.9, False), (0.9, True), (1, False)])
def test_intervals_are_calibrated_on_a_random_model(gamma, restarts):
    rng = np.random.default_rng(3)
    mdp = replace(random_mdp(rng), restarts=restarts)
    target = random_policy(rng, mdp)
    world = EvaluationTask(mdp, target, gamma, policy_value(mdp, target, gamma))
    player = logging_player(mdp, target, 0.3, 0)

    logs = (player.episodes(400, 1000, rng) for _ in range(150))
    scores = calibrate(Estimators(world, ["per_decision_is", "weighted_is", "doubly_robust"]), logs)

    assert all(score["coverage"] >= 0.9 for score in scores.values())
    assert 0.8 < scores["dice"]["width"] / scores["dice"]["central_range"] < 1.3


def test_twenty_episodes_of_the_lake_give_an_honest_interval():
    world = evaluation_task(Environment(gymnasium="FrozenLake-v1", gamma=0.99))
    player, rng = logging_player(world.mdp, world.target, 0.2, 0), np.random.default_rng(0)
    score = calibrate(Estimators(world, []), (player.episodes(20, 250, rng) for _ in range(200)))
    assert score["dice"]["coverage"] >= 0.92
    assert score["dice"]["width"] <= 1.5 * score["dice"]["central_range"]


def test_calibration_counts_a_refused_log_as_a_miss():
    world = EvaluationTask(
        mdp_of([(0, 0, 0.5, 1, 0, 1), (0, 0, 0.5, 0, 0, 0)], [1]), np.ones((1, 1)), 1, 1
    )
    logs = [log_of([(0, 0, 1, 0), END]), log_of([(0, 0, 0, 0), CUT])]
    score = calibrate(Estimators(world, []), logs)["dice"]
    assert (score["datasets"], score["refused"], score["coverage"]) == (2, 1, 0.5)


def test_the_estimators_import_nothing_heavy():
    heavy = "{'torch', 'gymnasium', 'pandas', 'scipy.stats', 'scipy.optimize'}"
    code = f"import sys, offshift.estimators.scoring; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_an_interval_wider_than_anything_the_log_shows_is_uninformative():
    # Steps are worth -1 to 5, but leaving the data one time in five might cost 1 for ever.
    log = log_of(*[[(0, 0, -1, 0), END], [(0, 0, 5, 0), END]] * 100)
    estimate = dice(log, [[0.8, 0.2]], 0.99).estimate(return_range=(-100, 5))
    assert -25 < estimate.low < -15
    assert not estimate.informative
