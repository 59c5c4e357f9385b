"""Fit the chances with which a log's behaviour took each action."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from offshift.datasets.measured_log import Fold, MeasuredLog
from offshift.learners.early_stopping import train_until_stale
from offshift.learners.losses import cross_entropy
from offshift.learners.network import Network, Optimizer, training
from offshift.mdp.model import Flags, Floats

HIDDEN = (32, 32)
MOST_UPDATES = 600
_NEVER = -30.0


def fit_behavior(log: MeasuredLog, fold: Fold, rng: np.random.Generator) -> Network:
    """It starts from the log's frequencies, and stays there if the state does not help."""
    network = Network.random((log.inputs.shape[1], *HIDDEN, log.n_actions), rng)
    taken = np.bincount(log.rows.action[fold.training], log.mass[fold.training], log.n_actions)
    weight, bias = network.layers[-1]
    weight.zero_()
    bias.copy_(torch.from_numpy(np.log(taken / taken.sum() + 1e-6)))

    def examples(rows: NDArray[np.intp]) -> list[Tensor]:
        columns = (
            log.inputs[log.here[rows]],
            log.shares(rows, log.mass[rows] / log.mass.mean()),
            np.where(log.legal[log.here[rows]], 0, _NEVER).astype(np.float32),
        )
        return list(map(torch.from_numpy, columns))

    def gradient(logits: Tensor, shares: Tensor, barred: Tensor) -> Tensor:
        return cross_entropy(logits + barred, shares)

    def error(logits: Tensor, shares: Tensor, barred: Tensor) -> Tensor:
        return -(shares * (logits + barred).log_softmax(1)).sum(1).mean()

    with training():
        train_until_stale(
            Optimizer(network, weight_decay=0.1),
            gradient,
            error,
            (examples(fold.fitting), examples(fold.validating)),
            rng,
            learning_rate=0.01,
            most_updates=MOST_UPDATES,
            patience=3,
        )
    return network


def behavior_chances(network: Network, inputs: NDArray[np.float32], legal: Flags) -> Floats:
    logits = network(torch.from_numpy(inputs)) + torch.from_numpy(~legal) * _NEVER
    return np.asarray(logits.softmax(1).numpy() * legal)
