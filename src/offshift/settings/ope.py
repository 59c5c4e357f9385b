"""Settings of the tabular environments, their logs and the estimators."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from offshift.settings.base import (
    Arguments,
    Count,
    Distinct,
    Fraction,
    Name,
    Positive,
    Settings,
    Whole,
)
from offshift.settings.datasets import MOST_ROWS
from offshift.settings.targets import Target
from offshift.worlds.gridworld_ids import ENV_IDS

Baseline = Literal["behavior_average", "per_decision_is", "weighted_is", "doubly_robust"]
Variant = Literal["dualdice", "gendice", "bestdice"]
EnvironmentNames = Annotated[Distinct[Name], Field(min_length=1)]


class Environment(Settings):
    """A world, and the question that `ope` asks of it. Only `gamma` and one source are required."""

    gymnasium: str | None = None
    kwargs: Arguments = Field(default_factory=dict)
    file: str | None = None
    start_states: Distinct[int | str] = Field(default_factory=list)
    terminal_states: Distinct[int | str] = Field(default_factory=list)
    gamma: Fraction
    max_steps: Annotated[Count, Field(le=100_000)] | None = None
    observation: Literal["full", "view", "offsets", "planes", "cells"] | None = None
    restarts: bool = False
    target: Target = "optimal"

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if (self.gymnasium is None) == (self.file is None):
            raise ValueError("give either gymnasium or file")
        if self.file and (self.kwargs or self.observation):
            raise ValueError("kwargs and observation go with gymnasium, not with file")
        if self.gymnasium and (self.start_states or self.terminal_states):
            raise ValueError("start_states and terminal_states go with file, not with gymnasium")
        if self.target == "file" and not self.is_npz:
            raise ValueError("target: file needs an npz file that holds a policy")
        if self.restarts and self.gamma == 1:
            raise ValueError("play that restarts never ends, so gamma must be below 1")
        return self

    @property
    def is_gridworld(self) -> bool:
        return self.gymnasium in ENV_IDS.values()

    @property
    def holds_its_target(self) -> bool:
        """Whether the job that builds the world also chooses the target."""
        return self.target in ("optimal", "file") and not self.is_gridworld

    @property
    def is_npz(self) -> bool:
        return (self.file or "").lower().endswith(".npz")


def check_environment_names(known: Mapping[str, Environment], key: str, names: list[str]) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"{key}: {name} is not among the environments ({', '.join(known)})")


class Rollouts(Settings):
    epsilon: Fraction
    alpha: Fraction
    trajectories: Count
    steps: Count
    propensities: bool

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if (rows := self.trajectories * self.steps) > MOST_ROWS:
            raise ValueError(f"trajectories × steps is {rows:,} rows; the limit is {MOST_ROWS:,}")
        return self


class NeuralDice(Settings):
    hidden: Annotated[list[Count], Field(min_length=1)]
    steps: Count
    learning_rate: Positive
    look_ahead: Positive
    tolerance: Positive


class Ope(Settings):
    envs: EnvironmentNames
    baselines: Distinct[Baseline]
    variants: Distinct[Variant]
    neural: NeuralDice
    error_datasets: Whole


class Calibration(Settings):
    envs: EnvironmentNames
    baselines: Distinct[Baseline]
    episodes: Annotated[Distinct[Annotated[Count, Field(le=200_000)]], Field(min_length=1)]
    alphas: Annotated[Distinct[Fraction], Field(min_length=1)]
    datasets: Count
    seed: Whole
