"""Where the `compare` study's files go, and what each job gets and needs."""

from dataclasses import dataclass
from itertools import pairwise, product

from offshift.settings.compare import Compare
from offshift.settings.methods import LEARNERS
from offshift.settings.networks import Training
from offshift.settings.study import Study
from offshift.workflow.calls import estimator_call, learner_call
from offshift.workflow.ope import TabularPlan
from offshift.workflow.plan import JobSettings, Wildcards
from offshift.workflow.resources import gpus


@dataclass(frozen=True)
class ComparePlan:
    """A job handles every dataset of a world and seed, since imports cost as much as a fit."""

    study: Study
    out: str

    @property
    def chosen(self) -> Compare:
        return self.study.compare

    @property
    def folder(self) -> str:
        return f"{self.out}/compare/{{env}}/seed{{seed}}"

    def files(self, *names: str) -> list[str]:
        """These files of every world and seed."""
        return [
            f"{self.folder.format(env=env, seed=seed)}/{name}"
            for env, seed, name in product(self.chosen.envs, self.study.seeds, names)
        ]

    def scores(self) -> list[str]:
        return self.files("references.json", *(f"learners/{n}.json" for n in self.chosen.learners))

    def estimates(self) -> list[str]:
        return self.files(*(f"estimates/{name}.json" for name in self.chosen.estimators))

    def world_code(self, wildcards: Wildcards) -> JobSettings:
        """A user's class can change while the world's file stays the same."""
        return {"source": TabularPlan(self.study, self.out).environment(wildcards).get("source")}

    def datasets(self, wildcards: Wildcards) -> JobSettings:
        return self._collecting(self.chosen.datasets) | self.world_code(wildcards)

    def evaluation_logs(self, wildcards: Wildcards) -> JobSettings:
        wanted = self.chosen.estimate_on or self.chosen.datasets
        names = [name for name in self.chosen.datasets if name in wanted]
        return self._collecting(names) | self.world_code(wildcards)

    def learner(self, wildcards: Wildcards) -> JobSettings:
        entry = self.study.all_learners[wildcards.learner]
        call = learner_call(wildcards.learner, entry, self.chosen.training)
        return call | {"datasets": self.chosen.datasets} | self.world_code(wildcards)

    def for_own_learner(self, name: str, wildcards: Wildcards) -> list[str]:
        """A user's function may be impossible to store, and so must meet the logs at once."""
        is_own = self.learner(wildcards)["function"] not in LEARNERS
        folder = self.folder.format(env=wildcards.env, seed=wildcards.seed)
        return [f"{folder}/{name}"] if is_own and self.chosen.estimators else []

    def estimator(self, wildcards: Wildcards) -> JobSettings:
        entry = self.study.all_estimators[wildcards.estimator]
        datasets = list(self.evaluation_logs(wildcards)["datasets"])
        return estimator_call(wildcards.estimator, entry) | {"datasets": datasets}

    @property
    def megabytes(self) -> float:
        """A user's learner spells out observations, here taken to be 500 floats."""
        rows = max(self._rows(name) for name in self.chosen.datasets)
        return 1200 + rows * 0.005 + (self.chosen.evaluation_rows or 0) * 5e-4

    @property
    def teacher_minutes(self) -> float:
        """Someone else's environment may take a millisecond a step."""
        teacher = self.chosen.teacher
        return training_minutes(teacher, teacher.duration) + teacher.duration * 16e-3 / 60

    @property
    def collecting_minutes(self) -> float:
        return 5 + sum(map(self._rows, self.chosen.datasets)) * 2e-3 / 60

    @property
    def fitting_minutes(self) -> float:
        training = self.chosen.training
        return len(self.chosen.datasets) * training_minutes(training, training.updates)

    def teacher_gpus(self, wildcards: Wildcards) -> int:
        return gpus(self.chosen.teacher.device)

    def learner_gpus(self, wildcards: Wildcards) -> int:
        return gpus(self.learner(wildcards)["training"].get("device", ""))

    def _collecting(self, names: list[str]) -> JobSettings:
        entries = {name: self.study.datasets[name].model_dump(exclude={"file"}) for name in names}
        return {"datasets": {n: entry | {"rows": self._rows(n)} for n, entry in entries.items()}}

    def _rows(self, dataset: str) -> int:
        return self.study.datasets[dataset].rows or self.chosen.rows


def training_minutes(settings: Training, updates: int) -> float:
    weights = sum(a * b for a, b in pairwise([500, *settings.hidden]))
    return 2 + updates * (5e-3 + settings.batch * weights * 1e-9) / 60
