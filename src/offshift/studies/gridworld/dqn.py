"""DQN (Mnih et al., 2015) on many boards at once: the paper's Algorithm 2.

The pit ends a game, as the paper's text says. Its code bootstraps through the pit.
"""

from collections.abc import Iterator
from typing import NamedTuple

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray

from offshift.files import Row
from offshift.learners.network import Optimizer, training
from offshift.learners.q_update import q_update, td_targets
from offshift.progress import with_progress
from offshift.settings.networks import Dqn
from offshift.studies.gridworld.board_network import BoardNetwork
from offshift.worlds.gridworld import ACTIONS, GOAL_REWARD, Board, States
from offshift.worlds.gridworld_ids import ENV_IDS

CURVE_POINTS = 50


class Step(NamedTuple):
    """One move on every board. Where `moved` is false, the board only restarted."""

    moved: NDArray[np.bool_]
    states: States
    q: NDArray[np.float32]
    actions: NDArray[np.intp]
    explored: NDArray[np.bool_]
    rewards: NDArray[np.float64]
    next_states: States
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]


class ReplayLearner:
    """Keeps the latest transitions, and learns from batches of them."""

    def __init__(self, model: BoardNetwork, settings: Dqn, rng: np.random.Generator):
        self.updates = 0
        self.errors = torch.full((1,), torch.nan)
        self._model, self._settings, self._rng = model, settings, rng
        self._optimizer = Optimizer(model.network, weight_decay=settings.weight_decay)
        self._target = model.network.copy() if settings.target_every else model.network
        self._columns: list[NDArray[np.generic]] = []
        self._stored = 0

    def observe(self, step: Step, learning_rate: float) -> None:
        moved, features = step.moved, self._model.features
        if not moved.any():
            return
        self._store(
            features(step.states[moved]),
            step.actions[moved, None],
            features(step.next_states[moved]),
            step.rewards[moved, None].astype(np.float32),
            np.float32(self._settings.gamma) * ~step.terminated[moved, None],
        )
        if self._stored >= self._settings.batch:
            self._learn(learning_rate)

    def _store(self, *columns: NDArray[np.generic]) -> None:
        capacity = self._settings.replay
        if not self._columns:
            self._columns = [np.empty((capacity, new.shape[1]), new.dtype) for new in columns]
        slots = np.arange(self._stored, self._stored + len(columns[0])) % capacity
        for column, new in zip(self._columns, columns, strict=True):
            column[slots] = new
        self._stored += len(slots)

    def _learn(self, learning_rate: float) -> None:
        settings = self._settings
        for _ in range(settings.updates_per_step):
            rows = self._rng.integers(min(self._stored, settings.replay), size=settings.batch)
            inputs, actions, *outcome = (
                self._model.tensor(column.take(rows, axis=0)) for column in self._columns
            )
            targets = td_targets(self._target, *outcome)
            self.errors = q_update(self._optimizer, inputs, actions, targets, learning_rate)
            self.updates += 1
            if settings.target_every and self.updates % settings.target_every == 0:
                self._target.weights.copy_(self._model.network.weights)


def play(model: BoardNetwork, settings: Dqn, rng: np.random.Generator) -> Iterator[Step]:
    """Act ε-greedily for ever, on the model as it is at each step."""
    boards = settings.boards
    envs = gymnasium.make_vec(
        ENV_IDS[settings.env], boards, size=model.features.board.size, max_moves=settings.max_moves
    )
    states, _ = envs.reset(seed=int(rng.integers(2**31)))
    moved = np.ones(boards, bool)
    while True:
        q = model(states)
        explored = rng.random(boards) < settings.epsilon
        actions = np.where(explored, rng.integers(len(ACTIONS), size=boards), q.argmax(axis=1))
        next_states, rewards, terminated, truncated, _ = envs.step(actions)
        yield Step(moved, states, q, actions, explored, rewards, next_states, terminated, truncated)
        states, moved = next_states, ~(terminated | truncated)


@training()
def train_dqn(
    board: Board, settings: Dqn, rng: np.random.Generator
) -> tuple[BoardNetwork, list[Row]]:
    """Return the Q-network and its learning curve. The curve's games include exploration."""
    model = BoardNetwork.random(board, settings, len(ACTIONS), rng)
    learner, steps = ReplayLearner(model, settings, rng), play(model, settings, rng)
    curve: list[Row] = []
    episodes, progress = 0, 0.0
    for point in with_progress(range(1, CURVE_POINTS + 1), "training"):
        games, wins, paid = 0, 0, 0.0
        while progress < point / CURVE_POINTS:
            step = next(steps)
            learner.observe(step, settings.rate_at(progress))
            games += int(np.count_nonzero(step.terminated | step.truncated))
            wins += int(np.count_nonzero(step.rewards == GOAL_REWARD))
            paid += step.rewards.sum()
            done = learner.updates if settings.unit == "updates" else episodes + games
            progress = done / settings.duration
        episodes += games
        if games:
            curve.append(
                {
                    "updates": learner.updates,
                    "episodes": episodes,
                    "win_rate": wins / games,
                    "acr": paid / games,
                    "td_loss": learner.errors.square().mean().item(),
                }
            )
    model.network.check_finite()
    return model, curve
