"""Settings of the warm start with networks. `config.yaml` explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from offshift.settings.base import Count, Distinct, Fraction, Name, Positive, Settings
from offshift.settings.datasets import Rows
from offshift.settings.networks import Device, Games, Layers, Online, Widening
from offshift.settings.ope import EnvironmentNames
from offshift.settings.targets import Target, target_label

Start = Literal[
    "fresh", "fresh_replay", "cloning", "fitted_q", "fitted_q_replay", "learner", "learner_replay"
]
# Ends the name of a start that also has the log in its replay.
WITH_LOG = "_replay"


class FineTuningDqn(Settings):
    """What every start's DQN shares."""

    hidden: Layers
    device: Device
    games: Games
    batch: Count
    replay: Count
    target_every: Count
    updates_per_step: Count
    gap_widening: Widening
    duration: Count

    def online(self, learning_rate: float, epsilon: float) -> Online:
        own: dict[str, Any] = {
            "learning_rate": learning_rate,
            "final_learning_rate": learning_rate / 10,
        }
        return Online(**dict(self) | own, epsilon=epsilon, exploring_share=0)

    @model_validator(mode="after")
    def _is_online(self) -> Self:
        self.online(1, 0)
        return self


class FineTuning(Settings):
    envs: EnvironmentNames
    targets: Annotated[Distinct[Target], Field(min_length=1)]
    rows: Rows
    epsilon: Fraction
    learner: Name
    starts: Annotated[Distinct[Start], Field(min_length=1)]
    dqn: FineTuningDqn
    checkpoints: Annotated[Count, Field(le=1000)]
    episodes: Annotated[Count, Field(ge=2, le=100_000)]
    learning_rates: Annotated[Distinct[Positive], Field(min_length=1)]
    epsilons: Annotated[Distinct[Fraction], Field(min_length=1)]
    tuning_runs: Count

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if "file" in self.targets or len({*map(target_label, self.targets)}) < len(self.targets):
            raise ValueError("targets must be policies with different names, and not `file`")
        if self.rows > self.dqn.replay:
            raise ValueError("dqn.replay must hold the log's rows")
        return self
