"""The one loop that fits a network to a fixed dataset."""

from collections.abc import Callable, Sequence

import numpy as np

from offshift.learners.kernels import Singles
from offshift.learners.network import Loss, Network
from offshift.mdp.model import Indices
from offshift.progress import with_progress
from offshift.settings.networks import Fitting


def fit_network(
    network: Network,
    loss: Loss,
    examples: Callable[[Indices], Sequence[Singles]],
    *,
    rows: int,
    group: int,
    settings: Fitting,
    rng: np.random.Generator,
) -> None:
    """Descend a loss on random batches.

    Args:
        network: Trained in place.
        loss: Takes a batch's outputs and its other columns.
        examples: Gives the inputs of some rows, then the loss's other columns. It is called once
            for each `group` updates, so targets that it takes from the network stand still
            meanwhile, as a target network's would, and cost one large pass.
        rows: How many rows there are to draw from.
        group: Updates between calls of `examples`.
        settings: The batch, the number of updates and the optimiser's settings.
        rng: Draws the rows.
    """
    optimizer = network.optimizer(settings.weight_decay)
    with network.training():
        for first in with_progress(range(0, settings.updates, group), "training"):
            updates = np.arange(first, min(first + group, settings.updates))
            columns = examples(rng.integers(rows, size=len(updates) * settings.batch))
            batches = (column.reshape(len(updates), settings.batch, -1) for column in columns)
            rates = settings.rate_at(updates / settings.updates).tolist()
            for rate, *batch in zip(rates, *batches, strict=True):
                optimizer.descend(loss, batch, rate)
    network.check_finite()
