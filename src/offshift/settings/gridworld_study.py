"""The Gridworld's part of the config: named things, and the choices among them."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, ValidationError, model_validator

from offshift.settings.base import Name, Settings, describe
from offshift.settings.gridworld import (
    Ablation,
    DatasetEntry,
    DataSizeStudy,
    DegreeStudy,
    Gridworld,
    MlpModel,
    Model,
    PlayData,
    Sweep,
    Teacher,
    UniformData,
    at_size,
)
from offshift.settings.methods import LEARNERS, Method
from offshift.settings.networks import Dqn, Mlp, OfflineQ
from offshift.settings.recipes import Recipe
from offshift.worlds.gridworld import MAX_SIZE, MIN_SIZE

_RESERVED = ("optimal", "dqn")


def _by_its_keys(entry: Any) -> Any:
    """Trying both models would list the problems of the one that was not meant."""
    if not isinstance(entry, dict):
        return entry
    return (Method if {"function", "arguments"} & set(entry) else OfflineQ).model_validate(entry)


LearnerEntry = Annotated[OfflineQ | Method, BeforeValidator(_by_its_keys)]


class GridworldStudy(Settings):
    gridworld: Gridworld
    teachers: dict[Name, Teacher]
    datasets: dict[Name, DatasetEntry]
    recipes: dict[Name, Recipe]
    models: dict[Name, Model]
    learners: dict[Name, LearnerEntry]
    degree: DegreeStudy
    sweep: Sweep
    data_size: DataSizeStudy
    ablation: Ablation

    @property
    def board_datasets(self) -> dict[str, UniformData | PlayData]:
        """Those that are Q rows."""
        return {n: d for n, d in self.datasets.items() if isinstance(d, UniformData | PlayData)}

    @property
    def all_learners(self) -> dict[str, OfflineQ | Method]:
        """A built-in learner needs no entry."""
        return {name: Method(function=name) for name in LEARNERS} | self.learners

    def label(self, model: str) -> str:
        """What the tables call a model."""
        return self.models[model].label or model

    @model_validator(mode="after")
    def _names_are_defined(self) -> "GridworldStudy":
        wider: dict[str, Any] = {"datasets": self.board_datasets, "learners": self.all_learners}
        for key, names, section in self._references():
            defined = wider.get(section, getattr(self, section))
            for name in names:
                if name not in defined:
                    raise ValueError(
                        f"{key}: {name!r} is not one of {section}: {', '.join(defined)}"
                    )
        chosen = self.gridworld
        labels = [*_RESERVED, *map(self.label, chosen.models), *chosen.learners]
        for label in labels:
            if labels.count(label) > 1:
                raise ValueError(
                    f"gridworld.models: two rows of the table would be called {label!r}"
                )
        known = {*_RESERVED, *self.all_learners, *map(self.label, self.models)}
        for label in set(chosen.minigrid.models) - known:
            raise ValueError(f"gridworld.minigrid.models: no model is called {label!r}")
        return self

    @model_validator(mode="after")
    def _changes_are_valid(self) -> "GridworldStudy":
        for size in range(MIN_SIZE, MAX_SIZE + 1):
            for name, teacher in self.teachers.items():
                _check(Dqn, at_size(teacher, size), f"teachers.{name}.by_size")
            for name, model in self.models.items():
                if isinstance(model, MlpModel):
                    _check(Mlp, at_size(model, size), f"models.{name}.by_size")
        points = self.sweep.points()
        for point in points:
            base = at_size(self.teachers[self.sweep.teacher], self.sweep.size)
            _check(Dqn, base | point, "sweep.grid")
        if len(self.sweep.published) not in (0, len(points)):
            raise ValueError(f"sweep.published: give {len(points)} figures, one a point, or none")
        return self

    @model_validator(mode="after")
    def _files_have_one_size(self) -> "GridworldStudy":
        for name in self.gridworld.datasets:
            if self.board_datasets[name].file and len(self.gridworld.sizes) > 1:
                raise ValueError(
                    f"datasets.{name}.file: set gridworld.sizes to the file's one size"
                )
            if self.board_datasets[name].file and self.board_datasets[name].rows:
                raise ValueError(f"datasets.{name}.rows: a file is used whole, so leave this null")
        return self

    def _references(self) -> Iterator[tuple[str, list[str], str]]:
        chosen = self.gridworld
        yield "gridworld.teacher", [chosen.teacher], "teachers"
        yield "gridworld.recipe", [chosen.recipe], "recipes"
        for section in ("datasets", "models", "learners"):
            yield f"gridworld.{section}", getattr(chosen, section), section
        yield "sweep.teacher", [self.sweep.teacher], "teachers"
        yield "data_size.model", [self.data_size.model], "models"
        for position, step in enumerate(self.ablation.steps):
            for part in ("teacher", "recipe", "model"):
                yield f"ablation.steps.{position}.{part}", [getattr(step, part)], f"{part}s"


def _check(model: type[Settings], values: Mapping[str, Any], key: str) -> None:
    try:
        model.model_validate(values)
    except ValidationError as error:
        raise ValueError(f"{key}: {describe(error.errors()[0], values)}") from None
