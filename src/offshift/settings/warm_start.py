"""Settings of online Q-learning and of the starts that are compared."""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from offshift.settings.base import Count, Distinct, Fraction, Name, Positive, Settings, Whole
from offshift.settings.datasets import MOST_ROWS
from offshift.settings.ope import (
    Environment,
    EnvironmentNames,
    Rollouts,
    check_environment_names,
)

Init = Literal[
    "zeros",
    "random",
    "optimistic",
    "optimal",
    "published",
    "published_shuffled",
    "dice",
    "dice_shuffled",
    "zeta",
    "zeta_shuffled",
]
FROM_LOGS: tuple[Init, ...] = ("dice", "dice_shuffled", "zeta", "zeta_shuffled")
# The starts that know nothing of the task but the size of its rewards.
UNINFORMED: tuple[Init, ...] = ("zeros", "random", "optimistic")


class QLearning(Settings):
    gamma: Annotated[Fraction, Field(lt=1)]
    steps: Count
    episode_steps: Count
    epsilon_decay: Positive | None
    ties: Literal["random", "first"]
    checkpoints: Count

    @model_validator(mode="after")
    def _has_even_checkpoints(self) -> Self:
        if self.steps % self.checkpoints:
            raise ValueError("steps must be a multiple of checkpoints")
        return self


class WarmStart(Settings):
    envs: EnvironmentNames
    learn_in: Name | None
    inits: Annotated[Distinct[Init], Field(min_length=1)]
    published: list[list[float]] | None
    qualities: Annotated[Distinct[Fraction], Field(min_length=1)]
    trajectories: Annotated[Distinct[Count], Field(min_length=1)]
    q_learning: QLearning
    learning_rates: Annotated[Distinct[Annotated[Fraction, Field(gt=0)]], Field(min_length=1)]
    epsilons: Annotated[Distinct[Fraction], Field(min_length=1)]
    tuning_runs: Count
    runs: Annotated[Count, Field(le=100_000)]
    datasets: Count
    seed: Whole

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.runs % self.datasets:
            raise ValueError("runs must be a multiple of datasets")
        if self.published is None and any(init.startswith("published") for init in self.inits):
            raise ValueError("inits lists a published table, but published is null")
        if len({len(row) for row in self.published or []}) > 1:
            raise ValueError("every row of published must have one value for each action")
        return self

    def check_against(self, environments: Mapping[str, Environment], rollouts: Rollouts) -> None:
        check_environment_names(environments, "warm_start.envs", self.envs)
        if self.learn_in:
            check_environment_names(environments, "warm_start.learn_in", [self.learn_in])
        if max(self.trajectories) * rollouts.steps > MOST_ROWS:
            raise ValueError(f"warm_start.trajectories: a log may have at most {MOST_ROWS:,} rows")
        for name in filter(None, [*self.envs, self.learn_in]):
            if environments[name].restarts:
                raise ValueError(f"warm_start: {name} restarts, but Q-learning needs episodes")
