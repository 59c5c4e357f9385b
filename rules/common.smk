import sys
from pathlib import Path

from offshift.errors import InputError
from offshift.settings.base import NAME_PATTERN
from offshift.settings.study import load_study
from offshift.workflow.folder import claim_folder, history_marker, results_folder
from offshift.workflow.plan import command, files, job
from offshift.workflow.resources import need
from snakemake.settings.types import DeploymentMethod


def checked(action, *arguments):
    """Stop with the message alone if the user's input is at fault."""
    try:
        return action(*arguments)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)


def drop_idle_rate_limit():
    """Snakemake's default, 100 jobs a second, is never reached, and no option turns it off.

    Under any limit, each finished job leaves a timer that wakes the scheduler every second. After
    some hundreds of jobs, those take a tenth of a core.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None


def log_for(rule, stem=None):
    """A rule's log, under the path that sets its jobs apart."""
    place = [stem.removeprefix(f"{OUT}/")] if stem else []
    return Path(OUT, "job_logs", rule, *place).as_posix() + ".log"


sys.path.append(str(Path.cwd()))
study = checked(load_study, config)
OUT = results_folder(
    study.results, workflow.overwrite_configfiles or [], workflow.config_settings.overwrite_config
)
HISTORY = history_marker()
ENV = "../envs/offshift.yaml"
RUN = command(conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)
# The files of each name that `run` accepts. Each rule file adds its own.
RESULTS = {}


wildcard_constraints:
    seed=r"\d+",


onstart:
    checked(claim_folder)
    drop_idle_rate_limit()
