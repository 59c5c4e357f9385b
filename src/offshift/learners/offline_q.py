"""The offline learners that train a network. `training` takes the keys of `Offline`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.learners.examples import Examples, examples_of
from offshift.learners.fitting import fit_network
from offshift.learners.kernels import Singles
from offshift.learners.losses import cross_entropy, expectile_error, q_loss, td_error
from offshift.learners.network import Loss
from offshift.learners.network_policy import NetworkPolicy, reward_scale
from offshift.mdp.model import Indices
from offshift.settings.base import validated
from offshift.settings.networks import LossWeights, Offline
from offshift.worlds.observers import scaled_to
from offshift.worlds.policy import Policy

# IQL's authors cap the weights here.
LARGEST_WEIGHT = 100
# Fitted Q evaluation looks this many times 1 / (1 − γ) steps ahead, if its iterations are not tiny.
HORIZONS, FEWEST_UPDATES = 8, 4


def fit_bc(data: Dataset, *, rng: Generator, **training: Any) -> NetworkPolicy:
    """Behaviour cloning: take the action that the log makes likeliest."""
    return _fit_q(data, rng, LossWeights(td_weight=0, imitation_weight=1), training)


def fit_fqi(data: Dataset, *, rng: Generator, **training: Any) -> NetworkPolicy:
    """Fitted Q-iteration (Riedmiller, 2005): regress on targets from the iteration before."""
    return _fit_q(data, rng, LossWeights(td_weight=1, imitation_weight=0), training)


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
    return _fit_q(data, rng, validated(LossWeights, given, "The learner's arguments"), training)


def _fit_q(
    data: Dataset, rng: Generator, weights: LossWeights, training: dict[str, Any]
) -> NetworkPolicy:
    fit = _Fit(data, training, rng)

    def columns(some: Examples) -> Sequence[Singles]:
        return (fit.greedy_targets(some) if weights.td_weight else some.shares,)

    def loss(q: Singles, shares: Singles, targets: Singles) -> Singles:
        return q_loss(q, shares, targets, weights.td_weight, weights.imitation_weight)

    return fit.run(loss, columns)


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

    def loss(outputs: Singles, shares: Singles, targets: Singles) -> Singles:
        q, logits = outputs[:, :n], outputs[:, n:]
        return np.hstack([td_error(q, shares, targets), cross_entropy(logits, shares)])

    return fit.run(loss, lambda some: (fit.greedy_targets(some),))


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
    fit = _Fit(data, training | {"gap_widening": 0}, rng, extra_outputs=n + 1, threshold=1)

    def columns(some: Examples) -> Sequence[Singles]:
        outputs = some.outputs()
        q, values = outputs[:, :n], outputs[:, -1:]
        weights = np.minimum(np.exp(inverse_temperature * (q - values)), LARGEST_WEIGHT)
        return some.targets(lambda ahead: ahead[:, -1:]), weights * some.shares, q

    def loss(
        outputs: Singles, shares: Singles, targets: Singles, cloned: Singles, q: Singles
    ) -> Singles:
        parts = (
            td_error(outputs[:, :n], shares, targets),
            cross_entropy(outputs[:, n:-1], cloned),
            expectile_error(outputs[:, -1:], shares, q, expectile),
        )
        return np.hstack(parts)

    return fit.run(loss, columns)


def fit_target_q(
    data: Dataset, target: Policy, *, rng: Generator, **training: Any
) -> NetworkPolicy:
    """Fitted Q evaluation (Le et al., 2019): the Q of `target`, from which DQN can go on.

    Each iteration looks one step further ahead, so there are as many as the discount needs.
    """
    updates = validated(Offline, training, "The learner's arguments").updates
    often = max(int(updates * (1 - data.gamma) / HORIZONS), FEWEST_UPDATES)
    fit = _Fit(data, training | {"gap_widening": 0, "target_every": often}, rng)
    return fit.run(td_error, lambda some: (some.targets(lambda q: q.sum(1)[:, None]),), target)


class _Fit:
    """A new network for a dataset."""

    def __init__(
        self,
        data: Dataset,
        training: dict[str, Any],
        rng: Generator,
        extra_outputs: int = 0,
        threshold: float | None = None,
    ) -> None:
        self._data, self._rng = data, rng
        self._settings = settings = validated(Offline, training, "The learner's arguments")
        observer = scaled_to(data.observer, data.transitions.state)
        self._model = replace(
            NetworkPolicy.untrained(observer, data.n_actions, settings, rng, extra_outputs),
            reward_scale=reward_scale(data.rewards, settings.largest_reward),
            gap_widening=settings.gap_widening,
            threshold=threshold,
        )

    def greedy_targets(self, some: Examples) -> Singles:
        """The targets of acting best from the next state on, among the actions allowed."""
        model = self._model
        targets = some.targets(model.best_score)
        return model.widen(targets, some.outputs()) if model.gap_widening else targets

    def run(
        self,
        loss: Loss,
        columns: Callable[[Examples], Sequence[Singles]],
        target: Policy | None = None,
    ) -> NetworkPolicy:
        """The loss takes the outputs, the shares and then `columns`."""
        examples = examples_of(self._data, self._model, target)

        def batch(rows: Indices) -> Sequence[Singles]:
            some = examples(rows)
            return some.inputs, some.shares, *columns(some)

        fit_network(
            self._model.network,
            loss,
            batch,
            rows=len(self._data),
            group=self._settings.target_every,
            settings=self._settings,
            rng=self._rng,
        )
        return self._model


def _check_range(name: str, value: object, lowest: float, highest: float) -> None:
    if not (isinstance(value, int | float) and lowest <= value <= highest):
        raise InputError(f"{name} must be a number from {lowest} to {highest}, not {value!r}.")
