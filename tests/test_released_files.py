"""Files that version 0.1.0 stored open whole. The expected figures are from its own tables."""

import shutil

import numpy as np
import pytest
from checkout import REPOSITORY

import offshift
from offshift.assessment.analysis import analyse
from offshift.datasets.transitions import load_transitions
from offshift.errors import InputError
from offshift.estimators.scoring import Estimators
from offshift.files import load_arrays, load_rows, read_json
from offshift.parquet import join_blocks, read_parquet
from offshift.readers.user_log import load_log
from offshift.studies.gridworld.bridge import action_table, to_transitions
from offshift.studies.gridworld.user_files import read_dataset
from offshift.worlds.evaluation_task import load_task
from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import score

FILES = REPOSITORY / "tests/released"
BOARD = Board(3)


@pytest.mark.parametrize(
    ("file", "target", "win_rate"),
    [
        ("dqn.policy.npz", None, 0.957010582010582),
        ("dqn.weights.npz", None, 0.957010582010582),
        ("linear.policy.npz", "bellman", 0.2761243386243386),
    ],
)
def test_a_policy_plays_as_it_did(file, target, win_rate):
    policy = offshift.load_policy(FILES / file, target)

    assert score(BOARD, action_table(policy.observer, policy), 16)["win_rate"] == win_rate


def test_a_policy_acts_in_the_real_environment():
    world = offshift.make_world("offshift.worlds.gridworld_env:Gridworld-v0", kwargs={"size": 3})
    table, start = load_arrays(FILES / "dqn.policy.npz")["policy"], np.array([0, 4, 2, 8])

    shown = world.make_env().reset(options={"start": start})[0]

    assert offshift.load_policy(FILES / "dqn.policy.npz").act(shown) == table[BOARD.encode(start)]


@pytest.mark.parametrize(
    ("file", "message"),
    [("linear.policy.npz", "target='q_current' or 'bellman'"), ("frozenlake.npz", "no policy")],
)
def test_a_file_that_is_not_one_policy_says_so(file, message):
    with pytest.raises(InputError, match=message):
        offshift.load_policy(FILES / file)


def test_a_world_and_its_log_give_the_stored_estimate():
    task, log = load_task(FILES / "frozenlake.npz"), load_transitions(FILES / "behavior.parquet")
    world = offshift.make_world(FILES / "frozenlake.npz", gamma=0.99)
    stored = load_rows(FILES / "estimates.json")[0]

    assert len(log) == 200
    assert Estimators(task, [])(log)["dice"].value == pytest.approx(stored["value"])
    assert offshift.evaluate(world, offshift.solve(world)).value == pytest.approx(stored["truth"])


def test_q_rows_bridge_to_the_stored_transitions():
    moves = join_blocks(to_transitions(BOARD, read_dataset(f"{FILES}/non_uniform.parquet", BOARD)))
    targets = join_blocks(read_dataset(f"{FILES}/default.preprocessed.parquet", BOARD))

    np.testing.assert_equal(moves, read_parquet(FILES / "non_uniform.transitions.parquet"))
    assert [np.isfinite(targets[name]).sum() for name in ("q_current", "bellman")] == [90, 72]


def test_an_assessments_log_opens_and_its_folder_can_be_reused(tmp_path):
    log = load_log(FILES / "assess" / "transitions.npz")
    stored = read_json(FILES / "assess" / "summary.json")
    shutil.copytree(FILES / "assess", tmp_path, dirs_exist_ok=True)

    behavior = analyse(log, stored["gamma"], print).behavior.main.value
    assert (len(log.rows), behavior) == (119, pytest.approx(stored["estimates"][0]["value"]))
    assert load_arrays(FILES / "assess" / "improvement.npz")["policy"].shape == log.shape
    trials = FILES.parents[1] / "examples" / "trials.csv"
    offshift.assess(trials, gamma=0.9, policy=FILES / "assess" / "policy.csv").save(tmp_path)
