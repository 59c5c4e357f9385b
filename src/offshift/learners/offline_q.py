"""The offline learners that train a network. `training` takes the keys of `Offline`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.learners.fitting import fit_network
from offshift.learners.losses import cross_entropy, expectile_error, q_loss, td_targets
from offshift.learners.network import Loss
from offshift.learners.network_policy import NetworkPolicy, reward_scale
from offshift.mdp.model import Indices
from offshift.settings.base import validated
from offshift.settings.networks import LossWeights, Offline
from offshift.worlds.observers import scaled_to

# IQL's authors cap the weights here.
LARGEST_WEIGHT = 100


def fit_bc(data: Dataset, *, rng: Generator, **training: Any) -> NetworkPolicy:
    """Behaviour cloning: take the action that the log makes likeliest."""
    return fit_cql(data, rng=rng, td_weight=0, imitation_weight=1, **training)


def fit_fqi(data: Dataset, *, rng: Generator, **training: Any) -> NetworkPolicy:
    """Fitted Q-iteration (Riedmiller, 2005): regress on targets from the iteration before."""
    return fit_cql(data, rng=rng, td_weight=1, imitation_weight=0, **training)


def fit_cql(
    data: Dataset,
    *,
    rng: Generator,
    td_weight: float = 1.0,
    imitation_weight: float = 1.0,
    **training: Any,
) -> NetworkPolicy:
    """Conservative Q-learning (Kumar et al., 2020): TD learning that marks down unlogged moves."""
    given = {"td_weight": td_weight, "imitation_weight": imitation_weight}
    weights = validated(LossWeights, given, "The learner's arguments")
    fit = _Fit(data, training, rng)

    def examples(rows: Indices) -> Sequence[Tensor]:
        actions = fit.actions(rows)
        targets = fit.targets(rows, _best) if td_weight else torch.zeros_like(actions)
        return fit.inputs(rows), actions, targets

    return fit.run(partial(q_loss, **dict(weights)), examples)


def fit_bcq(
    data: Dataset, *, rng: Generator, threshold: float = 0.3, **training: Any
) -> NetworkPolicy:
    """Discrete batch-constrained Q-learning (Fujimoto et al., 2019).

    It considers only actions that the cloned behaviour takes at least `threshold` as often as its
    likeliest. Q and the clone share their hidden layers, and the clone's logits have no penalty.
    """
    _check_range("threshold", threshold, 0, 1)
    n = data.n_actions
    fit = _Fit(data, training, rng, extra_outputs=n, threshold=threshold)

    def examples(rows: Indices) -> Sequence[Tensor]:
        targets = fit.targets(rows, lambda outputs: _best(fit.model.allowed_scores(outputs)))
        return fit.inputs(rows), fit.actions(rows), targets, torch.ones_like(targets)

    def loss(outputs: Tensor, actions: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        q, logits = outputs[:, :n], outputs[:, n:]
        return torch.cat([q_loss(q, actions, targets), cross_entropy(logits, actions, weights)], 1)

    return fit.run(loss, examples)


def fit_iql(
    data: Dataset,
    *,
    rng: Generator,
    expectile: float = 0.8,
    inverse_temperature: float = 3.0,
    **training: Any,
) -> NetworkPolicy:
    """Implicit Q-learning (Kostrikov et al., 2022), which never values an unlogged action.

    V is an upper expectile of the logged actions' Q, and the policy clones them with weights
    exp(inverse_temperature · (Q − V)). All three share their hidden layers, and there is one Q.
    """
    _check_range("expectile", expectile, 0, 1)
    _check_range("inverse_temperature", inverse_temperature, 0, 1000)
    n = data.n_actions
    fit = _Fit(data, training, rng, extra_outputs=n + 1, threshold=1)

    def examples(rows: Indices) -> Sequence[Tensor]:
        inputs, actions = fit.inputs(rows), fit.actions(rows)
        outputs = fit.model.network(inputs)
        q = outputs.gather(1, actions)
        weights = (q - outputs[:, -1:]).mul_(inverse_temperature).exp_().clamp_(max=LARGEST_WEIGHT)
        return inputs, actions, fit.targets(rows, lambda ahead: ahead[:, -1:]), weights, q

    def loss(outputs: Tensor, actions: Tensor, targets: Tensor, weights: Tensor, q: Tensor) -> Any:
        parts = (
            q_loss(outputs[:, :n], actions, targets),
            cross_entropy(outputs[:, n:-1], actions, weights),
            expectile_error(outputs[:, -1:], q, expectile),
        )
        return torch.cat(parts, 1)

    return fit.run(loss, examples)


class _Fit:
    """A new network, and a dataset's rows as its tensors."""

    def __init__(
        self,
        data: Dataset,
        training: dict[str, Any],
        rng: Generator,
        extra_outputs: int = 0,
        threshold: float | None = None,
    ) -> None:
        self._settings = validated(Offline, training, "The learner's arguments")
        self._log, self._gamma, self._rng = data.transitions, np.float32(data.gamma), rng
        observer = scaled_to(data.observer, self._log.state)
        self.model = NetworkPolicy.untrained(
            observer, data.n_actions, self._settings, rng, extra_outputs
        )
        self.model.reward_scale, self.model.threshold = reward_scale(data.rewards), threshold
        self._tensor = self.model.network.tensor

    def inputs(self, rows: Indices) -> Tensor:
        return self.model.inputs(self._log.state.take(rows, axis=0))

    def actions(self, rows: Indices) -> Tensor:
        return self._tensor(self._log.action[rows, None].astype(np.int64))

    def targets(self, rows: Indices, value_of: Callable[[Tensor], Tensor]) -> Tensor:
        """`value_of` turns the outputs in the next states into their values."""
        log, model = self._log, self.model
        ahead = value_of(model.network(model.inputs(log.next_state.take(rows, axis=0))))
        rewards = (log.reward[rows, None] * model.reward_scale).astype(np.float32)
        discounts = self._gamma * ~log.terminated[rows, None]
        return td_targets(ahead, self._tensor(rewards), self._tensor(discounts))

    def run(self, loss: Loss, examples: Callable[[Indices], Sequence[Tensor]]) -> NetworkPolicy:
        settings = self._settings
        fit_network(
            self.model.network,
            loss,
            examples,
            rows=len(self._log),
            group=settings.target_every,
            settings=settings,
            rng=self._rng,
        )
        return self.model


def _best(scores: Tensor) -> Tensor:
    return scores.amax(1, keepdim=True)


def _check_range(name: str, value: object, lowest: float, highest: float) -> None:
    if not (isinstance(value, int | float) and lowest <= value <= highest):
        raise InputError(f"{name} must be a number from {lowest} to {highest}, not {value!r}.")
