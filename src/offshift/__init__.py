"""Offline reinforcement learning with discrete actions. docs/python.md is the reference."""

from importlib import import_module
from typing import Any

# Every job imports this file, so neither its start-up nor its digest may include these modules.
_HOMES = {
    **dict.fromkeys(["make_world", "solve", "train_teacher", "collect", "fit"], "api"),
    **dict.fromkeys(["evaluate", "estimate", "load_policy"], "api"),
    "Estimate": "estimators.estimate",
    "load_dataset": "datasets.dataset_file",
    "assess": "assessment.api",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"offshift.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
