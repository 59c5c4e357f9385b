"""The jobs that make a target policy, by its name in the config."""

from dataclasses import dataclass

from offshift.settings.study import Study
from offshift.settings.targets import is_policy_file
from offshift.workflow.plan import UserFile


@dataclass(frozen=True)
class TargetFiles:
    """A policy that the pipeline trains is that of the first seed."""

    study: Study
    out: str

    def setting(self, target: str, key: str) -> str | UserFile:
        return UserFile(target, key) if is_policy_file(target) else target

    def made_by(self, env: str, target: str) -> list[str]:
        """The policy's file or, for a learner, the scores that stand beside its folder."""
        seed, (name, _, dataset) = self.study.seeds[0], target.partition("@")
        if is_policy_file(target) or target in ("optimal", "file"):
            return []
        if target == "dqn":
            size = self.study.environments[env].kwargs.get("size", 4)
            teacher = f"{size}x{size}/seed{seed}/{self.study.gridworld.teacher}"
            return [f"{self.out}/gridworld/{teacher}/dqn.policy.npz"]
        file = f"learners/{name}.json" if dataset and name != "teacher" else "teacher.policy.npz"
        return [f"{self.out}/compare/{env}/seed{seed}/{file}"]

    def folder(self, env: str, target: str) -> list[str]:
        files = self.made_by(env, target)
        return [file.removesuffix(".json") for file in files if file.endswith(".json")]
