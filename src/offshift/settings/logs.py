"""What a user can say about a log: the same keys in the config, the command and Python."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from offshift.settings.base import Fraction, Name, Settings

Column = Literal[
    "state",
    "action",
    "reward",
    "next_state",
    "episode",
    "step",
    "terminated",
    "truncated",
    "done",
    "behavior_prob",
]
Ends = Literal["terminated", "truncated", "time-limit"]


def _as_texts(value: object) -> list[str]:
    """One label or several, which may be numbers."""
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [str(item) for item in value]
    return [str(value)]


def _in_order(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("should give the lowest reward first")
    return limits


Texts = Annotated[list[str], BeforeValidator(_as_texts)]


class LogFormat(Settings):
    """What the file does not say of itself."""

    columns: dict[Column, Annotated[Texts, Field(min_length=1)]] = Field(default_factory=dict)
    start_states: Texts = Field(default_factory=list)
    terminal_states: Texts = Field(default_factory=list)
    actions: Texts = Field(default_factory=list)
    reward_range: Annotated[tuple[float, float], AfterValidator(_in_order)] | None = None
    ends: Ends | None = None


class Question(LogFormat):
    gamma: Fraction

    def log_format(self) -> LogFormat:
        return LogFormat(**{key: getattr(self, key) for key in LogFormat.model_fields})


class LogStudy(Question):
    """One entry of the config's `logs`."""

    name: Name
    path: str
    policy: str | None = None


def _distinct_names(logs: list[LogStudy]) -> list[LogStudy]:
    if len({log.name for log in logs}) < len(logs):
        raise ValueError("should give each log a name of its own")
    return logs


Logs = Annotated[list[LogStudy], AfterValidator(_distinct_names)]
