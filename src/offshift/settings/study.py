"""The whole config, checked before any job starts."""

from collections.abc import Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FilePath, model_validator

from offshift.errors import naming
from offshift.settings.base import Distinct, Name, Whole, validated
from offshift.settings.compare import REFERENCES, Compare
from offshift.settings.datasets import Collection
from offshift.settings.fine_tuning import FineTuning
from offshift.settings.gridworld_study import GridworldStudy
from offshift.settings.logs import Logs
from offshift.settings.methods import ESTIMATORS, LEARNERS, Method, place_of, trains_network
from offshift.settings.ope import Calibration, Environment, Ope, Rollouts, check_environment_names
from offshift.settings.targets import is_policy_file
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
            "compare",
            "fine_tuning",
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
    estimators: dict[Name, Method]
    compare: Compare
    fine_tuning: FineTuning

    @property
    def all_estimators(self) -> dict[str, Method]:
        """A built-in estimator needs no entry."""
        return {name: Method(function=name) for name in ESTIMATORS} | self.estimators

    @model_validator(mode="after")
    def _names_known_environments(self) -> Self:
        check_environment_names(self.environments, "ope.envs", self.ope.envs)
        check_environment_names(self.environments, "calibration.envs", self.calibration.envs)
        self.warm_start.check_against(self.environments, self.rollouts)
        return self

    @model_validator(mode="after")
    def _can_make_its_targets(self) -> Self:
        tuning = self.fine_tuning
        check_environment_names(self.environments, "fine_tuning.envs", tuning.envs)
        for name, environment in self.environments.items():
            self._check_target(f"environments.{name}.target", environment.target, environment)
        for name, target in product(tuning.envs, tuning.targets):
            self._check_target("fine_tuning.targets", target, self.environments[name])
            if self.environments[name].restarts:
                raise ValueError(f"fine_tuning: {name} restarts, but DQN needs episodes")
        learner = self.all_learners.get(tuning.learner)
        if not learner or (isinstance(learner, Method) and not trains_network(learner.function)):
            raise ValueError(f"fine_tuning.learner: {tuning.learner} is not a built-in network")
        return self

    def _check_target(self, key: str, target: str, environment: Environment) -> None:
        if target == "dqn" and not environment.is_gridworld:
            raise ValueError(f"{key}: dqn is the Gridworld's. Elsewhere, write teacher")
        learner, _, dataset = target.partition("@")
        if dataset and learner != "teacher" and not is_policy_file(target):
            if learner not in self.all_learners:
                raise ValueError(f"{key}: {learner} is not one of {', '.join(self.all_learners)}")
            if dataset not in self.compare.datasets:
                raise ValueError(f"{key}: {dataset} is not among compare.datasets")

    @model_validator(mode="after")
    def _compares_known_things(self) -> Self:
        compare = self.compare
        datasets = [
            name
            for name, data in self.datasets.items()
            if isinstance(data, Collection) or (data.kind == "uniform" and not data.file)
        ]
        choices: dict[str, list[str]] = {
            "envs": [name for name, env in self.environments.items() if not env.restarts],
            "datasets": datasets,
            "learners": [name for name in self.all_learners if name not in REFERENCES],
            "estimators": list(self.all_estimators),
        }
        for key, known in (choices | {"estimate_on": datasets}).items():
            for name in getattr(compare, key) or []:
                # The Gridworld may read its `uniform` from a file while this study is left idle.
                if name not in known and (key != "datasets" or "compare" in self.run):
                    raise ValueError(f"compare.{key}: {name!r} is not one of {', '.join(known)}")
        if compare.estimate_on and not set(compare.estimate_on) & set(compare.datasets):
            raise ValueError("compare.estimate_on: none of these is among compare.datasets")
        for key, built_in in (("learners", LEARNERS), ("estimators", ESTIMATORS)):
            for name, entry in getattr(self, key).items():
                if isinstance(entry, Method):
                    with naming(f"{key}.{name}.function"):
                        place_of(entry.function, built_in)
        return self


def load_study(config: Mapping[str, Any]) -> Study:
    return validated(Study, config, "The config")
