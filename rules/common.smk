import sys
from functools import partial
from pathlib import Path

from offshift.settings.base import NAME_PATTERN
from offshift.settings.study import load_study
from offshift.workflow import checks
from offshift.workflow.folder import results_folder
from offshift.workflow.resources import need
from offshift.workflow.steps import RUN_VARIABLE, Steps
from snakemake.settings.types import DeploymentMethod

sys.path.append(str(Path.cwd()))
with stopping_on_errors():
    study = load_study(config)
OUT = results_folder(
    study.results, workflow.overwrite_configfiles or [], workflow.config_settings.overwrite_config
)
steps = Steps(
    workflow, OUT, conda=DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
)
job = steps.job
# The files of each name that `run` accepts. Each rule file adds its own.
RESULTS = {}


envvars:
    RUN_VARIABLE,


wildcard_constraints:
    seed=r"\d+",
    format="png|pdf|svg",


rule step:
    """What the other rules share. Each adds its files, and a `job` param that names its script."""
    log:
        [],  # steps.follow names one for each job.
    conda:
        f"{workflow.basedir}/envs/offshift.yaml"
    threads: 1
    shell:
        "exec {params.job:q} $PPID {log:q}"
