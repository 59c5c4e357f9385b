"""The one door for learners and estimators: a built-in name, or a user's `module:function`."""

import pkgutil
from collections.abc import Callable, Mapping
from inspect import signature
from typing import Annotated, Any

from pydantic import Field

from offshift.errors import InputError
from offshift.settings.base import Arguments, Settings

LEARNERS = {
    "bc": "offshift.learners.offline_q:fit_bc",
    "fqi": "offshift.learners.offline_q:fit_fqi",
    "cql": "offshift.learners.offline_q:fit_cql",
    "bcq": "offshift.learners.offline_q:fit_bcq",
    "iql": "offshift.learners.offline_q:fit_iql",
    "planning": "offshift.learners.counted:fit_planning",
    "safe_improvement": "offshift.learners.counted:fit_safe_improvement",
}
ESTIMATORS = {
    "dice": "offshift.estimators.built_in:dice",
    "fqe": "offshift.estimators.built_in:fqe",
    "behavior_average": "offshift.estimators.built_in:behavior_average",
    "per_decision_is": "offshift.estimators.built_in:per_decision_is",
    "weighted_is": "offshift.estimators.built_in:weighted_is",
    "doubly_robust": "offshift.estimators.built_in:doubly_robust",
}


class Method(Settings):
    """A function, and its arguments beyond the data and `rng`."""

    function: Annotated[str, Field(pattern=r"^\w+((\.\w+)*:\w+(\.\w+)*)?$")]
    arguments: Arguments = Field(default_factory=dict)


def place_of(name: str, built_in: Mapping[str, str]) -> str:
    """Where a function is, as `module:function`."""
    if ":" not in name and name not in built_in:
        raise InputError(f"{name!r} is neither module:function nor one of {', '.join(built_in)}")
    return built_in.get(name, name)


def trains_network(learner: str) -> bool:
    """Whether it is built in and takes the keys of `Offline`."""
    return LEARNERS.get(learner, learner).startswith("offshift.learners.offline_q:")


def resolve(
    method: str | Callable[..., Any],
    built_in: Mapping[str, str],
    positional: int,
    arguments: Mapping[str, Any],
) -> Callable[..., Any]:
    """Find a function, and check that it takes `positional` values, `rng` and the arguments."""
    function: Any = method
    if isinstance(method, str):
        place = place_of(method, built_in)
        try:
            function = pkgutil.resolve_name(place)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"{method} cannot be imported: {error}") from error
    try:
        signature(function).bind(*[None] * positional, rng=None, **arguments)
    except TypeError as error:
        given = ["data", "policy"][:positional] + [f"{name}=…" for name in ("rng", *arguments)]
        name = method if isinstance(method, str) else getattr(method, "__name__", repr(method))
        raise InputError(f"{name} cannot be called with ({', '.join(given)}): {error}") from None
    return function  # type: ignore[no-any-return]


def is_built_in(function: Callable[..., Any]) -> bool:
    function = getattr(function, "func", function)
    return str(getattr(function, "__module__", "")).startswith("offshift.")
