"""Offline reinforcement learning on discrete problems."""

from importlib import import_module
from typing import Any

__all__ = ["assess"]


def __getattr__(name: str) -> Any:
    # Every job imports this file, and neither its start-up nor its digest should include pandas.
    if name == "assess":
        return import_module("offshift.assessment.api").assess
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
