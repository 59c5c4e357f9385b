from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

for defaults in sorted(Path(workflow.basedir).glob("config*.yaml")):

    configfile: defaults


include: "rules/common.smk"


for branch in ("gridworld", "ope", "warm_start", "calibration", "logs"):
    if branch in study.run:

        include: f"rules/{branch}.smk"


rule all:
    default_target: True
    input:
        TARGETS,
