"""Fitted Q for measured states: a network learns features, and a linear solve finishes the job.

Plain fitted Q evaluation needs as many regressions as the horizon is long. Here each regression
is followed by least-squares TD (Lagoudakis and Parr, 2003) on the network's last hidden layer,
which jumps to the fixed point, so that a few rounds are enough.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from offshift.datasets.measured_log import Fold, MeasuredLog
from offshift.learners.early_stopping import train_until_stale
from offshift.learners.kernels import Singles
from offshift.learners.losses import td_error
from offshift.learners.network import Network, random_network
from offshift.mdp.model import Floats, Indices

# From a model and its basis at some points to a policy's probabilities there.
Chooser = Callable[["QModel", Singles], Floats]

WIDTH, FEWEST_UNITS = 64, 16
# Actions times basis functions, at most.
MOST_UNKNOWNS = 700
WEIGHT_DECAY = 0.3
LEARNING_RATE = 0.005
# Ridge penalties on what the linear solve adds to the network, in rows.
PENALTIES = (1e5, 1e3, 30.0, 1.0, 0.01)


class Effort(NamedTuple):
    learning_rate: float
    updates: int
    rng: np.random.Generator


@dataclass(frozen=True)
class QModel:
    """Q is `basis @ head`, in the reward's units.

    Attributes:
        network: Its outputs are a value, then each action's difference from it.
        head: (basis, actions).
        doubt: For each action, a root of the covariance of its head, (actions, basis, basis).
    """

    network: Network
    head: Floats
    doubt: Singles

    def basis(self, inputs: Singles) -> Singles:
        """The last hidden layer, the inputs if there is room, the network's value, and 1."""
        basis = np.ones((len(inputs), len(self.head)), dtype=np.float32)
        width = self.network.sizes[-2]
        for first in range(0, len(inputs), 2048):
            part = slice(first, first + 2048)
            *_, hidden, outputs = self.network.activations(inputs[part])
            basis[part, :width], basis[part, -2] = hidden, outputs[:, 0]
        basis[:, width:-2] = inputs[:, : len(self.head) - width - 2]
        return basis

    def q(self, basis: Singles) -> Floats:
        # The constant may dwarf the rest, and single precision would then lose them.
        return np.asarray(basis[:, :-1] @ self.head[:-1].astype(np.float32) + self.head[-1])

    def errors(self, basis: Singles) -> Floats:
        """The standard error of each Q."""
        return np.column_stack([np.linalg.norm(basis @ root, axis=1) for root in self.doubt])


class FittedQ:
    """Fits one fold's models.

    Attributes:
        points: Those of the training rows, and those that they lead to.
        here: Each training row's place among them.
        weight: Each training row's weight.
    """

    def __init__(self, log: MeasuredLog, fold: Fold, balance: Floats) -> None:
        """`balance` weighs the fold's training rows, to undo propensities that the state lacks."""
        self._log = log
        rows = fold.training
        self._split = len(fold.fitting)
        self.points, places = np.unique(
            np.append(log.here[rows], log.there[rows]), return_inverse=True
        )
        self.here, self._there = np.split(places, 2)
        self._inputs = log.inputs[self.points]
        self._action, self._reward = log.rows.action[rows], log.rows.reward[rows]
        self._discount = log.discount[rows]
        weight = balance * log.mass[rows]
        self.weight = (weight / weight.mean()).astype(np.float32)
        self._examples = self._inputs[self.here], log.shares(rows, self.weight)
        self._returns = log.returns[rows]
        self._scale = float(self._returns.std() or np.abs(self._returns).max() or 1)

    def first(self, rng: np.random.Generator) -> QModel:
        """Regress on the returns that were logged."""
        n_actions, n_inputs = self._log.n_actions, self._inputs.shape[1]
        room = MOST_UNKNOWNS // n_actions
        width = int(np.clip(room - 2 - min(n_inputs, room // 3), FEWEST_UNITS, WIDTH))
        size = width + 2 + n_inputs * (width + 2 + n_inputs <= room)
        network = random_network((n_inputs, WIDTH, width, n_actions + 1), rng)
        for part in network.layers[-1]:
            part.fill(0)
        blank = QModel(network, np.zeros((size, n_actions)), np.zeros(0, np.float32))
        updates = int(np.clip(self._split / 20, 600, 4000)) // (1 + bool(self._discount.any()))
        return self._round(blank, self._returns, None, Effort(LEARNING_RATE, updates, rng))[0]

    def follow(
        self, model: QModel, choose: Chooser, rounds: int, rng: np.random.Generator
    ) -> QModel:
        """Turn a model into one of the policy that `choose` gives, which may follow the model."""
        if not self._discount.any():
            return model
        model = replace(model, network=model.network.copy())
        basis = model.basis(self._inputs)
        updates = int(np.clip(self._split / 100, 150, 1000))
        for done in range(rounds):
            policy = choose(model, basis)
            rate = LEARNING_RATE * (1 - 0.7 * done / rounds)
            model, basis = self._round(
                model, self.targets(model, basis, policy), policy, Effort(rate, updates, rng)
            )
        return model

    def targets(self, model: QModel, basis: Singles, policy: Floats) -> Floats:
        """Each training row's reward, plus the discounted value of the next state."""
        values = np.einsum("pa,pa->p", model.q(basis), policy)
        # A value beyond anything that the rewards allow is an extrapolation gone wrong.
        horizon = 1 / max(1 - self._log.gamma, 1e-4)
        limits = min(self._reward.min(), 0) * horizon, max(self._reward.max(), 0) * horizon
        return np.asarray(self._reward + self._discount * values.clip(*limits)[self._there])

    def _round(
        self, model: QModel, targets: Floats, policy: Floats | None, effort: Effort
    ) -> tuple[QModel, Singles]:
        network, scale = model.network, self._scale
        centre = float(np.average(targets, weights=self.weight))
        scaled = ((targets - centre) / scale).astype(np.float32)
        self._regress(network, scaled, effort)
        basis = model.basis(self._inputs)
        weight, bias = (part.astype(np.float64) for part in network.layers[-1])
        head = np.zeros(model.head.shape)
        head[: len(weight)], head[-2], head[-1] = weight[:, 1:], 1, bias[1:]
        head *= scale
        head[-1] += centre
        return self._solve(replace(model, head=head), basis, targets, policy), basis

    def _regress(self, network: Network, targets: Singles, effort: Effort) -> None:
        examples = [*self._examples, targets[:, None]]

        def gradient(outputs: Singles, shares: Singles, wanted: Singles) -> Singles:
            return td_error(outputs @ to_q, shares, wanted) @ to_q.T

        def error(outputs: Singles, shares: Singles, wanted: Singles) -> float:
            return float((shares * (outputs @ to_q - wanted) ** 2).sum()) / len(shares)

        n_actions = self._log.n_actions
        to_q = np.vstack([np.ones(n_actions), np.eye(n_actions)], dtype=np.float32)
        # The targets' level moves between rounds, and small steps would be slow to follow it.
        inputs, *columns = (column[:4096] for column in examples)
        network.layers[-1][1][0] -= gradient(network(inputs), *columns)[:, 0].sum() / 2
        train_until_stale(
            network.optimizer(WEIGHT_DECAY),
            gradient,
            error,
            ([c[: self._split] for c in examples], [c[self._split :] for c in examples]),
            effort.rng,
            learning_rate=effort.learning_rate,
            most_updates=effort.updates,
            patience=4 if self._discount.any() else 6,
        )

    def _solve(
        self, model: QModel, basis: Singles, targets: Floats, policy: Floats | None
    ) -> QModel:
        """Add to the head what a ridge regression finds or, given a policy, least-squares TD."""
        (size, n_actions), q = model.head.shape, model.q(basis)
        fitted = q[self.here, self._action]
        residual = errors = targets - fitted
        if policy is not None:
            ahead = np.einsum("pa,pa->p", q, policy)[self._there]
            errors = self._reward + self._discount * ahead - fitted
        grams, sums = np.zeros((2, n_actions, size, size)), np.zeros((2, n_actions, size))
        moves, pull = np.zeros((n_actions, size, n_actions, size)), np.zeros((n_actions, size))
        for action in range(n_actions):
            rows = np.flatnonzero(self._action == action)
            own = basis[self.here[rows]]
            weighted = own * self.weight[rows, None]
            split = np.searchsorted(rows, self._split)
            for side, part in enumerate((slice(split), slice(split, None))):
                grams[side, action] = weighted[part].T @ own[part]
                sums[side, action] = residual[rows[part]].astype(np.float32) @ weighted[part]
            pull[action] = errors[rows].astype(np.float32) @ weighted
            if policy is not None:
                moves[action] = self._moves(rows, weighted, basis, policy)
        penalty = _best_penalty(grams, sums)
        gram = grams.sum(axis=0)
        system = block_diag(*gram) + penalty - moves.reshape(len(penalty), -1)
        change = np.linalg.solve(system, pull.ravel()).reshape(n_actions, size).T
        noise = float(np.average(residual**2, weights=self.weight)) ** 0.5
        roots = np.linalg.inv(np.linalg.cholesky(gram + np.eye(size) * (1 + 1e-5 * len(targets))))
        return QModel(
            model.network, model.head + change, (noise * roots.swapaxes(1, 2)).astype(np.float32)
        )

    def _moves(self, rows: Indices, weighted: Singles, basis: Singles, policy: Floats) -> Floats:
        """How some rows' features lead to those of each next action, (basis, actions, basis)."""
        there, blocks = self._there[rows], []
        for chance in (self._discount[rows, None] * policy[there]).astype(np.float32).T:
            used = np.flatnonzero(chance)
            blocks.append(weighted[used].T @ (basis[there[used]] * chance[used, None]))
        return np.stack(blocks, axis=1)


def _best_penalty(grams: Floats, sums: Floats) -> Floats:
    """Choose, on the validating rows, how freely the actions may move together and apart."""
    _, n_actions, size = sums.shape
    fitting, validating = (block_diag(*gram) for gram in grams)
    together = np.full((n_actions, n_actions), 1 / n_actions)
    # The level and the network's own value are always free to move, or TD would crawl.
    shared = np.diag([1.0] * (size - 2) + [0.0] * 2)
    floor = np.eye(len(fitting)) * (1e-3 + 1e-7 * fitting.diagonal().max())
    best, lowest = floor, np.inf
    for common, apart in product(PENALTIES, repeat=2):
        if apart < common or apart > 1e4 * common:
            continue
        penalty = floor + np.kron(together, common / n_actions * shared)
        penalty += np.kron(
            np.eye(n_actions) - together, apart * np.diag([1.0] * (size - 1) + [0.01])
        )
        change = np.linalg.solve(fitting + penalty, sums[0].ravel())
        if (loss := change @ validating @ change - 2 * change @ sums[1].ravel()) < lowest:
            best, lowest = penalty, loss
    return np.asarray(best)
