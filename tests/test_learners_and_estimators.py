"""What each learner learns and each estimator says, through the doors that users' own take."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tabular_cases import CUT, END, log_of

import offshift
from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.learners.dqn import train_dqn
from offshift.mdp.exact import action_values
from offshift.settings.networks import Online
from offshift.worlds.observers import Measured, Numbered

LAKE = offshift.make_world("FrozenLake-v1")
STILL = offshift.make_world("FrozenLake-v1", gamma=0.9, kwargs={"is_slippery": False})
POLE = offshift.make_world("CartPole-v1", gamma=0.95)
SMALL = {"hidden": [32], "batch": 64, "updates": 400, "learning_rate": 0.02, "target_every": 10}


def dataset(episodes, n_states, n_actions, measured=False):
    """As a table, a state's rows are pooled. As measurements, each is drawn alone."""
    log = log_of(*episodes)
    if not measured:
        return Dataset(log, Numbered.one_hot(n_states), n_actions, 0.9)
    floats = np.eye(n_states, dtype=np.float32)
    log = replace(log, state=floats[log.state], next_state=floats[log.next_state])
    return Dataset(log, Measured.unscaled(n_states), n_actions, 0.9)


def first_action(data, learner, **arguments):
    return offshift.fit(data, learner, **SMALL | arguments).act(data.observations[0])


# In state 0, action 0 is usual and pays 0; action 1 is less so, and leads to a prize of 1.
FORK = [[(0, 0, 0, 0), END]] * 60 + [[(0, 1, 0, 1), (1, 0, 1, 1), END]] * 40
# Action 2 was tried once in a hundred, and paid most.
LUCKY = [*FORK[1:], [(0, 2, 2, 0), END]]
# Whatever was tried costs 1, so an untried action looks best to a learner that trusts its network.
COSTLY = [[(0, 0, -1, 0), END], [(0, 1, -2, 0), END]] * 20


@pytest.mark.parametrize("measured", [False, True])
@pytest.mark.parametrize(
    ("episodes", "learner", "arguments", "action"),
    [
        (LUCKY, "bc", {}, 0),
        (LUCKY, "fqi", {}, 2),
        (LUCKY, "cql", {}, 1),
        (LUCKY, "cql", {"imitation_weight": 100}, 0),
        (LUCKY, "bcq", {}, 1),
        (LUCKY, "bcq", {"threshold": 0}, 2),
        (FORK, "iql", {}, 1),
        (FORK, "iql", {"inverse_temperature": 0}, 0),
        (COSTLY, "fqi", {}, 2),
        (COSTLY, "cql", {}, 0),
        (COSTLY, "bcq", {}, 0),
        (COSTLY, "iql", {}, 0),
    ],
)
def test_each_learner_trusts_what_it_should(episodes, learner, arguments, action, measured):
    assert first_action(dataset(episodes, 2, 3, measured), learner, **arguments) == action


@pytest.mark.parametrize("expectile", [0.5, 0.9])
def test_iql_backs_up_an_expectile(expectile):
    episodes = [[(0, 0, 0, 1), (1, action, action, 1), END] for action in (0, 1)]
    policy = offshift.fit(dataset(episodes, 2, 2), "iql", expectile=expectile, **SMALL)

    # The expectile of 0 and 1, equally likely, is the expectile's own level.
    assert policy.q_values(np.array([0]))[0, 0] == pytest.approx(0.9 * expectile, abs=0.02)


@pytest.mark.parametrize("measured", [False, True])
def test_a_truncation_is_not_an_ending(measured):
    data = dataset([[(0, 0, 1, 0), CUT]], 1, 1, measured)

    policy = offshift.fit(data, "fqi", **SMALL | {"updates": 1000})

    assert policy.q_values(data.transitions.state) == pytest.approx(10, abs=0.1)


def test_fqi_finds_the_optimal_values_whatever_the_gap_widening_or_the_unit():
    data, live = offshift.collect(STILL, kind="uniform", rows=44), next(STILL.acting_states())
    in_cents = replace(data, transitions=replace(data.transitions, reward=data.rewards * 100))
    best = action_values(STILL.mdp, offshift.solve(STILL).table, 0.9)[live]

    for rows, unit, widening in ((data, 1, 0), (in_cents, 100, 0.5)):
        policy = offshift.fit(rows, "fqi", **SMALL | {"updates": 800, "gap_widening": widening})
        np.testing.assert_allclose(policy.q_values(live) / unit, best, atol=0.02)


def test_fqi_on_uniform_data_solves_taxi_with_its_defaults():
    taxi = offshift.make_world("Taxi-v4")

    policy = offshift.fit(offshift.collect(taxi, kind="uniform"), "fqi")

    best = offshift.evaluate(taxi, offshift.solve(taxi)).value
    assert offshift.evaluate(taxi, policy).value > 0.99 * best


def test_planning_trusts_a_lucky_row_and_safe_improvement_does_not():
    rng = np.random.default_rng(0)
    usual = [[(0, action, action + rng.normal(), 0), END] for action in (0, 1) * 200]
    data = dataset([*usual, [(0, 2, 1.3, 0), END]], 2, 4)

    planned, safe = (offshift.fit(data, name) for name in ("planning", "safe_improvement"))

    assert planned.table.tolist() == [[0, 0, 1, 0], [0.25] * 4]
    assert safe.table.tolist() == [[0, 1, 0, 0], [0.25] * 4]


def test_planning_never_takes_an_untried_action():
    assert offshift.fit(dataset(COSTLY, 1, 3), "planning").act(0) == 0


def test_dqn_goes_on_from_a_learners_q_and_a_log():
    data = offshift.collect(STILL, kind="uniform", rows=440)
    model = offshift.fit(data, "bcq", **SMALL).q_network()
    settings = Online(games=1, duration=20, epsilon=0, exploring_share=0, learning_rate=1e-4)

    (end,) = train_dqn(STILL, model, settings, np.random.default_rng(0), [1], data.transitions)

    # With the log in its replay it learns from its first move, and it wins every sixth.
    assert (end.steps, end.updates, end.last_rewards.tolist()) == (20, 20, [1, 1, 1])


def random_network(data, *, rng):
    network = torch.nn.Linear(data.observations.shape[1], data.n_actions)
    data.rewards[:] = 7
    return lambda seen: network(torch.from_numpy(seen)).softmax(1)


def test_a_users_learner_is_seeded_kept_from_the_data_and_tabulated(tmp_path):
    data, state = offshift.collect(LAKE, rows=50), torch.get_rng_state()
    first, again, other = (offshift.fit(data, random_network, seed=seed) for seed in (1, 1, 2))
    first.save(tmp_path / "mine.npz")

    assert (offshift.load_policy(tmp_path / "mine.npz").table == again.table).all()
    assert (first.table != other.table).any()
    assert data.rewards.max() <= 1 and torch.equal(state, torch.get_rng_state())


def test_a_function_of_measurements_is_scored_but_cannot_be_saved(tmp_path):
    policy = offshift.fit(offshift.collect(POLE, rows=50), random_network)

    assert 5 < offshift.evaluate(POLE, policy).value < 20
    with pytest.raises(InputError, match="cannot be stored without pickle"):
        policy.save(tmp_path / "mine.npz")


@pytest.mark.parametrize(
    ("learner", "arguments", "message"),
    [
        ("sac", {}, "'sac' is neither module:function nor one of bc, fqi"),
        ("nowhere:fit", {}, "cannot be imported"),
        ("cql", {"update": 3}, "update: unknown key"),
        ("bc", {"td_weight": 1}, "td_weight: unknown key"),
        ("bcq", {"threshold": 2}, "threshold must be a number from 0 to 1"),
        (lambda data: None, {}, r"cannot be called with \(data, rng=…\)"),
        (lambda data, rng: None, {}, "must be a function of observations"),
        (lambda data, rng: lambda seen: seen[:, :4] - 1, {}, "not probabilities"),
        (lambda data, rng: lambda seen: np.full(len(seen), 4), {}, r"not in 0\.\.3"),
        (lambda data, rng: lambda seen: 0, {}, r"returned shape \(\)"),
    ],
)
def test_a_learner_that_cannot_work_says_why(learner, arguments, message):
    with pytest.raises(InputError, match=message):
        offshift.fit(offshift.collect(LAKE, rows=10), learner, **arguments)


def test_measurements_cannot_be_counted():
    with pytest.raises(InputError, match="numbered states"):
        offshift.fit(offshift.collect(POLE, rows=10), "planning")


def test_a_policy_reads_the_frame_of_its_dataset():
    for world in (LAKE, POLE):
        data = offshift.collect(world, rows=100)
        policy, frame = offshift.fit(data, "bc", updates=5), data.to_pandas()

        np.testing.assert_array_equal(policy.on_frame(frame), policy(data.observations))
        with pytest.raises(InputError, match="no column state"):
            policy.on_frame(frame[["action"]])


@pytest.mark.parametrize(
    ("kind", "estimator"), [("noisy", "dice"), ("uniform", "dice"), ("noisy", "doubly_robust")]
)
def test_an_estimate_holds_the_exact_value(kind, estimator):
    best = offshift.solve(LAKE)

    found = offshift.estimate(offshift.collect(LAKE, best, kind, rows=50_000), best, estimator)

    assert 0.35 < found.low < 0.542026 < found.high < 0.7


def balancing(epsilon):
    def policy(seen):
        return np.eye(2)[(seen[:, 2] + 0.3 * seen[:, 3] > 0) * 1] * (1 - epsilon) + epsilon / 2

    return policy


@pytest.mark.parametrize(("epsilon", "informative"), [(0.8, True), (0, False)])
def test_importance_sampling_needs_no_counts(epsilon, informative):
    policy = balancing(epsilon)

    found = offshift.estimate(offshift.collect(POLE, rows=60_000), policy, "weighted_is")

    assert found.low < offshift.evaluate(POLE, policy, episodes=1000).value <= found.high
    assert found.informative == informative == (found.high - found.low < 5)


def test_importance_sampling_needs_episodes():
    with pytest.raises(InputError, match="needs episodes"):
        offshift.estimate(
            offshift.collect(LAKE, kind="uniform"), offshift.solve(LAKE), "weighted_is"
        )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [(2, [2, np.nan, np.nan]), ((2, 1, 3), [2, 1, 3]), (offshift.Estimate(2, 1, 3), [2, 1, 3])],
)
def test_a_users_estimator_may_answer_in_three_ways(answer, expected):
    data, best = offshift.collect(LAKE, rows=10), offshift.solve(LAKE)

    found = offshift.estimate(data, best, lambda data, policy, rng: answer)

    np.testing.assert_equal([found.value, found.low, found.high], expected)
    with pytest.raises(InputError, match="must return"):
        offshift.estimate(data, best, lambda data, policy, rng: None)
