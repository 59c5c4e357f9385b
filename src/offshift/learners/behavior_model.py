"""Fit the chances with which a log's behaviour took each action."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax, softmax

from offshift.datasets.measured_log import Fold, MeasuredLog
from offshift.learners.early_stopping import train_until_stale
from offshift.learners.kernels import Singles
from offshift.learners.losses import cross_entropy
from offshift.learners.network import Network, random_network
from offshift.mdp.model import Flags, Floats

HIDDEN = (32, 32)
MOST_UPDATES = 600
_NEVER = np.float32(-30)


def fit_behavior(log: MeasuredLog, fold: Fold, rng: np.random.Generator) -> Network:
    """It starts from the log's frequencies, and stays there if the state does not help."""
    network = random_network((log.inputs.shape[1], *HIDDEN, log.n_actions), rng)
    taken = np.bincount(log.rows.action[fold.training], log.mass[fold.training], log.n_actions)
    weight, bias = network.layers[-1]
    weight[:], bias[:] = 0, np.log(taken / taken.sum() + 1e-6)

    def examples(rows: NDArray[np.intp]) -> list[Singles]:
        return [
            log.inputs[log.here[rows]],
            log.shares(rows, log.mass[rows] / log.mass.mean()),
            ~log.legal[log.here[rows]] * _NEVER,
        ]

    def gradient(logits: Singles, shares: Singles, barred: Singles) -> Singles:
        return cross_entropy(logits + barred, shares)

    def error(logits: Singles, shares: Singles, barred: Singles) -> float:
        return -float((shares * log_softmax(logits + barred, axis=1)).sum()) / len(shares)

    train_until_stale(
        network.optimizer(weight_decay=0.1),
        gradient,
        error,
        (examples(fold.fitting), examples(fold.validating)),
        rng,
        learning_rate=0.01,
        most_updates=MOST_UPDATES,
        patience=3,
    )
    return network


def behavior_chances(network: Network, inputs: Singles, legal: Flags) -> Floats:
    return np.asarray(softmax(network(inputs) + ~legal * _NEVER, axis=1) * legal)
