"""What all settings share."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from offshift.errors import InputError

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)


class Settings(BaseModel):
    """Frozen, with no unknown keys. Built on first use, since a job needs few of its module's."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _distinct(items: Sequence[T]) -> Sequence[T]:
    for position, item in enumerate(items):
        if item in items[:position]:
            raise ValueError(f"lists {item!r} twice")
    return items


def _typed(value: Any) -> Any:
    """`--config` turns nested values into text, and YAML does the same to `1e-3`."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_typed(item) for item in value]
    if not isinstance(value, str):
        return value
    if value.lower() in _WORDS:
        return _WORDS[value.lower()]
    try:
        return json.loads(value)
    except ValueError:
        return value


_WORDS = {"true": True, "false": False, "null": None}
_NUMBER = BeforeValidator(_not_boolean)

Count = Annotated[int, Field(ge=1), _NUMBER]
Whole = Annotated[int, Field(ge=0), _NUMBER]
Positive = Annotated[float, Field(gt=0), _NUMBER]
Fraction = Annotated[float, Field(ge=0, le=1), _NUMBER]
# Names become parts of paths.
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
# Arguments for someone else's class, which no model of ours can type.
Arguments = Annotated[dict[str, Any], BeforeValidator(_typed)]
Distinct = Annotated[list[T], AfterValidator(_distinct)]


def validated(model: type[M], values: Mapping[str, Any], what: str) -> M:
    """Build a model, or list every problem by its key."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = "".join(f"\n  {describe(problem, values)}" for problem in error.errors())
        raise InputError(f"{what} cannot be used:{problems}") from None


def describe(problem: Mapping[str, Any], values: Any) -> str:
    """One of pydantic's errors, in a line that starts with the key."""
    path = []
    for part in problem["loc"]:
        section = values if isinstance(values, Mapping) else {}
        # pydantic puts a section's `kind` into the path, where the user wrote no such key.
        if part != section.get("kind"):
            path.append(str(part))
            values = section.get(part)
    key = ".".join(path)
    if problem["type"] == "extra_forbidden":
        return f"{key}: unknown key"
    message = problem["msg"].removeprefix("Value error, ")
    if not isinstance(problem["input"], dict):
        message += f" (got {problem['input']!r})"
    return f"{key}: {message}" if key else str(message)
