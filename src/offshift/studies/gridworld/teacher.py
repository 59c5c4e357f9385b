"""The paper's Algorithm 2: a DQN on the board, and logs of its ε-greedy play.

The pit ends a game, as the paper's text says. Its code bootstraps through the pit.
"""

import numpy as np

from offshift.files import Arrays, Row
from offshift.learners.dqn import Agent, train_dqn
from offshift.learners.network_policy import NetworkPolicy
from offshift.parquet import join_blocks, take
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.q_rows import q_rows
from offshift.worlds.gridworld import GOAL_REWARD, Board
from offshift.worlds.gridworld_features import Features
from offshift.worlds.gridworld_world import GridworldWorld

CURVE_POINTS = 50
# Many tiny arrays left among an update's large ones would fragment the heap, by gigabytes.
_STEPS_PER_JOIN = 256


def train_on_board(
    board: Board, settings: Dqn, rng: np.random.Generator
) -> tuple[NetworkPolicy, list[Row]]:
    """Return the Q-network and its learning curve. The curve's games include exploration."""
    world = _world(board, settings)
    model = NetworkPolicy.untrained(world.observer, world.n_actions, settings, rng)
    checkpoints = [point / CURVE_POINTS for point in range(1, CURVE_POINTS + 1)]
    return model, [
        {
            "updates": point.updates,
            "episodes": point.episodes,
            "win_rate": np.count_nonzero(point.last_rewards == GOAL_REWARD) / games,
            "acr": point.paid / games,
            "td_loss": point.td_loss,
        }
        for point in train_dqn(world, model, settings.online(), rng, checkpoints)
        if (games := len(point.last_rewards))
    ]


def log_q_rows(
    board: Board,
    teacher: NetworkPolicy,
    settings: Dqn,
    rng: np.random.Generator,
    *,
    episodes: int,
    learn: bool,
) -> Arrays:
    """Log whole episodes, with the Q-values that each move was chosen from.

    These are the first episodes to start: the first to finish would favour short games. With
    `learn`, the teacher goes on at its final learning rate, from an empty replay.
    """
    agent = Agent(_world(board, settings), teacher, settings.online(), rng)
    parts: list[Arrays] = []
    joined: list[Arrays] = []
    with teacher.network.training():
        for step in agent.play():
            row, wanted = step.columns, step.columns["episode"] < episodes
            columns = {
                "state": row["state"],
                "q": row["q"],
                "episode": row["episode"].astype(np.int32),
                "action": row["action"].astype(np.uint8),
                "explored": row["explored"],
            }
            parts.append(take(columns, wanted & step.moved))
            if len(parts) == _STEPS_PER_JOIN:
                joined, parts = [*joined, join_blocks(parts)], []
            if not wanted.any():
                break
            if learn:
                agent.learn_from(step, settings.final_learning_rate)
    teacher.network.check_finite()
    log = join_blocks(joined + parts)
    log = take(log, log["episode"].argsort(kind="stable"))
    return q_rows(board.decode(log.pop("state")), log.pop("q")) | log


def _world(board: Board, settings: Dqn) -> GridworldWorld:
    features = Features(board, settings.features)
    return GridworldWorld.of(features, settings.env, settings.gamma, settings.max_moves)
