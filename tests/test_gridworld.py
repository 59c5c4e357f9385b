import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from offshift.errors import InputError
from offshift.worlds.gridworld import Board, is_live, is_possible, rewards
from offshift.worlds.gridworld_env import GridworldEnv, GridworldVectorEnv
from offshift.worlds.gridworld_exact import (
    greedy_policy,
    neighbour_policy,
    optimal_q,
    score,
    visits,
)
from offshift.worlds.gridworld_ids import ENV_IDS
from offshift.worlds.minigrid_env import MiniGridworldEnv, score_in_minigrid

UP, DOWN, LEFT, RIGHT = range(4)


def all_starts(board):
    states = board.decode(np.arange(board.codes))
    return states[is_possible(states) & is_live(states)]


def optimal(board):
    return greedy_policy(board, lambda states: optimal_q(board, states))


@pytest.mark.parametrize(
    ("state", "action", "cell", "reward"),
    [
        ([0, 5, 14, 7], UP, 0, -1),  # The edge.
        ([4, 5, 14, 7], RIGHT, 4, -1),  # The wall.
        ([4, 5, 14, 7], LEFT, 4, -1),  # Rows do not wrap round.
        ([3, 5, 14, 7], DOWN, 7, -10),
        ([10, 5, 14, 7], DOWN, 14, 10),
        ([10, 5, 14, 7], LEFT, 9, -1),
    ],
)
def test_a_move_follows_the_rules(state, action, cell, reward):
    moved = Board(4).move(np.array(state), np.array(action))

    assert moved.tolist() == [cell, *state[1:]]
    assert rewards(moved) == reward


def test_codes_run_over_pit_wall_goal_and_player():
    board, states = Board(10), np.array([[99, 98, 97, 96], [1, 2, 3, 4]])

    assert board.encode(states).tolist() == [96_98_97_99, 4_02_03_01]
    np.testing.assert_array_equal(board.decode(board.encode(states)), states)


@pytest.mark.parametrize(
    ("size", "rows", "starts", "unwinnable"),
    [(4, 50_400, 43_680, 208), (5, 331_200, 303_600, 352), (6, 1_499_400, 1_413_720, 528)],
)
def test_the_optimal_policy_loses_only_unwinnable_starts(size, rows, starts, unwinnable):
    board = Board(size)

    result = score(board, optimal(board), max_moves=16)

    assert sum(is_possible(states).sum() for _, states in board.blocks()) == board.rows == rows
    assert result["games"] == board.starts == starts
    assert result["win_rate"] == (starts - unwinnable) / starts


def test_optimal_values_discount_the_shortest_path():
    board = Board(4)
    q = optimal_q(board, board.decode(np.arange(board.codes)))

    # Up hits the edge, down reaches the pit, left is one move from the goal, right is three.
    one, two, three = -1 + 0.9 * 10, -1 + 0.9 * 8, -1 + 0.9 * 6.2
    np.testing.assert_allclose(q[board.encode(np.array([2, 15, 0, 6]))], [two, -10, one, three])


def test_exact_scores_and_visits_equal_those_of_playing_each_game():
    board = Board(3)
    policy = np.random.default_rng(0).integers(4, size=board.codes).astype(np.uint8)
    env, games, counts = GridworldEnv(3, max_moves=5), [], np.zeros(board.codes, int)
    for start in all_starts(board):
        state, paid, over = env.reset(options={"start": start})[0], [], False
        while not over:
            counts[board.encode(state)] += 1
            state, reward, terminated, truncated, _ = env.step(policy[board.encode(state)])
            paid.append(reward)
            over = terminated or truncated
        games.append((paid[-1] == 10, sum(paid), len(paid)))

    result = score(board, policy, max_moves=5)

    np.testing.assert_allclose([result[m] for m in ("win_rate", "acr", "ael")], np.mean(games, 0))
    np.testing.assert_array_equal(visits(board, policy, max_moves=5), counts)


def test_a_value_model_avoids_blocked_moves_and_breaks_ties_by_order():
    board = Board(4)
    policy = neighbour_policy(board, np.full(board.codes, -50, np.float32))

    states = np.array([[5, 15, 14, 13], [0, 15, 14, 13], [0, 4, 14, 13]])
    assert policy[board.encode(states)].tolist() == [UP, DOWN, RIGHT]


@pytest.mark.parametrize("name", ENV_IDS)
def test_gymnasium_accepts_and_renders_the_environment(name, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = gymnasium.make(ENV_IDS[name], size=5, render_mode="rgb_array")

    check_env(env.unwrapped)

    env.reset(seed=0)
    assert len(np.unique(env.render().reshape(-1, 3), axis=0)) >= 5


def test_the_board_prints_as_text():
    env = GridworldEnv(3, render_mode="ansi")
    env.reset(options={"start": [0, 4, 8, 2]})

    assert env.render() == "P . -\n. W .\n. . +\n"


@pytest.mark.parametrize("start", [[0, 0, 1, 2], [1, 0, 1, 2], [0, 1, 2, 16]])
def test_an_impossible_start_is_refused(start):
    with pytest.raises(InputError, match="four different cells"):
        GridworldEnv().reset(options={"start": start})


def test_the_array_environment_steps_as_gymnasiums_own_vectoriser_does():
    native = gymnasium.make_vec(ENV_IDS["custom"], 1, max_moves=3)
    wrapped = gymnasium.make_vec(ENV_IDS["custom"], 1, "sync", max_moves=3)
    assert isinstance(native, GridworldVectorEnv)

    np.testing.assert_array_equal(native.reset(seed=3)[0], wrapped.reset(seed=3)[0])
    for actions in np.random.default_rng(0).integers(4, size=(300, 1)):
        np.testing.assert_equal(native.step(actions)[:4], wrapped.step(actions)[:4])


def test_starts_are_uniform():
    board = Board(3)
    starts = board.random_starts(100 * board.starts, np.random.default_rng(0))

    codes, counts = np.unique(board.encode(starts), return_counts=True)

    np.testing.assert_array_equal(codes, board.encode(all_starts(board)))
    assert counts.var() == pytest.approx(100, rel=0.1)


def test_minigrid_agrees_on_every_state_and_action():
    starts = all_starts(Board(4))
    ours, minigrid = GridworldVectorEnv(len(starts)), MiniGridworldEnv()
    expected, found = [], []
    for action in range(4):
        ours.reset(options={"start": starts})
        expected.append(np.column_stack(ours.step(np.full(len(starts), action))[:4]))
    for start in starts:
        minigrid.reset(options={"start": start})
        place = minigrid.agent_pos
        for action in range(4):
            minigrid.agent_pos, minigrid.step_count = place, 0
            state, *outcome, _ = minigrid.step(action)
            found.append([*state.tolist(), *outcome])

    np.testing.assert_array_equal(np.reshape(found, (-1, 4, 7)), np.stack(expected, axis=1))


def test_whole_games_end_the_same_way_in_minigrid():
    board = Board(3)
    policy = np.random.default_rng(1).integers(4, size=board.codes).astype(np.uint8)

    result = score_in_minigrid(board, policy, all_starts(board), max_moves=6)

    assert result == score(board, policy, max_moves=6) | {"same_as_custom": 1}
