"""Non-uniform collection: log the teacher's ε-greedy play."""

import numpy as np

from offshift.files import Arrays
from offshift.learners.network import training
from offshift.parquet import join_blocks, take
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.studies.gridworld.dqn import ReplayLearner, play
from offshift.studies.gridworld.q_rows import q_rows

# Many tiny arrays left among an update's large ones would fragment the heap, by gigabytes.
_STEPS_PER_JOIN = 256


@training()
def collect_play(
    teacher: BoardNetwork, settings: Dqn, rng: np.random.Generator, *, episodes: int, learn: bool
) -> Arrays:
    """Log whole episodes, with the Q-values that each move was chosen from.

    These are the first episodes to start: the first to finish would favour short games. With
    `learn`, the teacher goes on at its final learning rate, from an empty replay.
    """
    learner = ReplayLearner(teacher, settings, rng)
    episode, started = np.arange(settings.boards, dtype=np.int32), settings.boards
    parts: list[Arrays] = []
    joined: list[Arrays] = []
    for step in play(teacher, settings, rng):
        columns = {
            "states": step.states,
            "q": step.q,
            "episode": episode,
            "action": step.actions.astype(np.uint8),
            "explored": step.explored,
        }
        parts.append(take(columns, step.moved & (episode < episodes)))
        if len(parts) == _STEPS_PER_JOIN:
            joined, parts = [*joined, join_blocks(parts)], []
        over = np.flatnonzero(step.terminated | step.truncated)
        episode[over] = started + np.arange(len(over))
        started += len(over)
        if episode.min() >= episodes:
            break
        if learn:
            learner.observe(step, settings.final_learning_rate)
    teacher.network.check_finite()
    log = join_blocks(joined + parts)
    log = take(log, log["episode"].argsort(kind="stable"))
    return q_rows(log.pop("states"), log.pop("q")) | log
