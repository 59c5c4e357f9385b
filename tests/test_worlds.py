from functools import cache

import numpy as np
import pytest

import offshift
from offshift.errors import InputError
from offshift.worlds import minigrid_search
from offshift.worlds.gridworld import is_live, is_possible
from offshift.worlds.gridworld_exact import optimal_q, score

GRIDWORLD = "offshift.worlds.gridworld_env:Gridworld-v0"


@cache
def minigrid(task, **settings):
    return offshift.make_world(f"MiniGrid-{task}-v0", gamma=0.95, **settings)


def real_returns(world, policy, episodes):
    env, rng, returns = world.make_env(), np.random.default_rng(0), np.zeros(episodes)
    for episode in range(episodes):
        shown, over = env.reset(seed=episode)[0], False
        while not over:
            shown, reward, terminated, truncated, _ = env.step(policy.act(shown, rng))
            returns[episode] += reward
            over = terminated or truncated
    return returns


@pytest.fixture
def few_resets(monkeypatch):
    monkeypatch.setattr(minigrid_search, "RESETS", 100)


# From an independent breadth-first search.
@pytest.mark.parametrize(
    ("task", "starts", "states", "optimum"),
    [
        ("Empty-8x8", 1, 140, 0.961328),
        ("LavaGapS7", 15, 1184, 0.952245),
        ("DoorKey-5x5", 48, 520, 0.964600),
        ("LavaCrossingS9N1", 42, 7008, 0.960516),
    ],
)
def test_a_search_finds_a_stock_tasks_optimum(task, starts, states, optimum):
    world = minigrid(task)

    best = offshift.evaluate(world, offshift.solve(world))

    assert (np.count_nonzero(world.mdp.start), world.mdp.n_states) == (starts, states)
    assert best.exact and best.task_return == pytest.approx(optimum, abs=1e-6)


def test_a_listed_task_pays_one_for_success():
    world = minigrid("Empty-8x8")

    # Five moves, a turn and five moves: the prize comes with the eleventh action.
    assert offshift.evaluate(world, offshift.solve(world)).value == pytest.approx(0.95**10)


@pytest.mark.parametrize("task", ["DistShift1", "Empty-Random-5x5", "MemoryS7"])
def test_an_exact_score_matches_real_play(task, few_resets):
    world = minigrid(task)
    policy = offshift.fit(offshift.collect(world, kind="uniform", rows=2000), "planning")

    returns = real_returns(world, policy, 40)

    exact = offshift.evaluate(world, policy).task_return
    assert exact > 0.9
    assert returns.mean() == pytest.approx(exact, abs=1e-9 + 4 * returns.std() / 40**0.5)


def test_a_policy_on_views_is_scored_exactly(few_resets):
    world = minigrid("LavaGapS7", observation="view")
    data = offshift.collect(world, offshift.solve(world), epsilon=0.3, rows=3000)
    policy = offshift.fit(data, "safe_improvement")

    returns, exact = real_returns(world, policy, 60), offshift.evaluate(world, policy)

    # The first column is the direction, which MiniGrid gives beside its image.
    assert len(np.unique(world.observer.rows[:, 1:], axis=0)) == 717
    assert returns.mean() == pytest.approx(exact.task_return, abs=4 * returns.std() / 60**0.5)
    with pytest.raises(InputError, match="look the same"):
        offshift.solve(world).act(world.make_env().reset()[0])


@pytest.mark.parametrize(
    ("twist", "reason"),
    [
        (None, "32 states, scored exactly"),
        ("rare slip", "moves at random"),
        ("global slip", "moves at random"),
        ("hidden prize", "grid does not show"),
        ("counts turns", "outside the grid"),
        ("late wind", "step count"),
        ("global memory", "real play departs"),
    ],
)
def test_a_random_or_hidden_element_is_never_called_exact(twist, reason, few_resets):
    world = offshift.make_world("own_worlds:Room-v0", kwargs={"twist": twist})

    assert reason in repr(world)
    assert offshift.evaluate(world, lambda seen: [2] * len(seen), episodes=2).exact == (not twist)


def test_a_task_past_the_size_limit_is_sampled(monkeypatch, few_resets):
    monkeypatch.setattr(minigrid_search, "MOST_STATES", 20)

    assert "more than 20 states" in repr(offshift.make_world("MiniGrid-Empty-5x5-v0"))


@pytest.mark.parametrize(
    ("counts", "weights"), [([105, 95], [0.5, 0.5]), ([150, 50], [0.75, 0.25])]
)
def test_starts_are_equal_unless_the_resets_say_otherwise(counts, weights):
    assert minigrid_search._start_weights(np.array(counts)).tolist() == weights


def test_a_cached_world_is_searched_once_for_the_same_settings(tmp_path, monkeypatch, few_resets):
    name, cached = "MiniGrid-Empty-5x5-v0", tmp_path / "room.npz"
    first = offshift.make_world(name, cache=cached)
    monkeypatch.setattr(minigrid_search, "MOST_STATES", 1)

    again = offshift.make_world(name, cache=cached)

    assert real_returns(again, offshift.solve(first), 1) == pytest.approx(1 - 0.9 * 5 / 100)
    assert "exactly" in repr(again)
    assert "sampling" in repr(offshift.make_world(name, gamma=0.5, cache=cached))


def test_a_cache_never_replaces_another_file(tmp_path):
    (tmp_path / "mine.npz").write_text("mine")

    with pytest.raises(InputError, match="will not be replaced"):
        offshift.make_world("FrozenLake-v1", cache=tmp_path / "mine.npz")


def test_the_gridworlds_blocks_agree_with_its_own_scoring():
    world = offshift.make_world(GRIDWORLD, gamma=0.9, kwargs={"size": 3})
    states = world.board.decode(np.arange(world.board.codes))
    best = offshift.solve(world)

    found = offshift.evaluate(world, best)

    values = optimal_q(world.board, states).max(axis=1)[is_possible(states) & is_live(states)]
    assert found.value == pytest.approx(values.mean())
    assert found.task_return == pytest.approx(score(world.board, best.table, 16)["acr"])


def test_a_model_file_is_a_world(tmp_path):
    rows = "state,action,next_state,probability,reward,terminated\na,go,a,0.5,1,0\na,go,a,0.5,0,1\n"
    (tmp_path / "coin.csv").write_text(rows)
    world = offshift.make_world(tmp_path / "coin.csv", gamma=0.8, start_states=["a"])

    found = offshift.evaluate(world, offshift.solve(world))

    # v = 0.5 * (1 + 0.8 v), and undiscounted v = 0.5 * (1 + v).
    assert (found.value, found.task_return) == pytest.approx((0.5 / 0.6, 1))
    assert real_returns(world, offshift.solve(world), 400).mean() == pytest.approx(1, abs=0.25)


def test_an_endless_undiscounted_policy_is_scored_up_to_the_time_limit():
    world = offshift.make_world("CliffWalking-v1", gamma=1, max_steps=50)

    assert offshift.evaluate(world, lambda seen: [0] * len(seen)).value == -50
    assert offshift.evaluate(world, offshift.solve(world)).value == pytest.approx(-13)


@pytest.mark.parametrize(("action", "steps"), [(1, 3), (0, 10)])
def test_a_users_class_is_sampled_with_its_own_actions_and_time_limit(action, steps):
    world = offshift.make_world("own_worlds:Corridor-v0", gamma=0.5)

    found = offshift.evaluate(world, lambda seen: [action] * len(seen), episodes=40)

    assert not found.exact
    assert (found.value, found.task_return) == pytest.approx((-2 + 2 * 0.5**steps, -steps))


def test_sampled_intervals_hold_a_known_value():
    # A fickle passenger hides Taxi's table, but changes nothing for a taxi that never picks up.
    settings = {"gamma": 0.9, "max_steps": 5}
    sampled = offshift.make_world("Taxi-v4", kwargs={"fickle_passenger": True}, **settings)

    def moves_or_drops(seen):
        return np.tile([0.5, 0, 0, 0, 0, 0.5], (len(seen), 1))

    found = [offshift.evaluate(sampled, moves_or_drops, episodes=20, seed=s) for s in range(3)]

    truth = -5.5 * (1 - 0.9**5) / 0.1
    assert sum(each.low < truth < each.high for each in found) >= 2
    assert all(2 < each.high - each.low < 12 for each in found)


@pytest.mark.parametrize(
    ("name", "most_games"),
    [
        ("CartPole-v1", 1024),
        ("Acrobot-v1", 16),
        ("Blackjack-v1", 16),
        ("MiniGrid-Dynamic-Obstacles-5x5-v0", 16),
    ],
)
def test_a_sampled_world_goes_down_the_whole_chain(name, most_games, tmp_path, few_resets):
    world = offshift.make_world(name, max_steps=20)
    data = offshift.collect(world, rows=200)
    offshift.fit(data, "bcq", updates=5).save(tmp_path / "policy.npz")

    policy = offshift.load_policy(tmp_path / "policy.npz")

    assert world.most_games == most_games
    assert policy.act(world.make_env().reset(seed=0)[0]) in range(world.n_actions)
    assert not offshift.evaluate(world, policy, episodes=4).exact
    with pytest.raises(InputError, match="Only a listed world"):
        offshift.solve(world)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("Pendulum-v1", {}, r"Pendulum-v1: its action space, Box.*is continuous"),
        ("Nowhere-v0", {}, "cannot make Nowhere-v0"),
        ("CartPole-v1", {"observation": "view"}, "observation must be full"),
        ("CartPole-v1", {"gamma": 2}, "gamma"),
        ("missing.csv", {}, "missing.csv"),
    ],
)
def test_a_world_that_cannot_be_made_says_why(name, settings, message):
    with pytest.raises(InputError, match=message):
        offshift.make_world(name, **settings)
