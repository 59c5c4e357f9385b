"""Random batches from a fixed dataset."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from offshift.progress import with_progress
from offshift.settings.networks import Mlp


def batch_groups(
    rows: int, settings: Mlp, group: int, rng: np.random.Generator
) -> Iterator[tuple[NDArray[np.int64], list[tuple[slice, float]]]]:
    """Draw `group` updates' rows at once, so that their inputs and targets are made in one go.

    Yields:
        The rows; and for each update, its part of them and its learning rate.
    """
    batch = settings.batch
    for first in with_progress(range(0, settings.updates, group), "training"):
        updates = [
            (slice(index * batch, (index + 1) * batch), settings.rate_at(update / settings.updates))
            for index, update in enumerate(range(first, min(first + group, settings.updates)))
        ]
        yield rng.integers(rows, size=len(updates) * batch), updates
