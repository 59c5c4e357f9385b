"""Q-learning, its starting tables, and the summary of its runs."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from tabular_cases import mdp_of

from offshift import make_world
from offshift.errors import InputError
from offshift.learners.q_learning import q_learning, regret
from offshift.mdp.exact import policy_value
from offshift.mdp.weaken import weakened
from offshift.readers.environments import evaluation_task
from offshift.settings.ope import Environment
from offshift.settings.warm_start import QLearning
from offshift.studies.warm_start.start_tables import Logs, StartMaker
from offshift.studies.warm_start.tables import Runs, main_runs, summary_rows
from offshift.studies.warm_start.tuning import best_points, tune
from offshift.worlds.evaluation_task import task_in

LAKE = evaluation_task(Environment(gymnasium="FrozenLake-v1", gamma=0.99))
MAKER = StartMaker(LAKE, LAKE.mdp, 0.95)


def settings(**changes):
    defaults = {"gamma": 0.95, "steps": 1000, "episode_steps": 99, "epsilon_decay": None}
    return QLearning(**defaults | {"ties": "random", "checkpoints": 4} | changes)


def learn(mdp, table, runs, rate, epsilon, **changes):
    tables = np.broadcast_to(np.array(table, float), (1, runs, *mdp.shape))
    rng = np.random.default_rng(0)
    return q_learning(mdp, tables, np.array([rate]), np.array([epsilon]), settings(**changes), rng)


@pytest.mark.parametrize(("ends", "switches_after"), [(True, 2), (False, 4)])
def test_updates_worked_by_hand(ends, switches_after):
    # Action 0 pays 0 and starts at 8; action 1 pays 1, ends, and starts at 3. At rate 0.5 and
    # gamma 0.5, Q(0) falls 4, 2 if it ends the episode, and 6, 4.5, 3.4, 2.5 if time runs out.
    mdp = mdp_of([(0, 0, 1, 0, 0, ends), (0, 1, 1, 1, 0, True)], [1])
    changes = {"gamma": 0.5, "steps": 5, "checkpoints": 5, "episode_steps": 1}
    curves = learn(mdp, [[8, 3]], 1, 0.5, 0.0, **changes)
    assert curves.value[0, 0].tolist().index(1) == switches_after
    assert curves.reward[0, 0, switches_after] == 1 / (switches_after + 1)


@pytest.mark.parametrize(("ties", "expected"), [("random", 1 / 3), ("first", 0)])
def test_ties(ties, expected):
    mdp = mdp_of([(0, action, 1, action == 2, 0, True) for action in range(3)], [1])
    curves = learn(mdp, [[0, 0, 0]], 4000, 0.1, 0.0, steps=1, checkpoints=1, ties=ties)
    assert curves.value[..., 0] == pytest.approx(expected)
    assert curves.reward.mean() == pytest.approx(expected, abs=0.025)


def test_the_runs_match_a_plain_loop_over_the_real_environment():
    changes = {"steps": 1500, "episode_steps": 20, "epsilon_decay": 0.002}
    env = gymnasium.make("FrozenLake-v1", is_slippery=False, max_episode_steps=20)
    rng, plain = np.random.default_rng(0), []
    for run in range(40):
        q, epsilon, earned, (state, _) = np.ones((16, 4)), 1.0, 0, env.reset(seed=run)
        for step in range(1, 1501):
            allowed = (
                range(4) if rng.random() < epsilon else np.flatnonzero(q[state] == q[state].max())
            )
            action = allowed[rng.integers(len(allowed))]
            after, reward, ended, cut, _ = env.step(int(action))
            q[state, action] += 0.8 * (
                reward + 0.95 * (not ended) * q[after].max() - q[state, action]
            )
            state, earned = after, earned + reward
            if ended or cut:
                (state, _), epsilon = env.reset(), 0.01 + 0.99 * np.exp(-0.002 * step)
        plain.append(earned / 1500)
    still = Environment(gymnasium="FrozenLake-v1", kwargs={"is_slippery": False}, gamma=0.95)

    ours = learn(evaluation_task(still).mdp, np.ones((16, 4)), 400, 0.8, 0.01, **changes).reward

    assert np.mean(plain) > 0.05
    assert ours[..., -1].mean() == pytest.approx(np.mean(plain), abs=4 * np.std(plain) / 40**0.5)


def test_a_group_does_not_depend_on_its_company():
    tables = np.random.default_rng(0).random((3, 5, 16, 4))
    given = tables.copy()
    rates, epsilons = np.array([0.1, 0.2, 0.3]), np.array([0.3, 0.2, 0.1])
    together, alone = (
        q_learning(LAKE.mdp, tables[g], rates[g], epsilons[g], settings(), np.random.default_rng(1))
        for g in (slice(None), slice(2, 3))
    )
    np.testing.assert_allclose(together.value[2], alone.value[0], atol=1e-12)
    np.testing.assert_array_equal(together.reward[2], alone.reward[0])
    np.testing.assert_array_equal(tables, given)


def test_blocks_change_nothing_and_runs_are_spread_over_their_tables(monkeypatch):
    tables, rates = np.random.default_rng(0).random((2, 3, 16, 4)), np.array([0.1, 0.3])

    def curves(starts, runs):
        return q_learning(
            LAKE.mdp, starts, rates, rates, settings(), np.random.default_rng(1), runs
        )

    whole = curves(tables.repeat(2, axis=1), None)
    monkeypatch.setattr("offshift.learners.q_learning.BLOCK_ENTRIES", 5 * 64)
    blocks = curves(tables, 6)

    np.testing.assert_allclose(blocks.value, whole.value, atol=1e-12)
    np.testing.assert_array_equal(blocks.reward, whole.reward)


def test_a_large_target_is_weakened_to_its_floor():
    board = make_world("offshift.worlds.gridworld_env:Gridworld-v0", 0.9, kwargs={"size": 3})
    task = task_in(board, board.solve(), restarts=False)

    worse = weakened(task.mdp, task.target, 0.9, 0.6 * task.truth, np.random.default_rng(0))

    assert 0.6 <= policy_value(task.mdp, worse, 0.9) / task.truth < 0.62


def test_regret_is_the_mean_gap():
    assert regret(np.array([0.0, 1, 1]), 1) == 0.25


def test_the_dice_start_answers_the_online_question():
    tables, target_value = MAKER.from_log(Logs(0.2, 0, 400, 250, 1), np.random.default_rng(0))
    assert tables["dice"][0] @ LAKE.target[0] == pytest.approx(target_value, rel=0.1)
    assert target_value == pytest.approx(0.18, abs=0.005)
    assert (tables["zeta"][LAKE.target == 0] == 0).all()
    assert sorted(tables["dice_shuffled"].flat) == sorted(tables["dice"].flat)
    assert (tables["dice_shuffled"] != tables["dice"]).any()


def test_a_published_table_must_fit_the_task():
    with pytest.raises(InputError, match="published is"):
        MAKER.without_log([[1.0]], np.random.default_rng(0))


def test_tuning_keeps_a_good_start_and_moves_a_bad_one():
    starts = MAKER.without_log(None, np.random.default_rng(0))
    tables = {init: np.stack([starts[init]] * 20) for init in ("zeros", "optimal")}
    grid = [1e-6, 0.3], [0.5], settings(steps=10_000)

    tuning = tune(LAKE.mdp, MAKER.optimum, tables, *grid, np.random.default_rng(0))

    bad, good = best_points(tuning)
    assert (bad["learning_rate"], good["learning_rate"]) == (0.3, 1e-6)
    assert good["regret"] == pytest.approx(0, abs=1e-9)


def runs_of(init, value, datasets):
    value = np.array(value, float)
    table, reward = np.zeros((1, 1)), value[:, 1:]
    return Runs("e", init, None, None, None, 0.1, 0.1, 1, 100, datasets, table, value, reward)


def test_summary_worked_by_hand():
    zeros = runs_of("zeros", [[0, 0, 0]] * 4, 4)
    dice = runs_of("dice", [[1, 1, 1], [0, 1, 1], [0, 0, 1], [0, 0, 0]], 4)
    never, row = summary_rows([zeros, dice])

    assert row["regret"] == row["regret_ratio"] == (0 + 0.25 + 0.75 + 1) / 4
    assert (row["steps_to_near_optimal"], row["reached"], row["start_value"]) == (50, 0.75, 0.25)
    assert np.isnan(never["steps_to_near_optimal"])
    assert never["reached"] == 0


def test_runs_that_share_a_dataset_do_not_narrow_its_interval():
    value = np.repeat([0, 0, 0, 1, 1], 150)[:, None] * np.ones(3)
    (row,) = summary_rows([runs_of("dice", value, 5)])
    assert row["regret_high"] - row["regret_low"] > 0.7
    assert row["regret_runs_high"] - row["regret_runs_low"] < 0.1


def test_the_main_table_has_each_starts_first_scenario():
    first = runs_of("dice", [[0, 0]], 1)
    assert [r.quality for r in main_runs([first, replace(first, quality=0.5)])] == [None]
