"""Whether this machine can train the networks that a job's settings describe."""

import os
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from offshift.errors import InputError


def check_networks(settings: dict[str, Any]) -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for network in _networks(settings):
        if (device := network.get("device", "cpu")) != "cpu":
            from offshift.learners.torch_network import require_device

            require_device(device)
        elif (needed := _least_bytes(network["hidden"], network.get("batch", 1))) > memory:
            raise InputError(
                f"hidden: {network['hidden']} needs at least {needed / 1e9:,.0f} GB to train, and "
                f"this machine has {memory / 1e9:,.0f} GB. Use smaller layers or a smaller batch."
            )


def _networks(settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Every section that has `hidden` layers, except the arguments of someone else's class."""
    if "hidden" in settings:
        yield settings
    for key, section in settings.items():
        if isinstance(section, dict) and key not in ("arguments", "kwargs"):
            yield from _networks(section)


def _least_bytes(hidden: list[int], batch: int) -> int:
    """Weights, their gradients and Adam's two moments, and one batch's activations."""
    weights = sum(inputs * outputs for inputs, outputs in pairwise(hidden))
    return 4 * (4 * weights + batch * sum(hidden))
