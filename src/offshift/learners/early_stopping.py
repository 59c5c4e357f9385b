"""Train a network on fixed examples for as long as other examples say that it helps."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from offshift.learners.network import Loss, Optimizer

BATCH = 256
UPDATES_PER_CHECK = 25
MOST_VALIDATING_ROWS = 8000


@contextmanager
def _one_thread() -> Iterator[None]:
    """Batches this small only make further threads spin."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def train_until_stale(
    optimizer: Optimizer,
    gradient: Loss,
    error: Callable[..., Tensor],
    examples: tuple[Sequence[Tensor], Sequence[Tensor]],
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
    average, best = network.copy(), network.weights.clone()
    lowest, stale = float(error(network(inputs), *columns)), 0
    for done in range(0, most_updates, UPDATES_PER_CHECK):
        rows = torch.from_numpy(rng.integers(len(fitting[0]), size=UPDATES_PER_CHECK * BATCH))
        rate = learning_rate * (1 - 0.8 * done / most_updates)
        for batch in zip(*(column[rows].split(BATCH) for column in fitting), strict=True):  # type: ignore[no-untyped-call]
            optimizer.descend(gradient, batch, rate)
            average.weights.lerp_(network.weights, 0.1)
        found, stale = float(error(average(inputs), *columns)), stale + 1
        if found < lowest:
            lowest, stale, best = found, 0, average.weights.clone()
        elif stale >= patience:
            break
    network.weights.copy_(best)
