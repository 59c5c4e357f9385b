"""The whole config, checked before any job starts."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from offshift.errors import InputError
from offshift.settings.base import Distinct, Settings, Whole


class Study(Settings):
    results: Annotated[str, Field(pattern=r"^[^{}]+$")] | None
    seeds: Annotated[Distinct[Whole], Field(min_length=1)]
    run: Distinct[Literal["gridworld", "ope", "warm_start", "calibration", "logs"]]


def load_study(config: Mapping[str, Any]) -> Study:
    try:
        return Study.model_validate(config)
    except ValidationError as error:
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise InputError(f"The config cannot be used:{problems}") from None


def _describe(problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{key}: unknown key"
    message = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], dict):
        message += f" (got {problem['input']!r})"
    return f"{key}: {message}" if key else str(message)
