"""Random generators derived from the study's seed."""

import hashlib
from collections.abc import Callable

import numpy as np

# Gives each named use its own random stream.
Streams = Callable[..., np.random.Generator]


def generator(seed: int, *names: object) -> np.random.Generator:
    """Give each named use of a seed its own stream, whatever the order in which jobs run."""
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return np.random.default_rng([seed, int.from_bytes(digest[:16])])
