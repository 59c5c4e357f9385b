"""Files, settings and needs of the warm start with networks."""

from dataclasses import dataclass
from itertools import product

from offshift.settings.study import Study
from offshift.settings.targets import target_label
from offshift.workflow.calls import learner_call
from offshift.workflow.compare import ComparePlan, training_minutes
from offshift.workflow.plan import JobSettings, Wildcards
from offshift.workflow.resources import gpus
from offshift.workflow.targets import TargetFiles

_OF_A_TRIAL = {"rows", "epsilon", "starts", "dqn", "checkpoints", "episodes"}


@dataclass(frozen=True)
class FineTuningPlan:
    """A job makes one log, and runs every start from it."""

    study: Study
    out: str

    @property
    def folder(self) -> str:
        return f"{self.out}/fine_tuning/{{env}}/{{target}}"

    def runs(self) -> list[str]:
        chosen = self.study.fine_tuning
        return [
            f"{self.folder.format(env=env, target=target_label(target))}/seed{seed}.json"
            for env, target, seed in product(chosen.envs, chosen.targets, self.study.seeds)
        ]

    def tuning(self) -> list[str]:
        runs = range(self.study.fine_tuning.tuning_runs)
        return [f"{self.folder}/tuning{number}.json" for number in runs]

    def teacher(self, wildcards: Wildcards) -> str:
        return self._files.made_by(wildcards.env, "teacher")[0]

    def made_by(self, wildcards: Wildcards) -> list[str]:
        return self._files.made_by(wildcards.env, self._target(wildcards))

    def target_folder(self, wildcards: Wildcards) -> list[str]:
        return self._files.folder(wildcards.env, self._target(wildcards))

    def trial(self, wildcards: Wildcards) -> JobSettings:
        study, chosen = self.study, self.study.fine_tuning
        shared = chosen.dqn.model_dump(include={"hidden", "device", "gap_widening"})
        training = study.compare.training.model_copy(update=shared)
        return {
            **chosen.model_dump(include=_OF_A_TRIAL),
            "target": self._files.setting(self._target(wildcards), "fine_tuning.targets"),
            "training": training.model_dump(),
            "learner": learner_call(chosen.learner, study.all_learners[chosen.learner], training),
            **ComparePlan(study, self.out).world_code(wildcards),
        }

    @property
    def megabytes(self) -> float:
        return 1500 + self.study.fine_tuning.dqn.replay * 1e-3

    @property
    def minutes(self) -> float:
        """Of one run of each start. Someone else's environment may take a millisecond a step."""
        chosen = self.study.fine_tuning
        steps = chosen.dqn.duration * 16 + chosen.checkpoints * chosen.episodes * 500
        run = training_minutes(chosen.dqn.online(1, 0), chosen.dqn.duration) + steps / 60e3
        return 10 + len(chosen.starts) * run

    @property
    def tuning_minutes(self) -> float:
        chosen = self.study.fine_tuning
        return self.minutes * len(chosen.learning_rates) * len(chosen.epsilons)

    @property
    def gpus(self) -> int:
        return gpus(self.study.fine_tuning.dqn.device)

    @property
    def _files(self) -> TargetFiles:
        return TargetFiles(self.study, self.out)

    def _target(self, wildcards: Wildcards) -> str:
        return {target_label(t): t for t in self.study.fine_tuning.targets}[wildcards.target]
