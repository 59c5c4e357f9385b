from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

for defaults in sorted(Path(workflow.basedir).glob("config*.yaml")):

    configfile: defaults


include: "rules/common.smk"
include: "rules/gridworld_data.smk"
include: "rules/gridworld_models.smk"
include: "rules/gridworld_results.smk"
include: "rules/gridworld_studies.smk"


for branch in ("ope", "warm_start", "calibration", "logs"):
    if branch in study.run:

        include: f"rules/{branch}.smk"


include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.write_report.output,
