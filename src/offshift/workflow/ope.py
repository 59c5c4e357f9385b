"""Files and settings of the tabular branches: estimation, calibration and the warm start."""

from dataclasses import dataclass
from itertools import product

from offshift.errors import naming
from offshift.settings.study import Study
from offshift.settings.warm_start import FROM_LOGS, Init
from offshift.workflow.fingerprint import module_digest
from offshift.workflow.plan import JobSettings, UserFile, Wildcards
from offshift.workflow.targets import TargetFiles

# The scenario of the starts that use no log.
NO_LOG = "no_log"


@dataclass(frozen=True)
class TabularPlan:
    study: Study
    out: str

    def environment(self, wildcards: Wildcards) -> JobSettings:
        environment, key = self.study.environments[wildcards.env], f"environments.{wildcards.env}"
        if not environment.holds_its_target:
            # The teacher may be the target, and so must not depend on that choice.
            environment = environment.model_copy(update={"target": "optimal", "restarts": False})
        if environment.file:
            file = UserFile(environment.file, f"{key}.file")
            return {"environment": environment.model_dump() | {"file": file}}
        module, _, name = str(environment.gymnasium).partition(":")
        with naming(key):
            return {"environment": environment, "source": module_digest(module) if name else None}

    def task(self, wildcards: Wildcards) -> str:
        """The file with a world's model, its target and the exact value."""
        return self._task_of(wildcards.env)

    def target(self, wildcards: Wildcards) -> JobSettings:
        environment, key = self.study.environments[wildcards.env], f"environments.{wildcards.env}"
        target = self._targets.setting(environment.target, f"{key}.target")
        return {"target": target, "restarts": environment.restarts}

    def made_by(self, wildcards: Wildcards) -> list[str]:
        return self._targets.made_by(wildcards.env, self.study.environments[wildcards.env].target)

    def target_folder(self, wildcards: Wildcards) -> list[str]:
        return self._targets.folder(wildcards.env, self.study.environments[wildcards.env].target)

    @property
    def log_megabytes(self) -> float:
        return 800 + self.study.rollouts.trajectories * self.study.rollouts.steps * 250 / 2**20

    def estimates(self) -> list[str]:
        ope = self.study.ope
        return [
            f"{self.out}/ope/{env}/seed{seed}/{name}.json"
            for env, seed in product(ope.envs, self.study.seeds)
            for name in ("estimates", *(f"neural/{variant}" for variant in ope.variants))
        ]

    def neural_curves(self) -> list[str]:
        ope = self.study.ope
        return [
            f"{self.out}/ope/{env}/seed{seed}/neural/{variant}.npz"
            for env, seed, variant in product(ope.envs, self.study.seeds, ope.variants)
        ]

    def calibration_cells(self) -> list[str]:
        calibration = self.study.calibration
        return [
            f"{self.out}/coverage/{env}/episodes{episodes}-alpha{alpha}.json"
            for env, alpha, episodes in product(
                calibration.envs, calibration.alphas, calibration.episodes
            )
        ]

    def warm_start_files(self, name: str) -> list[str]:
        """One file for each environment and scenario. The main scenario is the first with a log."""
        warm = self.study.warm_start
        scenarios = [NO_LOG] + [
            f"quality{quality}-trajectories{trajectories}"
            for quality, trajectories in product(warm.qualities, warm.trajectories)
        ]
        return [
            f"{self.out}/online/{env}/{scenario}/{name}"
            for env, scenario in product(warm.envs, scenarios)
            if self._inits(scenario)
        ]

    def online_world(self, wildcards: Wildcards) -> str:
        return self._task_of(self.study.warm_start.learn_in or wildcards.env)

    def scenario(self, wildcards: Wildcards) -> JobSettings:
        inits = self._inits(wildcards.scenario)
        if wildcards.scenario == NO_LOG:
            used = any(init.startswith("published") for init in inits)
            return {"inits": inits, "published": self.study.warm_start.published if used else None}
        quality, trajectories = wildcards.scenario.removeprefix("quality").split("-trajectories")
        logs = self.study.rollouts.model_dump(exclude={"propensities"})
        logs |= {"trajectories": int(trajectories), "quality": float(quality)}
        return {"inits": inits, "logs": logs}

    @property
    def _targets(self) -> TargetFiles:
        return TargetFiles(self.study, self.out)

    def _task_of(self, env: str) -> str:
        folder = "worlds" if self.study.environments[env].holds_its_target else "targets"
        return f"{self.out}/{folder}/{env}.npz"

    def _inits(self, scenario: str) -> list[Init]:
        inits = self.study.warm_start.inits
        return [init for init in inits if (init in FROM_LOGS) != (scenario == NO_LOG)]
