"""What all settings share."""

from collections.abc import Sequence
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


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


_NUMBER = BeforeValidator(_not_boolean)

Count = Annotated[int, Field(ge=1), _NUMBER]
Whole = Annotated[int, Field(ge=0), _NUMBER]
Positive = Annotated[float, Field(gt=0), _NUMBER]
Fraction = Annotated[float, Field(ge=0, le=1), _NUMBER]
# Names become parts of paths.
NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9_-]*"
Name = Annotated[str, Field(pattern=f"^{NAME_PATTERN}$")]
Distinct = Annotated[list[T], AfterValidator(_distinct)]
