"""Settings of the Gridworld's neural learners. `config.yaml` explains each."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from offshift.settings.base import Count, Fraction, Positive, Settings, Whole

FeatureKind = Literal["cells", "planes", "offsets"]
Discount = Annotated[Fraction, Field(gt=0, lt=1)]
Moves = Annotated[Count, Field(le=10_000)]


class Training(Settings):
    features: FeatureKind
    hidden: list[Annotated[Count, Field(le=10_000)]]
    device: Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]
    batch: Annotated[Count, Field(le=100_000)]
    learning_rate: Positive
    final_learning_rate: Positive
    weight_decay: Fraction

    def rate_at(self, progress: float) -> float:
        """The learning rate falls in a straight line as progress goes from 0 to 1."""
        return self.learning_rate + progress * (self.final_learning_rate - self.learning_rate)


class Dqn(Training):
    env: Literal["custom", "minigrid"]
    gamma: Discount
    epsilon: Fraction
    max_moves: Moves
    boards: Annotated[Count, Field(le=100_000)]
    replay: Annotated[Count, Field(le=10_000_000)]
    target_every: Whole
    updates_per_step: Count
    duration: Count
    unit: Literal["updates", "episodes"]

    @model_validator(mode="after")
    def _replay_holds_enough(self) -> "Dqn":
        if self.replay < max(self.batch, self.boards):
            raise ValueError("replay must be at least batch, and at least boards")
        return self


class Mlp(Training):
    updates: Count
    max_rows: Count


class OfflineQ(Mlp):
    target_every: Count
    td_weight: Annotated[float, Field(ge=0)]
    imitation_weight: Annotated[float, Field(ge=0)]

    @model_validator(mode="after")
    def _has_a_loss(self) -> "OfflineQ":
        if not (self.td_weight or self.imitation_weight):
            raise ValueError("td_weight and imitation_weight are both 0, which leaves no loss")
        return self
