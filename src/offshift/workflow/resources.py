"""What a job asks a cluster for."""

import math
from collections.abc import Callable

from offshift.workflow.plan import Wildcards


def need(amount: float | Callable[[Wildcards], float]) -> Callable[[Wildcards, int], int]:
    """A resource, fixed or by the wildcards, that doubles with each retry."""

    def request(wildcards: Wildcards, attempt: int) -> int:
        return math.ceil(amount(wildcards) if callable(amount) else amount) << (attempt - 1)

    return request


def gpus(device: str) -> int:
    return int(device.startswith("cuda"))
