"""DQN (Mnih et al., 2015) in many games at once."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from offshift.datasets.transitions import Transitions
from offshift.files import Arrays
from offshift.learners.losses import td_error, td_targets
from offshift.learners.network_policy import NetworkPolicy
from offshift.mdp.model import Floats, Indices
from offshift.progress import with_progress
from offshift.settings.networks import Online
from offshift.worlds.observers import States
from offshift.worlds.world import Step, World, play


class Checkpoint(NamedTuple):
    """Where training stands.

    Attributes:
        progress: From 0 to 1.
        updates: So far.
        steps: Moves so far, over all the games.
        episodes: Finished so far.
        last_rewards: The last reward of each episode that finished since the checkpoint before.
        paid: All the rewards since then, exploration included.
        td_loss: The mean squared TD error of the last batch.
    """

    progress: float
    updates: int
    steps: int
    episodes: int
    last_rewards: Floats
    paid: float
    td_loss: float


class Agent:
    """Plays ε-greedily, keeps the latest transitions, and learns from batches of them.

    It trains `model` in place, from whatever weights that has: see `NetworkPolicy.q_network`.
    Use it inside its network's `training()`.
    """

    def __init__(
        self, world: World, model: NetworkPolicy, settings: Online, rng: np.random.Generator
    ) -> None:
        self.model, self.epsilon = model, settings.epsilon_at(0)
        self.updates = 0
        self._world, self._settings, self._rng = world, settings, rng
        self._optimizer = model.network.optimizer(settings.weight_decay)
        self._target = model.network.copy() if settings.target_every else model.network
        self._gradient = np.full((1, 1), np.nan, np.float32)
        self._replay: list[NDArray[Any]] = []
        self._stored, self._gamma = 0, np.float32(world.gamma)
        self._one_hot = np.eye(model.n_actions, dtype=np.float32)
        self._latest: tuple[States | None, Any] = None, None

    def play(self) -> Iterator[Step]:
        """Act for ever, on the model as it is at each step. Rows gain `q` and `explored`."""
        return play(self._world.games(self._settings.games, self._rng), self._act)

    def remember(self, log: Transitions) -> None:
        """Put a log's rows in the replay, or its last ones if it does not fit."""
        row = {name: column[-self._settings.replay :] for name, column in log.columns().items()}
        self._store(row | {"inputs": self._inputs(row["state"])}, np.arange(len(row["state"])))

    def learn_from(self, step: Step, learning_rate: float) -> None:
        if not len(moved := step.moved.nonzero()[0]):
            return
        self._store(step.columns, moved)
        if self._stored >= self._settings.batch:
            for _ in range(self._settings.updates_per_step):
                self._update(learning_rate)

    @property
    def td_loss(self) -> float:
        errors = self._gradient.sum(1) * (len(self._gradient) / 2 / self.model.reward_scale)
        return float(np.square(errors).mean())

    def _act(self, states: States) -> Arrays:
        network, rng, inputs = self.model.network, self._rng, self._inputs(states)
        q = network(inputs)
        explored = rng.random(len(q)) < self.epsilon
        actions = np.where(explored, rng.integers(q.shape[1], size=len(q)), q.argmax(axis=1))
        return {"inputs": inputs, "q": q, "explored": explored, "action": actions}

    def _inputs(self, states: States) -> Any:
        # One step's next states are mostly the very array that the next step acts in.
        if states is not self._latest[0]:
            self._latest = states, self.model.observer.inputs(states)
        return self._latest[1]

    def _store(self, row: Arrays, kept: Indices) -> None:
        columns = (
            row["inputs"],
            self._one_hot.take(row["action"], axis=0),
            self._inputs(row["next_state"]),
            (row["reward"][:, None] * self.model.reward_scale).astype(np.float32),
            self._gamma * ~row["terminated"][:, None],
        )
        capacity = self._settings.replay
        if not self._replay:
            self._replay = [np.empty((capacity, new.shape[1]), new.dtype) for new in columns]
        while len(kept):
            first = self._stored % capacity
            fitting, kept = kept[: capacity - first], kept[capacity - first :]
            for column, new in zip(self._replay, columns, strict=True):
                column[first : first + len(fitting)] = new.take(fitting, axis=0)
            self._stored += len(fitting)

    def _update(self, learning_rate: float) -> None:
        settings, network = self._settings, self.model.network
        rows = self._rng.integers(min(self._stored, settings.replay), size=settings.batch)
        inputs, shares, next_inputs, *outcome = (column.take(rows, 0) for column in self._replay)
        targets = td_targets(self.model.best_score(self._target(next_inputs)), *outcome)
        if self.model.gap_widening:
            targets = self.model.widen(targets, self._target(inputs))
        self._gradient = self._optimizer.descend(td_error, (inputs, shares, targets), learning_rate)
        self.updates += 1
        if settings.target_every and self.updates % settings.target_every == 0:
            self._target = network.copy()


def train_dqn(
    world: World,
    model: NetworkPolicy,
    settings: Online,
    rng: np.random.Generator,
    checkpoints: Sequence[float],
    replay: Transitions | None = None,
) -> Iterator[Checkpoint]:
    """Train `model` in place, pausing as progress passes each checkpoint, of which the last is 1.

    The replay starts with the rows of `replay`, if given.
    """
    agent = Agent(world, model, settings, rng)
    if replay is not None:
        agent.remember(replay)
    steps = agent.play()
    moves, episodes, progress = 0, 0, 0.0
    for checkpoint in with_progress(checkpoints, "training"):
        last_rewards, paid = [np.empty(0)], 0.0
        with model.network.training():
            while progress < checkpoint:
                moved, row = step = next(steps)
                agent.learn_from(step, settings.rate_at(progress))
                last_rewards.append(row["reward"][row["terminated"] | row["truncated"]])
                episodes += len(last_rewards[-1])
                moves += int(np.count_nonzero(moved))
                paid += row["reward"].sum()
                done = agent.updates if settings.unit == "updates" else episodes
                progress = done / settings.duration
                agent.epsilon = settings.epsilon_at(progress)
        model.network.check_finite()
        finished = np.concatenate(last_rewards)
        yield Checkpoint(progress, agent.updates, moves, episodes, finished, paid, agent.td_loss)
