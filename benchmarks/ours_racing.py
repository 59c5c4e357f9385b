"""offshift's side of each race. It stands apart so that it imports only what a user would."""

import numpy as np
from race import CHECK_EVERY, DOORKEY, DOORKEY_GAMMA, EXPLORING_SHARE, REPLAY, race
from task import GAMMA, serve

import offshift
from offshift.learners.teacher import teacher_stages
from offshift.settings.networks import Online


def _teach(make_world, **changes):
    def learn(chosen, seed, check):
        shared = {"exploring_share": EXPLORING_SHARE, "replay": REPLAY}
        settings = Online(**chosen._asdict() | {"hidden": list(chosen.hidden)} | shared | changes)
        checks = np.arange(CHECK_EVERY, chosen.duration + 1, CHECK_EVERY) / chosen.duration
        for stage in teacher_stages(make_world(), settings, np.random.default_rng(seed), checks):
            check(lambda seen, stage=stage: stage(seen).argmax(axis=1))

    return learn


def race_cartpole(task):
    return race(task, "cartpole", _teach(lambda: offshift.make_world("CartPole-v1")))


def race_doorkey(task):
    return race(task, "doorkey", _teach(lambda: offshift.make_world(DOORKEY, DOORKEY_GAMMA)))


def race_board(task):
    """Plain DQN, as the Gridworld study trains it."""
    name = "offshift.worlds.gridworld_env:Gridworld-v0"
    learn = _teach(lambda: offshift.make_world(name, GAMMA, max_steps=30), gap_widening=0)
    return race(task, "board", learn)


if __name__ == "__main__":
    serve(globals())
