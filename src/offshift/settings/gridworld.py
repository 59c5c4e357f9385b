"""Settings of the Gridworld study. `config.yaml` explains each."""

from itertools import product
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, StringConstraints

from offshift.settings.base import Arguments, Count, Distinct, Fraction, Name, Settings, Whole
from offshift.settings.datasets import Collection
from offshift.settings.networks import Dqn, FeatureKind, Mlp, Moves
from offshift.worlds.gridworld import MAX_SIZE, MIN_SIZE, Board

MAX_EPISODES = 200_000


def _within_limit(size: int) -> int:
    if size > MAX_SIZE:
        raise ValueError(
            f"a {size}×{size} board has {Board(size).rows:,} rows, and the limit is "
            f"{MAX_SIZE}×{MAX_SIZE}, with {Board(MAX_SIZE).rows:,}"
        )
    return size


Size = Annotated[Whole, Field(ge=MIN_SIZE), AfterValidator(_within_limit)]
Degree = Annotated[Count, Field(le=12)]
BySize = dict[Annotated[str, StringConstraints(pattern=r"^\d+x\d+$")], dict[str, Any]]


def at_size(settings: "Teacher | MlpModel", size: int) -> dict[str, Any]:
    """The settings for one board, with the changes that hold from each listed size up."""
    chosen = settings.model_dump(exclude={"by_size", "kind", "label"})
    listed = {int(name.partition("x")[0]): changes for name, changes in settings.by_size.items()}
    for smallest in sorted(listed):
        if smallest <= size:
            chosen |= listed[smallest]
    return chosen


class Teacher(Dqn):
    by_size: BySize = Field(default_factory=dict)


class UniformData(Settings):
    kind: Literal["uniform"]
    rows: Count | None = None
    file: str | None = None


class PlayData(Settings):
    kind: Literal["epsilon_greedy"]
    episodes: Annotated[Count, Field(le=MAX_EPISODES)]
    epsilon: Fraction | Literal["teacher"]
    learn: bool
    rows: Count | None = None
    file: str | None = None


class _Model(Settings):
    label: Name | None = None


class PolynomialModel(_Model):
    kind: Literal["polynomial"]
    degree: Degree


class MlpModel(Mlp, _Model):
    kind: Literal["mlp"]
    by_size: BySize = Field(default_factory=dict)


class SklearnModel(_Model):
    kind: Literal["sklearn"]
    estimator: Annotated[str, Field(pattern=r"^\w+(\.\w+)+$")]
    arguments: Arguments = Field(default_factory=dict)
    features: FeatureKind = "cells"
    max_rows: Count = 200_000


DatasetEntry = Annotated[UniformData | PlayData | Collection, Field(discriminator="kind")]
Model = Annotated[PolynomialModel | MlpModel | SklearnModel, Field(discriminator="kind")]
Sizes = Annotated[Distinct[Size], Field(min_length=1)]


class Minigrid(Settings):
    models: Distinct[Name]
    games: Annotated[Count, Field(le=1_000_000)]
    train: bool


class Gridworld(Settings):
    sizes: Sizes
    max_moves: Moves
    teacher: Name
    datasets: Annotated[Distinct[Name], Field(min_length=1)]
    data_folder: str
    recipe: Name
    models: Distinct[Name]
    learners: Distinct[Name]
    learner_sizes: Distinct[Size]
    minigrid: Minigrid


class DegreeStudy(Settings):
    size: Size
    degrees: Annotated[Distinct[Degree], Field(min_length=1)]


class Sweep(Settings):
    size: Size
    teacher: Name
    grid: Annotated[list[dict[str, Annotated[list[Any], Field(min_length=1)]]], Field(min_length=1)]
    published: list[Fraction]

    def points(self) -> list[dict[str, Any]]:
        """Every combination within each entry of the grid."""
        return [
            dict(zip(entry, values, strict=True))
            for entry in self.grid
            for values in product(*entry.values())
        ]


class DataSizeStudy(Settings):
    sizes: Sizes
    rows: Annotated[Distinct[Annotated[Count, Field(le=MAX_EPISODES)]], Field(min_length=1)]
    epsilons: Distinct[Fraction]
    model: Name


class AblationStep(Settings):
    name: str
    teacher: Name
    recipe: Name
    model: Name


class Ablation(Settings):
    size: Size
    steps: Annotated[list[AblationStep], Field(min_length=1)]
