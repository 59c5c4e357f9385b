"""Settings of the neural learners. `config.yaml` explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from offshift.settings.base import Count, Fraction, Positive, Settings, Whole
from offshift.worlds.gridworld import GOAL_REWARD

FeatureKind = Literal["cells", "planes", "offsets"]
Discount = Annotated[Fraction, Field(gt=0, lt=1)]
Moves = Annotated[Count, Field(le=10_000)]
Games = Annotated[Count, Field(le=100_000)]
Widening = Annotated[Fraction, Field(lt=1)]
Layers = list[Annotated[Count, Field(le=10_000)]]
Device = Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")]
Weight = Annotated[float, Field(ge=0)]


class Training(Settings):
    hidden: Layers = Field(default_factory=lambda: [128, 64])
    device: Device = "cpu"
    batch: Annotated[Count, Field(le=100_000)] = 256
    learning_rate: Positive = 0.005
    final_learning_rate: Positive = 0.00005
    weight_decay: Fraction = 0

    def rate_at(self, progress: Any) -> Any:
        """The learning rate falls in a straight line as progress goes from 0 to 1."""
        return self.learning_rate + progress * (self.final_learning_rate - self.learning_rate)


class Fitting(Training):
    """Training on a fixed dataset."""

    updates: Count = 4000


class Offline(Fitting):
    target_every: Count = 25
    largest_reward: Positive = 1
    gap_widening: Widening = 0.9


class _Replaying(Training):
    epsilon: Fraction = 0.3
    replay: Annotated[Count, Field(le=10_000_000)] = 200_000
    target_every: Whole = 25
    updates_per_step: Count = 1
    duration: Count = 10_000
    unit: Literal["updates", "episodes"] = "updates"


class Online(_Replaying):
    """DQN in any world."""

    learning_rate: Positive = 0.002
    games: Games = 256
    exploring_share: Fraction = 0.3
    exploring_starts: Fraction = 0.8
    gap_widening: Widening = 0.9

    def epsilon_at(self, progress: float) -> float:
        """It falls from 1 to `epsilon` over the first `exploring_share` of training."""
        if progress >= self.exploring_share:
            return self.epsilon
        return 1 - (1 - self.epsilon) * progress / self.exploring_share

    @model_validator(mode="after")
    def _replay_holds_enough(self) -> Self:
        if self.replay < max(self.batch, self.games):
            raise ValueError("replay must be at least batch, and at least games")
        return self


class Dqn(_Replaying):
    """A Gridworld teacher, with the world that it trains in."""

    features: FeatureKind
    env: Literal["custom", "minigrid"]
    gamma: Discount
    max_moves: Moves
    boards: Games

    def online(self) -> Online:
        shared = self.model_dump(include=set(_Replaying.model_fields))
        return Online(**shared, games=self.boards, exploring_share=0, gap_widening=0)

    @model_validator(mode="after")
    def _replay_holds_enough(self) -> Self:
        if self.replay < max(self.batch, self.boards):
            raise ValueError("replay must be at least batch, and at least boards")
        return self


class Mlp(Fitting):
    features: FeatureKind
    max_rows: Count


class LossWeights(Settings):
    td_weight: Weight
    imitation_weight: Weight

    @model_validator(mode="after")
    def _has_a_loss(self) -> Self:
        if not (self.td_weight or self.imitation_weight):
            raise ValueError("td_weight and imitation_weight are both 0, which leaves no loss")
        return self


class OfflineQ(Offline, LossWeights):
    """A learner with the network that it has on the Gridworld."""

    largest_reward: Positive = GOAL_REWARD
    gap_widening: Widening = 0
    features: FeatureKind
    max_rows: Count
