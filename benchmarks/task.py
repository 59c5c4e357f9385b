"""What both sides of a comparison share. It runs in either environment, without PyTorch."""

import json
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np

from offshift.worlds.gridworld import Board
from offshift.worlds.gridworld_exact import greedy_policy, neighbour_policy, score

BOARD = Board(4)
GAMMA = 0.9
# The thesis's logs, and its Q-learning's length.
LAKE_GAMMA, TRAJECTORIES, STEPS, EXPLORATION = 0.99, 400, 250, 0.2
Q_LEARNING = {"gamma": 0.95, "steps": 25_000, "episode_steps": 99}
RUNS, LEARNING_RATE, EPSILON = 200, 0.1, 0.5
# CQL's update, on three networks: the first on the board's log, and the others on CartPole's.
_FIT = {"updates": 4000, "target_every": 25, "learning_rate": 0.005, "final_learning_rate": 5e-5}
UPDATES = {
    "update_board": _FIT | {"hidden": [128, 32], "batch": 256},
    "update_small": _FIT | {"hidden": [64, 64], "batch": 128},
    "update_wide": _FIT | {"hidden": [256, 256], "batch": 128},
}
UPDATE_COLUMNS = ("inputs", "actions", "rewards", "discounts", "next_inputs")
# Estimating on CartPole: how often each policy acts at random, and the size of a log.
LOGGED_EPSILON, TARGET_EPSILON, LOG_ROWS, TUNING_LOGS = 0.7, 0.4, 60_000, 3


class Task:
    """One seed's inputs, which `ours.py` left in a folder. A tuned work with no candidate tunes."""

    def __init__(self, folder, seed, candidate=None):
        self.candidate = None if candidate is None else int(candidate)
        self.folder, self.seed = Path(folder), int(seed)
        self.rng = np.random.default_rng(self.seed)

    def settings(self, name):
        return json.loads((self.folder / "settings.json").read_text())[name]

    def arrays(self, name):
        with np.load(self.folder / f"{name}.npz") as stored:
            return dict(stored)


def timed(action):
    """CPU seconds and the result. Imports and scoring stay outside."""
    start = time.process_time()
    result = action()
    return time.process_time() - start, result


def q_win_rate(q_function):
    return score(BOARD, greedy_policy(BOARD, q_function), 16)["win_rate"]


def value_win_rate(predict):
    values = np.asarray(predict(BOARD.decode(np.arange(BOARD.codes))), np.float32)
    return score(BOARD, neighbour_policy(BOARD, values), 16)["win_rate"]


def lake_value(task, q):
    """The exact value of the greedy policies of (runs, states, actions) tables, averaged."""
    lake = task.arrays("lake")
    best = q == q.max(axis=-1, keepdims=True)
    policy = best / best.sum(axis=-1, keepdims=True)
    onward = np.einsum("rsa,sat->rst", policy, lake["onward"])
    paid = (policy * lake["paid"]).sum(axis=-1, keepdims=True)
    values = np.linalg.solve(np.eye(q.shape[1]) - Q_LEARNING["gamma"] * onward, paid)
    return values[:, 0].mean()


def agreement(outputs, actions):
    """The share of rows in which the greedy action is the logged, one-hot one."""
    return np.mean(outputs.argmax(axis=1) == actions.argmax(axis=1))


def leaning(observations, epsilon):
    """The chances of a policy that pushes the cart towards the pole's lean, or at random."""
    right = observations[:, 2] + 0.3 * observations[:, 3] > 0
    return np.column_stack([~right, right]) * (1 - epsilon) + epsilon / 2


def cartpole_steps(act, episodes=200):
    """The mean length of each game's first episode. `act` maps observations to actions."""
    games = gymnasium.make_vec("CartPole-v1", episodes, "vector_entry_point")
    observations, running, steps = games.reset(seed=0)[0], np.ones(episodes, bool), 0
    while running.any():
        observations, _, terminated, truncated, _ = games.step(act(observations))
        steps += running.sum()
        running &= ~(terminated | truncated)
    return steps / episodes


def serve(works):
    """`python SIDE.py WORK FOLDER SEED [CANDIDATE]` prints [seconds, quality], if timed."""
    name, *arguments = sys.argv[1:]
    measured = [float(number) for number in works[name](Task(*arguments)) or ()]
    print(f"\n{json.dumps(measured)}")
