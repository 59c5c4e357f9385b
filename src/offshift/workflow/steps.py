"""Join the rules to the records, so that Snakemake reruns every step whose results are stale."""

import atexit
import os
import platform
import sys
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from offshift.errors import InputError, naming
from offshift.workflow import fingerprint
from offshift.workflow.ending import failure_lines, finding_lines, stopping_on_errors
from offshift.workflow.folder import RunFolder
from offshift.workflow.machine import check_networks
from offshift.workflow.places import ROOT, RUNNER, script_file
from offshift.workflow.plan import JobSettings, Wildcards, as_json
from offshift.workflow.records import Names, Plan, first_stale

# Snakemake's own types, which this package does not import.
Workflow = Any
Rule = Any
Files = Any

RUN_VARIABLE = "OFFSHIFT_RUN"


@dataclass(frozen=True)
class Step:
    """A rule's `job` param. It gives the command that runs one of the rule's jobs."""

    script: str
    settings: Callable[[Wildcards], Mapping[str, Any]]
    check: Callable[[Wildcards], None] | None
    python: str
    folder: RunFolder

    # Snakemake does not track a param that takes `output`. The records do that instead.
    def __call__(self, wildcards: Wildcards, output: Files) -> list[str]:
        return [self.python, "-P", str(RUNNER), str(self.folder.plan_file(output[0]))]


class Steps:
    """The steps of one call of Snakemake."""

    def __init__(self, workflow: Workflow, results: str, *, conda: bool) -> None:
        self._workflow, self._results, self._conda = workflow, results, conda
        if workflow.is_main_process:
            os.environ[RUN_VARIABLE] = uuid.uuid4().hex
            fingerprint.recall_digests()
        self._folder = RunFolder(results, os.environ[RUN_VARIABLE])
        self._begun = False
        self._made_by_rules: dict[tuple[Any, ...], list[str]] = {}
        self._plans: dict[str, Plan] = {}
        self._report: Files = None

    def job(
        self,
        script: str,
        settings: Callable[[Wildcards], Mapping[str, Any]] | None = None,
        /,
        *,
        check: Callable[[Wildcards], None] | None = None,
        **fixed: Any,
    ) -> Step:
        """What a rule runs, and with which settings.

        Args:
            script: The stem of a file in `scripts/`, or the path of a user's own `.py` file.
            settings: Gives the settings that depend on the wildcards.
            check: Raises an InputError if the job cannot work. It is called before any job starts,
                and only for a stale job, so it may import heavy libraries.
            fixed: The settings that do not depend on the wildcards.
        """

        def chosen(wildcards: Wildcards) -> JobSettings:
            return {**fixed, **(settings(wildcards) if settings else {})}

        python = "python" if self._conda else sys.executable
        return Step(script, chosen, check, python, self._folder)

    def follow(self, template: Rule, report: Files) -> None:
        """Give a log to each rule that uses `template`, and have its jobs checked when planned.

        A run that includes the outputs `report` ends with their findings.
        """
        self._report = report
        for rule in self._workflow.rules:
            if rule.shellcmd == template.shellcmd and not rule.log:
                rule.set_log(self._log_of(rule))
            if isinstance(step := rule.params.get("job"), Step):
                rule.set_input(partial(self._consider, rule, step))
            else:
                rule.set_input(self._begin)

    def _consider(self, rule: Rule, step: Step, wildcards: Wildcards) -> list[str]:
        """An input function, since Snakemake calls those before it decides what to run.

        Returns the user's files that some rule makes.
        """
        key = (rule.name, *sorted(wildcards.items()))
        if key not in self._made_by_rules:
            # Planning asks for the rule's inputs, which calls this again.
            self._made_by_rules[key] = []
            self._begin(wildcards)
            if self._workflow.is_main_process:
                with stopping_on_errors():
                    plan = self._plan(rule, step, wildcards)
                    self._schedule(plan, step, wildcards)
                    self._made_by_rules[key] = list(filter(self._has_rule, plan.user_files))
        return self._made_by_rules[key]

    def _begin(self, wildcards: Wildcards) -> list[str]:
        """An input function too, since only then is it known whether this call will run jobs."""
        if not self._begun:
            self._begun = True
            with stopping_on_errors():
                if not self._workflow.is_main_process:
                    self._folder.follow()
                elif self._runs_jobs:
                    self._folder.claim()
                    atexit.register(self._end, Path.cwd())
                    self._brief_profile()
                    self._lift_idle_rate_limit()
        return []

    def _brief_profile(self) -> None:
        """Tell the commands of `profiles/cluster` where they, this Python and this run are."""
        if cancel := getattr(self._workflow.executor_settings, "cancel_cmd", None):
            os.environ["OFFSHIFT_PROFILE"] = str(Path(cancel).absolute().parent)
            os.environ["OFFSHIFT_PYTHON"] = sys.executable
            os.environ["OFFSHIFT_RUN_FOLDER"] = str(self._folder.path.absolute())

    def _lift_idle_rate_limit(self) -> None:
        """No run reaches Snakemake's default limit, but its timers take a tenth of a core."""
        settings = self._workflow.scheduling_settings
        if (limit := settings.max_jobs_per_timespan) and limit.max_jobs >= 100 * limit.timespan:
            settings.max_jobs_per_timespan = None

    def _end(self, working_folder: Path) -> None:
        """At exit, which comes after Snakemake's last lines and which --no-hooks cannot skip."""
        try:
            with stopping_on_errors():
                # By now Snakemake has left the folder that --directory named.
                os.chdir(working_folder)
                try:
                    lines = self._closing_lines()
                finally:
                    self._folder.release()
                    fingerprint.remember_digests()
        except SystemExit as stop:
            # By now Python would ignore any other way to set the status.
            os._exit(int(stop.code or 1))
        for line in lines:
            print(line, file=sys.stderr)

    def _closing_lines(self) -> list[str]:
        if self._workflow.scheduler is None:
            return []
        if any(self._workflow.dag.needrun_jobs()):
            log = next(map(os.path.relpath, self._workflow.logger_manager.get_logfile()), "")
            unexplained = {"cause": "Some jobs did not finish.", "log": log}
            return list(failure_lines(self._folder.failures() or [unexplained]))
        outputs = [str(job.output[0]) for job in self._workflow.dag.jobs if job.output]
        # Code or inputs may have changed while the jobs ran.
        if reason := first_stale(filter(None, map(self._plans.get, outputs))):
            raise InputError(f"The results are not current: {reason}. Run again.")
        return finding_lines(self._report) if self._report.page in outputs else []

    def _plan(self, rule: Rule, step: Step, wildcards: Wildcards) -> Plan:
        settings, user_files = as_json(step.settings(wildcards))
        names = dict(wildcards.items())
        input, output = rule.expand_input(names)[0], rule.expand_output(names)[0]
        for file in user_files:
            if not file.path.exists() and not self._has_rule(str(file.path)):
                raise InputError(file.missing)
            if file.path.resolve() in [Path(path).resolve() for path in output]:
                raise InputError(f"{file.path}: this input would be overwritten by the results.")
        code = [fingerprint.script_code(file) for file in (script_file(step.script), RUNNER)]
        software = platform.python_version()
        if self._conda:
            software = fingerprint.file_digest(ROOT / "envs" / "offshift.yaml")
        plan = Plan(
            results=self._results,
            script=step.script,
            code=fingerprint.digest([software, *(part.digest for part in code)]),
            code_files={file: found for part in code for file, found in part.files.items()},
            settings=settings,
            wildcards=names,
            input=_by_name(input),
            output=_by_name(output),
            user_files=[str(file.path) for file in user_files],
        )
        with naming(f"rule {rule.name}"):
            self._check_files(plan, input, output)
        return plan

    def _check_files(self, plan: Plan, input: Files, output: Files) -> None:
        if unnamed := {*input, *output} - {*plan.reads, *plan.writes}:
            raise InputError(f"{min(unnamed)} needs a name, as in `table=...`.")
        if not output or not all(map(plan.is_result, output)):
            raise InputError(f"its outputs must lie under {self._results}.")
        # Snakemake trusts whatever exists, if no rule can make it or what it was made from.
        for path in filterfalse(self._has_rule, input):
            if plan.has_record(path):
                raise InputError(f"{path} is left from another config. This one does not make it.")
            if not plan.is_result(path) and not Path(path).exists():
                raise InputError(f"there is no file {path}.")

    def _schedule(self, plan: Plan, step: Step, wildcards: Wildcards) -> None:
        self._plans[plan.writes[0]] = plan
        if self._runs_jobs:
            self._folder.add(plan)
        if reason := plan.why_stale():
            # Snakemake then reruns everything downstream, as it does for --forcerun.
            self._workflow.dag.forcefiles.update(plan.writes)
            if self._workflow.dryrun and Path(plan.writes[0]).exists():
                print(reason, file=sys.stderr)
            # Under conda, the libraries that a check imports need not be installed here.
            if self._workflow.executor_plugin and not self._conda:
                if step.check:
                    step.check(wildcards)
                if self._is_local:
                    with naming(plan.writes[0]):
                        check_networks(plan.settings)

    @property
    def _runs_jobs(self) -> bool:
        """False for a dry run, and for --report, --dag and their like."""
        return self._workflow.executor_plugin is not None and not self._workflow.dryrun

    @property
    def _is_local(self) -> bool:
        """A dry run has no executor to ask, but a cluster's profile limits the jobs."""
        if self._workflow.dryrun:
            return self._workflow.resource_settings.nodes is None
        return bool(self._workflow.local_exec)

    def _has_rule(self, path: str) -> bool:
        return any(rule.is_producer(path) for rule in self._workflow.rules)

    def _log_of(self, rule: Rule) -> str:
        """Under the rule's name, at its first output's path as far as the last wildcard."""
        pattern = str(rule.output[0]).removeprefix(f"{self._results}/") if rule.output else ""
        place = pattern[: pattern.rfind("}") + 1]
        return Path(self._results, "job_logs", rule.name, place).as_posix() + ".log"


def _by_name(files: Files) -> Names:
    return {
        name: str(some) if isinstance(some, str) else list(map(str, some))
        for name, some in files.items()
    }
