"""The files and settings of the jobs that assess users' logs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from offshift.assessment.outputs import files_of, refuse_overwriting_inputs
from offshift.errors import InputError
from offshift.settings.logs import LogStudy, is_function_name, is_minari_id
from offshift.workflow.places import locate
from offshift.workflow.plan import UserFile, Wildcards

# Peak memory and minutes for each megabyte of plain CSV, with room to spare.
_MEMORY_PER_MB = 15
_MINUTES_PER_MB = 0.02
# Parquet and gzip hold about this many times more rows in a megabyte.
_PACKING = 5


class LogJobs:
    """Gives each rule only the settings that it uses."""

    def __init__(self, logs: list[LogStudy], out: str) -> None:
        self._logs = {log.name: log for log in logs}
        self.folder = f"{out}/assess/{{name}}"
        self.targets = [
            f"{out}/assess/{name}/{file}"
            for name, log in self._logs.items()
            for file in files_of(log.learners)
        ]
        inputs = [locate(path) for log in logs for path in (log.path, *log.policy)]
        # Snakemake deletes a job's outputs before it runs the job.
        for log in logs:
            folder = Path(self.folder.format(name=log.name))
            refuse_overwriting_inputs(folder, files_of(log.learners), inputs)

    def reading(self, wildcards: Wildcards) -> dict[str, Any]:
        log = self._logs[wildcards.name]
        source = _tracked(_log_path(log), f"logs.{log.name}.path")
        # Reading depends on gamma only at its extremes.
        gamma = log.gamma if log.gamma in (None, 0, 1) else 0.5
        return {"log": source, "format": log.log_format(), "gamma": gamma}

    def improving(self, wildcards: Wildcards) -> dict[str, Any]:
        return {"gamma": self._logs[wildcards.name].gamma}

    def learning(self, wildcards: Wildcards) -> dict[str, Any]:
        return self._logs[wildcards.name].model_dump(include={"gamma", "learners"})

    def contest(self, wildcards: Wildcards) -> list[str]:
        folder = self.folder.format(name=wildcards.name)
        return [f"{folder}/learners.json"] if self._logs[wildcards.name].learners else []

    def summarizing(self, wildcards: Wildcards) -> dict[str, Any]:
        log = self._logs[wildcards.name]
        key = f"logs.{log.name}.policy"
        return {
            "question": log.model_dump(exclude={"name", "path", "policy"}),
            "policies": [
                {"function": each} if is_function_name(each) else _tracked(each, key)
                for each in log.policy
            ],
        }

    def memory(self, wildcards: Wildcards) -> float:
        return 1000 + _MEMORY_PER_MB * self._megabytes(wildcards)

    def minutes(self, wildcards: Wildcards) -> float:
        return 5 + _MINUTES_PER_MB * self._megabytes(wildcards)

    def _megabytes(self, wildcards: Wildcards) -> float:
        path = locate(_log_path(self._logs[wildcards.name]))
        # A file that a rule has yet to make counts as empty.
        size = sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())
        return size / 1e6 * (1 if path.suffix.lower() in {".csv", ".tsv"} else _PACKING)


def _log_path(log: LogStudy) -> str:
    """A Minari id stands for its folder, if Minari has one. Otherwise a rule may make the path."""
    if is_minari_id(log.path):
        from offshift.readers.minari_logs import minari_folder

        with suppress(InputError):
            return str(minari_folder(log.path))
    return log.path


def _tracked(path: str, key: str) -> dict[str, UserFile]:
    return {"path": UserFile(path, key)}
