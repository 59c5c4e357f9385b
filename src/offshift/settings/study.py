"""The whole config, checked before any job starts."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FilePath, model_validator

from offshift.settings.base import Distinct, Name, Whole, validated
from offshift.settings.gridworld_study import GridworldStudy
from offshift.settings.logs import Logs
from offshift.settings.ope import Calibration, Environment, Ope, Rollouts, check_environment_names
from offshift.settings.warm_start import WarmStart


class Study(GridworldStudy):
    results: Annotated[str, Field(pattern=r"^[^{}]+$")]
    seeds: Annotated[Distinct[Whole], Field(min_length=1)]
    run: Distinct[
        Literal[
            "gridworld",
            "degree",
            "sweep",
            "data_size",
            "ablation",
            "ope",
            "warm_start",
            "calibration",
            "logs",
        ]
    ]
    rules: Distinct[FilePath]
    logs: Logs
    environments: dict[Name, Environment]
    rollouts: Rollouts
    ope: Ope
    warm_start: WarmStart
    calibration: Calibration

    @model_validator(mode="after")
    def _names_known_environments(self) -> Self:
        check_environment_names(self.environments, "ope.envs", self.ope.envs)
        check_environment_names(self.environments, "calibration.envs", self.calibration.envs)
        self.warm_start.check_against(self.environments, self.rollouts)
        return self


def load_study(config: Mapping[str, Any]) -> Study:
    return validated(Study, config, "The config")
