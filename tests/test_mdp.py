"""The exact solver and the simulator."""

from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from scipy import optimize, sparse
from tabular_cases import mdp_of, random_mdp, random_policy

import offshift
from offshift.datasets.rollouts import Player, logging_player
from offshift.datasets.transitions import load_transitions, save_transitions
from offshift.errors import InputError
from offshift.mdp.chain import PolicyChain
from offshift.mdp.exact import optimal_policy, policy_value, policy_values, share_of_optimal
from offshift.mdp.linear import LARGEST_FACTORED, FixedPoint
from offshift.mdp.policies import with_exploration
from offshift.mdp.sampling import CategoricalSampler
from offshift.mdp.weaken import weakened

LAKE = offshift.make_world("FrozenLake-v1").mdp
BEST = optimal_policy(LAKE, 0.99)


@pytest.mark.parametrize(
    ("env_id", "kwargs", "gamma", "optimum"),
    [
        ("FrozenLake-v1", {}, 0.99, 0.542026),
        ("FrozenLake-v1", {}, 0.95, 0.180472),
        ("FrozenLake-v1", {"map_name": "8x8"}, 0.99, 0.414640),
        # Moving up along the top row for ever ties with the way to the goal.
        ("FrozenLake-v1", {}, 1, 14 / 17),
        ("FrozenLake-v1", {"is_slippery": False}, 1, 1),
        ("CliffWalking-v1", {}, 1, -13),
    ],
)
def test_optimal_values(env_id, kwargs, gamma, optimum):
    mdp = offshift.make_world(env_id, kwargs=kwargs).mdp
    assert policy_value(mdp, optimal_policy(mdp, gamma), gamma) == pytest.approx(optimum, abs=5e-7)


def test_the_best_chance_of_the_goal_within_the_time_limit():
    values = np.zeros(17)
    for _ in range(100):
        values[:-1] = LAKE.backup(values, 1).max(axis=1)
    assert values[0] == pytest.approx(0.744190, abs=5e-7)


def test_per_step_values_of_the_restarting_lake():
    lake = replace(LAKE, restarts=True)
    per_step = [0.01 * policy_value(lake, p, 0.99) for p in (BEST, with_exploration(BEST, 0.2))]
    assert per_step == pytest.approx([0.015642, 0.009458], abs=5e-7)


@pytest.mark.parametrize(
    ("env_id", "kwargs", "gamma"),
    [
        ("FrozenLake-v1", {}, 0.99),
        ("FrozenLake-v1", {"reward_schedule": (5, -3, 1)}, 0.8),
        ("CliffWalking-v1", {}, 1),
        ("CliffWalkingSlippery-v1", {}, 1),
        ("Taxi-v4", {}, 0.99),
    ],
)
def test_exact_values_match_rollouts_of_the_real_environment(env_id, kwargs, gamma):
    mdp, env = (
        offshift.make_world(env_id, kwargs=kwargs).mdp,
        gymnasium.make(env_id, **kwargs).unwrapped,
    )
    policy = with_exploration(optimal_policy(mdp, gamma), 0.05)
    edges, rng, returns = policy.cumsum(axis=1), np.random.default_rng(0), []
    for seed in range(600):
        (state, _), total, discount, ended = env.reset(seed=seed), 0.0, 1.0, False
        while not ended and discount > 1e-6:
            state, reward, ended, _, _ = env.step(int(edges[state].searchsorted(rng.random())))
            total, discount = total + discount * reward, discount * gamma
        returns.append(total)

    error = np.std(returns) / np.sqrt(len(returns))
    assert policy_value(mdp, policy, gamma) == pytest.approx(np.mean(returns), abs=3.5 * error)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("gamma", [0.0, 0.9, 1.0])
def test_policy_iteration_agrees_with_a_linear_programme(seed, gamma):
    mdp = random_mdp(np.random.default_rng(seed))
    moves = np.zeros((mdp.n_states * mdp.n_actions, mdp.n_states))
    np.add.at(moves, (mdp.pair, mdp.next_state), gamma * mdp.probability * ~mdp.terminated)
    own = np.eye(mdp.n_states).repeat(mdp.n_actions, axis=0)
    rewards = mdp.expect(mdp.reward).ravel()

    least = optimize.linprog(mdp.start, moves - own, -rewards, bounds=(None, None)).fun

    assert policy_value(mdp, optimal_policy(mdp, gamma), gamma) == pytest.approx(least)


@pytest.mark.parametrize("restarts", [False, True])
def test_occupancy_and_values_give_one_return(restarts):
    rng = np.random.default_rng(0)
    mdp = replace(random_mdp(rng), restarts=restarts)
    policy = random_policy(rng, mdp)
    visits = PolicyChain(mdp, policy, 0.9).visits()[:-1]

    earned = visits @ (policy * mdp.expect(mdp.reward)).sum(axis=1)

    assert earned == pytest.approx(policy_value(mdp, policy, 0.9))
    assert (visits.sum() == pytest.approx(10)) == restarts


def test_many_policies_at_once_match_one_at_a_time(monkeypatch):
    monkeypatch.setattr("offshift.mdp.exact.OUTCOMES_PER_BATCH", 150)
    rng = np.random.default_rng(1)
    mdp = random_mdp(rng)
    policies = np.array([random_policy(rng, mdp) for _ in range(7)])
    expected = [policy_value(mdp, policy, 0.9) for policy in policies]
    np.testing.assert_allclose(policy_values(mdp, policies, 0.9), expected)


def test_no_discount_is_refused_only_where_play_can_go_on_for_ever():
    # Action 0 ends from state 0 and action 1 leads to state 1, which pays for ever.
    outcomes = [(0, 0, 1, 2, 0, 1), (0, 1, 1, 0, 1, 0), (1, 0, 1, 1, 1, 0), (1, 1, 1, 1, 1, 0)]
    mdp, ends = mdp_of(outcomes, [1, 0]), np.array([[1.0, 0], [1, 0]])

    assert policy_value(mdp, ends, 1) == 2
    with pytest.raises(InputError, match="can go on for ever"):
        policy_value(mdp, 1 - ends, 1)
    with pytest.raises(InputError, match="restarts"):
        policy_value(replace(mdp, restarts=True), ends, 1)


def test_a_long_corridor_is_solved_although_it_mixes_slowly():
    # A fair walk that stops beyond either end of n cells takes (i + 1)(n - i) steps from cell i.
    n = 3 * LARGEST_FACTORED
    walk = sparse.diags_array([0.5, 0.5], offsets=[-1, 1], shape=(n, n), format="csr")
    cell = np.arange(n)
    np.testing.assert_allclose(FixedPoint(walk).solve(np.ones(n)), (cell + 1) * (n - cell), 1e-7)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_large_tangled_chain_matches_a_dense_solve(transposed):
    rng, n = np.random.default_rng(0), LARGEST_FACTORED + 200
    places = np.arange(n).repeat(3), rng.integers(n, size=3 * n)
    moves = sparse.csr_array((np.full(3 * n, 0.333), places), shape=(n, n))
    b, dense = rng.normal(size=n), np.eye(n) - moves.toarray()

    expected = np.linalg.solve(dense.T if transposed else dense, b)

    np.testing.assert_allclose(FixedPoint(moves).solve(b, transposed=transposed), expected, 0, 1e-7)


def test_lotteries_invert_the_distribution_and_skip_impossible_entries():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet(np.full(9, 0.1), 50) * (rng.random((50, 9)) < 0.7)
    chances[:, 4] += 1e-3
    chances /= chances.sum(axis=1, keepdims=True)
    which, uniform = rng.integers(50, size=20_000), rng.random(20_000)

    distributions = CategoricalSampler(np.arange(50).repeat(9), chances.ravel())

    expected = 9 * which + (chances.cumsum(axis=1)[which] <= uniform[:, None]).sum(axis=1)
    np.testing.assert_array_equal(distributions.draw(which, uniform), expected)
    for extreme in (0.0, np.nextafter(1, 0)):
        assert (chances.ravel()[distributions.draw(np.arange(50), np.full(50, extreme))] > 0).all()


def test_trajectories_restart_and_flag_their_last_step():
    log = logging_player(LAKE, BEST, 0.2, 0).trajectories(40, 250, np.random.default_rng(0))
    goes_on = ~(log.terminated | log.truncated)[:-1]

    assert np.flatnonzero(log.truncated).tolist() == list(range(249, 10_000, 250))
    assert (log.state[1:] == np.where(goes_on, log.next_state[:-1], 0)).all()
    assert (log.step[1:] == np.where(goes_on, log.step[:-1] + 1, 0)).all()
    assert (np.diff(log.episode) == ~goes_on).all()
    assert (log.terminated == np.isin(log.next_state, [5, 7, 11, 12, 15])).all()
    followed = BEST[log.state, log.action] == 1
    np.testing.assert_allclose(log.behavior_prob, np.where(followed, 0.85, 0.05))
    assert followed.mean() == pytest.approx(0.85, abs=0.015)


def test_episodes_earn_the_exact_value_and_stop_at_the_limit():
    player, rng = Player(LAKE, BEST), np.random.default_rng(0)
    log = player.episodes(20_000, 1000, rng)
    assert log.reward @ 0.99**log.step / 20_000 == pytest.approx(0.542026, abs=0.007)

    short = player.episodes(500, 10, rng)
    assert (short.truncated == ((short.step == 9) & ~short.terminated)).all()
    assert short.truncated.sum() + short.terminated.sum() == 500


@pytest.mark.parametrize("propensities", [False, True])
def test_a_log_survives_parquet(tmp_path, propensities):
    log = Player(LAKE, BEST, propensities=propensities).episodes(129, 300, np.random.default_rng(0))
    save_transitions(tmp_path / "log.parquet", log, settings={})
    loaded = load_transitions(tmp_path / "log.parquet")
    np.testing.assert_equal(loaded.columns(), log.columns())
    assert (loaded.behavior_prob is not None) == propensities


def test_a_weakened_policy_is_deterministic_and_just_above_its_floor():
    policy = weakened(LAKE, BEST, 0.99, 0.3, np.random.default_rng(0))
    assert 0.3 <= policy_value(LAKE, policy, 0.99) < 0.35
    assert (policy.max(axis=1) == 1).all()


def test_a_share_of_a_negative_optimum_lies_below_it():
    assert [share_of_optimal(10, 0.9), share_of_optimal(-10, 0.9)] == pytest.approx([9, -11])
