"""The baselines that average over episodes."""

from dataclasses import replace

import numpy as np
import pytest
from tabular_cases import CUT, END, log_of, random_mdp, random_policy

from offshift.datasets.empirical import count_log
from offshift.datasets.rollouts import Player
from offshift.errors import InputError
from offshift.estimators.dice import Dice
from offshift.estimators.importance import BASELINES, baseline_estimates


def estimates(log, policy, gamma, **counting):
    policy = np.array(policy, float)
    return baseline_estimates(log, Dice(count_log(log, policy.shape, **counting), policy, gamma))


def values(*arguments, **counting):
    return {name: found.value for name, found in estimates(*arguments, **counting).items()}


def test_episodes_of_unequal_length():
    log = log_of(*[[*[(0, 0, 1, 0)] * length, END] for length in (1, 2, 5)])
    assert values(log, [[1]], 1) == pytest.approx(dict.fromkeys(BASELINES, 8 / 3))


def test_weights_worked_by_hand():
    log = log_of(
        [(0, 0, 1, 1), (1, 0, 4, 1), END], [(0, 1, 2, 0), END], behavior_prob=[0.4, 0.5, 0.4]
    )
    # The weights are 2 then 4, and 0.5, which the second episode keeps after its end.
    assert values(log, [[0.8, 0.2], [1, 0]], 0.5) == pytest.approx(
        {
            "behavior_average": (3 + 2) / 2,
            "per_decision_is": (2 * 1 + 0.5 * 4 * 4 + 0.5 * 2) / 2,
            "weighted_is": (2 * 1 + 0.5 * 2) / 2.5 + 0.5 * 4 * 4 / 4.5,
            "doubly_robust": 0.8 * 3 + 0.2 * 2,
        }
    )


def test_a_timeout_is_not_an_ending():
    found = estimates(log_of([(0, 0, 1, 0), CUT]), [[1]], 0.9)
    assert [estimate.value for estimate in found.values()] == pytest.approx([10] * 4)
    assert all("cut off" in " ".join(estimate.notes) for estimate in found.values())


def test_restarts_renew_the_episode():
    # Rewards of 0, 1, 0, 1, ... are worth 0.5 / (1 - 0.25).
    log = log_of([(0, 0, 0, 1), (1, 0, 1, 1), END])
    expected = dict.fromkeys(BASELINES, 2 / 3)
    assert values(log, [[1], [1]], 0.5, restarts=True) == pytest.approx(expected)


def test_estimated_propensities_are_used_and_declared():
    log = log_of(*[[(0, 0, 0, 0), END]] * 9, [(0, 1, 1, 0), END])
    found = estimates(log, [[0, 1]], 0.9)["per_decision_is"]
    assert found.value == pytest.approx(1)
    assert "estimated" in found.notes[-1]
    logged = replace(log, behavior_prob=np.full(10, 0.5))
    assert "estimated" not in " ".join(estimates(logged, [[0, 1]], 0.9)["weighted_is"].notes)


@pytest.mark.parametrize("bad", [0, -0.69, 1.2, np.nan])
def test_bad_propensities_are_refused_with_the_row(bad):
    with pytest.raises(InputError, match="Row 2: behavior_prob"):
        estimates(log_of([(0, 0, 1, 0), (0, 0, 1, 0), END], behavior_prob=[1, bad]), [[1]], 0.9)


def test_a_target_that_no_episode_follows_is_uninformative():
    found = estimates(log_of(*[[(0, 0, 1, 0), END]] * 30), [[0, 1]], 1)
    for name in ("per_decision_is", "weighted_is", "doubly_robust"):
        assert (found[name].unsupported, found[name].low, found[name].high) == (1, 0, 1)
        assert not found[name].informative


def test_weights_that_would_overflow_stay_finite():
    log = log_of([*[(0, 0, 1, 0)] * 2000, END], behavior_prob=[0.01] * 2000)
    found = estimates(log, [[1]], 0.99)["per_decision_is"]
    assert np.isfinite([found.value, found.low, found.high]).all()
    assert not found.informative


@pytest.mark.parametrize("seed", range(3))
def test_agreement_with_the_papers_recursions(seed):
    rng = np.random.default_rng(seed)
    mdp = random_mdp(rng)
    policy, log = (
        random_policy(rng, mdp),
        Player(mdp, random_policy(rng, mdp)).episodes(60, 999, rng),
    )
    dice = Dice(count_log(log, mdp.shape), policy, 0.9)
    plain, robust = np.zeros(60), np.zeros(60)
    for row in reversed(range(len(log))):
        i, s, a, r = log.episode[row], log.state[row], log.action[row], log.reward[row]
        ratio = policy[s, a] / log.behavior_prob[row]
        plain[i] = ratio * (r + 0.9 * plain[i])
        robust[i] = dice.values[s] + ratio * (r + 0.9 * robust[i] - dice.q_table[s, a])

    found = baseline_estimates(log, dice)

    assert found["per_decision_is"].value == pytest.approx(plain.mean())
    assert found["doubly_robust"].value == pytest.approx(robust.mean())


def test_weighted_sampling_does_not_credit_lost_paths_with_the_others_prize():
    # From state 0, a prize of 1 is ten steps away. From state 10, the target would idle for ever,
    # which the log shows for one step. Half the starts are each, so it is worth 0.9⁹ / 2.
    walk = [(state, 0, float(state == 9), state + 1) for state in range(10)]
    idle = [(10, 1, 0, 10), (10, 0, 0, 11)]
    log = log_of(*[(*walk, END), (*idle, END)] * 500, behavior_prob=np.ones(6000))
    target = np.eye(2)[[0] * 10 + [1, 0]]

    found = baseline_estimates(log, Dice(count_log(log, (12, 2)), target, 0.9), ("weighted_is",))

    assert found["weighted_is"].value == pytest.approx(0.9**9)
    assert found["weighted_is"].low < 0.9**9 / 2
