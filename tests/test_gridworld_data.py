import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from offshift.errors import InputError
from offshift.parquet import join_blocks, write_parquet
from offshift.settings.recipes import Recipe
from offshift.studies.gridworld.bridge import to_q_rows, to_transitions
from offshift.studies.gridworld.coverage import coverage
from offshift.studies.gridworld.preprocess import best_neighbour_bellman, preprocess
from offshift.studies.gridworld.q_rows import TARGETS, collect_uniform, q_rows, states_of
from offshift.studies.gridworld.user_files import read_dataset
from offshift.worlds import gridworld
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import (
    greedy_policy,
    neighbour_policy,
    optimal_q,
    score,
    visits,
)

BOARD = Board(4)
Q_STAR = optimal_q(BOARD, BOARD.decode(np.arange(BOARD.codes)))
DEFAULT = Recipe(visits="all", rows="reached", q_current="mean", bellman="own_q")
PAPER = Recipe(visits="last_greedy", rows="logged", q_current="last", bellman="paper")
LAYOUT = [10, 14, 15]


def teacher(states):
    return Q_STAR[BOARD.encode(states)]


def uniform(rows=None):
    return collect_uniform(BOARD, teacher, rows, np.random.default_rng(0))


def rows_at(players, q, **log):
    states = np.array([[player, *LAYOUT] for player in players])
    return q_rows(states, np.array(q, float)) | {name: np.array(v) for name, v in log.items()}


def targets(blocks, recipe=DEFAULT, from_play=False):
    done = preprocess(BOARD, blocks, recipe, gamma=0.9, from_play=from_play)
    return pd.DataFrame(join_blocks(done))


def lookup_win_rate(table, target):
    values = np.zeros(BOARD.codes, np.float32)
    values[BOARD.encode(states_of(table))] = table[target]
    return score(BOARD, neighbour_policy(BOARD, values), 16)["win_rate"]


def test_the_papers_worked_example():
    table = targets([rows_at([5], [[2, 8, 5, 4]])]).set_index("player")

    assert table["q_current"].dropna().to_dict() == {1: 2, 9: 8, 4: 5, 6: 4}
    assert table["bellman"].dropna().to_dict() == {5: pytest.approx(-1 + 0.9 * 8)}


def test_q_current_averages_unblocked_moves_out_of_live_states():
    # 9 is reached down from 5 and right from 8. Right from 9 is the wall. 14 is the goal.
    rows = rows_at(
        [5, 8, 9, 13, 14], [[0, 8, 0, 0], [0, 0, 0, 6], [0, 0, 0, 99], [4, 0, 0, 20], [0, 0, 77, 0]]
    )

    table = targets([rows]).set_index("player")

    assert table.loc[9, "q_current"] == (8 + 6 + 4) / 3
    assert table.loc[13, "q_current"] == 0
    assert table.loc[14, ["reward", "q_current", "bellman"]].tolist() == [10, 20, 10]
    assert table.loc[13, "bellman"] == 10  # Capped, from -1 + 0.9 * 20.
    assert 10 not in table.index


def test_an_optimal_teacher_gives_optimal_play_from_either_target():
    table = targets(uniform())

    assert (len(table), table["q_current"].isna().sum()) == (50_400, 376)
    for target in TARGETS:
        assert lookup_win_rate(table, target) == (43_680 - 208) / 43_680


def test_the_papers_uniform_recipe_equals_a_plain_loop():
    players = [cell for cell in range(16) if cell != 10]
    q = np.random.default_rng(0).uniform(-10, 12, (15, 4)).astype(np.float32)
    reward = dict.fromkeys(players, -1) | {14: 10, 15: -10}

    def moves(cell):
        inside = (cell >= 4, cell < 12, cell % 4 > 0, cell % 4 < 3)
        steps = enumerate(zip((cell - 4, cell + 4, cell - 1, cell + 1), inside, strict=True))
        return [(action, to) for action, (to, legal) in steps if legal and to != 10]

    current = {to: q[row, action] for row, at in enumerate(players) for action, to in moves(at)}
    best = {at: max((to for _, to in moves(at)), key=current.get) for at in players}
    bellman = {at: min(10, reward[to] + 0.9 * current[to]) for at, to in best.items()} | {14: 10}

    table = targets([rows_at(players, q)], PAPER).set_index("player")

    assert table["q_current"].to_dict() == pytest.approx(current)
    assert table["bellman"].to_dict() == pytest.approx(bellman, abs=1e-5)


def test_the_papers_non_uniform_recipe_drops_rows_and_the_goal():
    log = rows_at(
        [9, 0, 5, 9, 13, 5],
        [[0, 1, 0, 0], [0, 1, 0, 0], [0, 3, 0, 0], [0, 7, 0, 0], [2, 0, 0, 9], [0, 4, 0, 0]],
        episode=[0, 1, 2, 2, 2, 3],
        explored=[False] * 5 + [True],
    )

    table = targets([log], PAPER, from_play=True).set_index("player")
    with_ends = targets([log], PAPER.model_copy(update={"rows": "logged_and_ends"}), True)

    # 5's last visit was random, and 0 has no neighbour that is kept.
    assert table["q_current"].to_dict() == {9: 2, 13: 7}
    assert table["bellman"].to_dict() == pytest.approx({9: -1 + 0.9 * 7, 13: 10})
    assert with_ends["player"].tolist() == [9, 13, 14]


def test_the_block_size_changes_nothing(monkeypatch):
    whole, moves = targets(uniform(9000)), join_blocks(to_transitions(BOARD, uniform(9000)))

    monkeypatch.setattr(gridworld, "BLOCK_CODES", 1000)

    assert sum(len(block["player"]) for block in uniform(9000)) == 9000
    pd.testing.assert_frame_equal(targets(uniform(9000)), whole)
    np.testing.assert_equal(join_blocks(to_transitions(BOARD, uniform(9000))), moves)


def test_a_log_bridges_to_the_moves_that_were_played():
    log = rows_at([9, 9, 13, 0], np.zeros((4, 4)), episode=[0, 0, 0, 1], action=[3, 1, 3, 1])

    moves = join_blocks(to_transitions(BOARD, [log]))

    assert (moves["next_state"] % 16).tolist() == [9, 13, 14, 4]
    assert moves["step"].tolist() == [0, 1, 2, 0]
    assert moves["reward"].tolist() == [-1, -1, 10, -1]
    assert moves["next_action"].tolist() == [1, 3, -1, -1]
    assert moves["terminated"].tolist() == [False, False, True, False]
    assert moves["truncated"].tolist() == [False, False, False, True]


def test_uniform_rows_bridge_to_transitions_and_back():
    moves = join_blocks(to_transitions(BOARD, uniform()))

    # With a′ greedy, the optimal Q satisfies the SARSA equation on every transition.
    ahead = Q_STAR[moves["next_state"], moves["next_action"]] * ~moves["terminated"]
    assert len(ahead) == 4 * 43_680
    np.testing.assert_allclose(
        Q_STAR[moves["state"], moves["action"]], moves["reward"] + 0.9 * ahead
    )
    back = pd.DataFrame(join_blocks(to_q_rows(BOARD, [moves], teacher)))
    assert len(back) == len(back.merge(pd.DataFrame(join_blocks(uniform())))) > 50_000


def test_coverage_of_a_small_log_and_of_everything():
    policy = greedy_policy(BOARD, teacher)
    counts = visits(BOARD, policy, 16)
    log = rows_at([9, 9, 13, 0], np.zeros((4, 4)), episode=[0] * 4, action=[3, 1, 0, 0])
    at = {cell: counts[BOARD.encode(np.array([cell, *LAYOUT]))] for cell in (9, 13, 0)}

    small, _ = coverage(BOARD, [log], policy, counts)
    full, _ = coverage(BOARD, uniform(), policy, counts)

    assert [small[name] for name in ("rows", "states", "pairs", "entropy_bits")] == [4, 3, 4, 1.5]
    assert small["optimal_states_covered"] == sum(at.values()) / counts.sum()
    # Only the move down from 9 is the optimal policy's.
    assert small["optimal_pairs_covered"] == at[9] / counts.sum()
    assert full["pair_share"] == full["optimal_pairs_covered"] == 1
    assert full["entropy_bits"] == pytest.approx(np.log2(50_400))


AUTHORS = (
    ",Player,Goal,Wall,Pit,Q_Current,Reward_Current,Bellman_Operator\n0,2,11,15,8,4.5,-1.0,4.25\n"
)


def read(tmp_path, text, board=BOARD):
    (tmp_path / "rows.csv").write_text(text)
    return pd.DataFrame(join_blocks(read_dataset(str(tmp_path / "rows.csv"), board)))


def test_the_authors_column_names_are_accepted(tmp_path):
    assert read(tmp_path, AUTHORS).to_dict("records") == [
        {
            "player": 2,
            "wall": 15,
            "goal": 11,
            "pit": 8,
            "reward": -1,
            "q_current": 4.5,
            "bellman": 4.25,
        }
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AUTHORS + "1,16,11,15,8,1,-1,1\n", r"row 3, column 'Player'.*not a cell"),
        (AUTHORS + "1,15,11,15,8,1,-1,1\n", r"row 3, column 'Wall'"),
        (AUTHORS + "1,2,8,15,8,1,-1,1\n", r"row 3, column 'Pit'"),
        (AUTHORS + "1,2,11,15,8,NaN,-1,1\n", r"row 3, column 'Q_Current'"),
        (AUTHORS + "1,8,11,15,8,1,10,1\n", r"row 3, column 'Reward_Current'"),
        (AUTHORS.replace("Bellman_Operator", "other"), "lacks bellman"),
        (AUTHORS.replace("Pit", "other"), "pit"),
    ],
)
def test_a_bad_file_is_refused_with_its_row(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"rows\.csv.*{message}"):
        read(tmp_path, text)


def test_a_file_from_a_smaller_board_is_refused(tmp_path):
    with pytest.raises(InputError, match="not from a 5×5 board"):
        read(tmp_path, AUTHORS, Board(5))


def test_our_own_files_read_back(tmp_path):
    log = rows_at(
        [9, 13], [[1, 2, 3, 4]] * 2, episode=[0, 0], action=[1, 3], explored=[True, False]
    )
    done = {name: column.to_numpy() for name, column in targets([log]).items()}

    for rows in (log, done, join_blocks(uniform(50))):
        write_parquet(tmp_path / "rows.parquet", [rows], settings={})
        np.testing.assert_equal(
            join_blocks(read_dataset(str(tmp_path / "rows.parquet"), BOARD)), rows
        )


@pytest.mark.skipif("OFFSHIFT_PUBLISHED" not in os.environ, reason="needs the authors' files")
def test_the_papers_recipe_rebuilds_the_published_bellman_column():
    path = Path(os.environ["OFFSHIFT_PUBLISHED"], "DatasetAfterUniform.csv")
    rows = join_blocks(read_dataset(str(path), BOARD))
    codes, q_current = BOARD.encode(states_of(rows)), np.full(BOARD.codes, np.nan)
    q_current[codes] = rows["q_current"]

    bellman = best_neighbour_bellman(BOARD, BOARD.decode(np.arange(BOARD.codes)), q_current, 0.9)

    np.testing.assert_allclose(bellman[codes], rows["bellman"], rtol=0, atol=1e-6)
