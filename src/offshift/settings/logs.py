"""What a user can say about a log: the same keys in the config, the command and Python."""

import re
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from offshift.settings.base import Count, Distinct, Fraction, Name, Settings

Column = Literal[
    "state",
    "action",
    "reward",
    "cost",
    "next_state",
    "episode",
    "step",
    "terminated",
    "truncated",
    "done",
    "behavior_prob",
    "legal_actions",
    "count",
    "weight",
    "start_state",
]
Ends = Literal["terminated", "truncated", "time-limit"]
Learner = Literal["bc", "fqi", "cql", "bcq", "iql", "planning"]
Rewards = Literal["with-action", "on-arrival"]


def is_function_name(source: object) -> bool:
    """Whether a policy is given as `module:function`, and not as a file."""
    looks_so = isinstance(source, str) and re.fullmatch(r"\w+(\.\w+)*:\w+(\.\w+)*", source)
    return bool(looks_so) and not Path(str(source)).exists()


def is_minari_id(source: str) -> bool:
    return bool(re.fullmatch(r"[\w/-]+-v\d+", source)) and not Path(source).exists()


def _as_texts(value: object) -> list[str]:
    """One label or several, which may be numbers."""
    if hasattr(value, "__iter__") and not isinstance(value, str):
        return [str(item) for item in value]
    return [] if value is None else [str(value)]


def _as_learners(value: object) -> list[str]:
    names = [name.lower() for name in _as_texts(value)]
    return list(get_args(Learner)) if names == ["all"] else names


def _in_order(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] > limits[1]:
        raise ValueError("should give the lower limit first")
    return limits


Texts = Annotated[list[str], BeforeValidator(_as_texts)]
Limits = Annotated[tuple[float, float], AfterValidator(_in_order)]


class LogFormat(Settings):
    """What the file does not say of itself."""

    columns: dict[Column, Texts] = Field(default_factory=dict)
    features: Texts = Field(default_factory=list)
    start_states: Texts = Field(default_factory=list)
    terminal_states: Texts = Field(default_factory=list)
    actions: Texts = Field(default_factory=list)
    reward_range: Limits | None = None
    return_range: Limits | None = None
    ends: Ends | None = None
    episode_length: Count | None = None
    rewards: Rewards | None = None
    deterministic: bool = False
    exact_labels: bool = False


class Question(LogFormat):
    gamma: Fraction | None = None
    learners: Annotated[Distinct[Learner], BeforeValidator(_as_learners)] = Field(
        default_factory=list
    )

    def log_format(self) -> LogFormat:
        return LogFormat(**{key: getattr(self, key) for key in LogFormat.model_fields})


class LogStudy(Question):
    """One entry of the config's `logs`."""

    name: Name
    path: str
    policy: Texts = Field(default_factory=list)


def _distinct_names(logs: list[LogStudy]) -> list[LogStudy]:
    if len({log.name for log in logs}) < len(logs):
        raise ValueError("should give each log a name of its own")
    return logs


Logs = Annotated[list[LogStudy], AfterValidator(_distinct_names)]
