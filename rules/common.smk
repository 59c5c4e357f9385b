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
