from pathlib import Path

from offshift.workflow.config_files import check_yaml
from offshift.workflow.ending import stopping_on_errors
from snakemake.utils import min_version

min_version("9.27")

with stopping_on_errors():

    configfile: check_yaml(Path(workflow.basedir, "config.yaml"))

    # With an installed workflow, the working folder has a config of its own.
    if Path("config.yaml").exists() and not Path.cwd().samefile(workflow.basedir):

        configfile: check_yaml("config.yaml")


include: "rules/common.smk"
include: "rules/gridworld_data.smk"
include: "rules/gridworld_models.smk"
include: "rules/gridworld_results.smk"
include: "rules/gridworld_studies.smk"
include: "rules/worlds.smk"
include: "rules/ope.smk"
include: "rules/calibration.smk"
include: "rules/warm_start.smk"
include: "rules/compare.smk"
include: "rules/fine_tuning.smk"
include: "rules/logs.smk"
include: "rules/report.smk"


for file in study.rules:

    include: Path(file).absolute()


rule all:
    """Everything that the config's `run` names, and the report."""
    default_target: True
    input:
        rules.write_report.output.page,


for part, results in RESULTS.items():

    rule:
        """One part of the study, as a target of its own name."""
        name:
            part
        input:
            results,


steps.follow(rules.step.rule, rules.write_report.output)
