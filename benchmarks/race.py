"""Races to a goal, and the tuning that every side gets: the same candidates, on the same seeds.

A side is `learn(settings, seed, check)`. It calls `check` with its greedy policy, a function from
observations to actions, after every `CHECK_EVERY` updates. Checks are not timed.
"""

import math
import time
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from task import BOARD, cartpole_steps, q_win_rate

from offshift.worlds.gridworld_features import Features

CHECK_EVERY = 200
# DQN is fickle on CartPole, so two seeds would choose by luck.
TUNING_SEEDS = {"cartpole": range(101, 105), "doorkey": (101, 102), "board": (101, 102)}
# A run that has missed its goal by now counts as having taken this long.
MOST_SECONDS = 90
DOORKEY, DOORKEY_GAMMA = "MiniGrid-DoorKey-5x5-v0", 0.95


class Candidate(NamedTuple):
    """The rate falls to 0 over `duration` updates, and exploration over their first fifth."""

    games: int
    updates_per_step: int
    batch: int
    hidden: tuple[int, int]
    learning_rate: float
    target_every: int
    epsilon: float
    duration: int


EXPLORING_SHARE, REPLAY = 0.2, 100_000
CANDIDATES = {
    "cartpole": [
        Candidate(64, 1, 128, (64, 64), 0.003, 25, 0.1, 6000),
        Candidate(16, 1, 64, (64, 64), 0.003, 50, 0.05, 10_000),
        Candidate(256, 1, 256, (64, 64), 0.01, 10, 0.3, 3000),
        Candidate(256, 1, 256, (128, 64), 0.002, 25, 0.3, 10_000),
        Candidate(32, 1, 128, (64, 64), 0.001, 100, 0.05, 10_000),
        Candidate(64, 2, 64, (32, 32), 0.01, 50, 0.1, 6000),
        Candidate(64, 1, 128, (128, 128), 0.003, 100, 0.1, 4000),
        # Near RL Zoo's.
        Candidate(16, 8, 64, (256, 256), 0.0023, 128, 0.04, 25_000),
    ],
    "doorkey": [
        Candidate(16, 1, 128, (64, 64), 0.003, 50, 0.2, 10_000),
        Candidate(8, 1, 128, (128, 64), 0.003, 25, 0.1, 6000),
        Candidate(32, 2, 256, (128, 64), 0.005, 25, 0.3, 6000),
        Candidate(64, 1, 256, (64, 64), 0.01, 10, 0.3, 2000),
        Candidate(16, 1, 256, (128, 64), 0.001, 100, 0.3, 15_000),
        Candidate(256, 1, 256, (128, 64), 0.005, 25, 0.3, 2000),
    ],
    "board": [
        Candidate(256, 1, 256, (128, 32), 0.008, 50, 0.04, 4000),
        Candidate(256, 1, 256, (128, 32), 0.015, 25, 0.1, 2400),
        Candidate(512, 2, 256, (128, 32), 0.015, 50, 0.04, 3000),
        Candidate(256, 1, 512, (128, 32), 0.015, 25, 0.1, 2000),
        Candidate(128, 1, 128, (64, 32), 0.01, 50, 0.1, 6000),
        Candidate(512, 1, 1024, (128, 64), 0.02, 20, 0.1, 1200),
    ],
}


def doorkey_file(task):
    return task.folder.parent / "doorkey.npz"


def _cartpole_goal(task, act):
    return cartpole_steps(act, episodes=100) >= 475


def _doorkey_goal(task, act):
    from offshift.mdp.exact import policy_value

    mdp, seen, optimum = _doorkey(doorkey_file(task))
    return policy_value(mdp, np.eye(mdp.n_actions)[act(seen)], DOORKEY_GAMMA) >= 0.99 * optimum


@cache
def _doorkey(path):
    from offshift.mdp.exact import policy_value
    from offshift.worlds.world_file import load_world

    world = load_world(path)
    seen = world.observer.observations(np.arange(world.mdp.n_states))
    return world.mdp, seen, policy_value(world.mdp, world.solve().table, DOORKEY_GAMMA)


def _board_goal(task, act):
    observe = Features(BOARD, "offsets").observations
    return q_win_rate(lambda states: np.eye(4)[act(observe(states))]) >= 0.99


_GOALS = {"cartpole": _cartpole_goal, "doorkey": _doorkey_goal, "board": _board_goal}


class _Finished(Exception):
    pass


def _run(task, name, learn, settings, seed, started, limit):
    """Seconds to the goal, or infinity."""
    seconds = math.inf

    def check(act):
        nonlocal started, seconds
        paused = time.process_time()
        if paused - started > limit:
            raise _Finished
        if _GOALS[name](task, act):
            seconds = paused - started
            raise _Finished
        started += time.process_time() - paused

    with suppress(_Finished):
        learn(settings, seed, check)
    return seconds


def race(task, name, learn):
    """The seconds since the process began, and whether it got there. Or else the best candidate."""
    candidates = CANDIDATES[name]
    if task.candidate is not None:
        seconds = _run(task, name, learn, candidates[task.candidate], task.seed, 0, MOST_SECONDS)
        return min(seconds, time.process_time(), MOST_SECONDS), seconds < math.inf
    totals = []
    for settings in candidates:
        total, best = 0, min(totals, default=math.inf)
        for seed in TUNING_SEEDS[name]:
            if total < best:
                limit = min(best - total, MOST_SECONDS)
                total += _run(task, name, learn, settings, seed, time.process_time(), limit)
        totals.append(total)
    return np.argmin(totals), min(totals)
