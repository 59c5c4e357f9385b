"""Train a network on fixed examples for as long as other examples say that it helps."""

from collections.abc import Callable, Sequence

import numpy as np

from offshift.learners.kernels import Singles
from offshift.learners.network import Loss, Optimizer

BATCH = 256
UPDATES_PER_CHECK = 25
MOST_VALIDATING_ROWS = 8000


def train_until_stale(
    optimizer: Optimizer,
    gradient: Loss,
    error: Callable[..., float],
    examples: tuple[Sequence[Singles], Sequence[Singles]],
    rng: np.random.Generator,
    *,
    learning_rate: float,
    most_updates: int,
    patience: int,
) -> None:
    """Leave the network at its best weights, which are a running average of its steps.

    Args:
        optimizer: Holds the network.
        gradient: The loss's gradient, from outputs and the other columns.
        error: The loss itself, from the same.
        examples: The columns to fit and those to validate on, with the inputs first.
        rng: Draws the batches.
        learning_rate: Of the first update. It falls to a fifth of that.
        most_updates: When to stop at the latest.
        patience: How many checks in a row may bring no gain.
    """
    network, (fitting, validating) = optimizer.network, examples
    inputs, *columns = (column[:MOST_VALIDATING_ROWS] for column in validating)
    weights, average = network.weights, network.copy()
    running, best = average.weights, weights.copy()
    with network.training():
        lowest, stale = error(network(inputs), *columns), 0
        for done in range(0, most_updates, UPDATES_PER_CHECK):
            rows = rng.integers(len(fitting[0]), size=(UPDATES_PER_CHECK, BATCH))
            rate = learning_rate * (1 - 0.8 * done / most_updates)
            for batch in zip(*(column.take(rows, axis=0) for column in fitting), strict=True):
                optimizer.descend(gradient, batch, rate)
                running += 0.1 * (weights - running)
            found, stale = error(average(inputs), *columns), stale + 1
            if found < lowest:
                lowest, stale, best = found, 0, running.copy()
            elif stale >= patience:
                break
    weights[:] = best
