"""Closed-form DICE and the baselines, beside the target log's own average."""

from offshift.datasets.transitions import load_transitions
from offshift.estimators.scoring import Estimators, estimate_row
from offshift.files import save_rows
from offshift.workflow.job import Job
from offshift.worlds.tabular import load_world


def main(job: Job) -> None:
    world = load_world(job.input.world)
    estimates = Estimators(world, job.settings["baselines"])(load_transitions(job.input.behavior))
    on_policy = Estimators(world, ["behavior_average"])(load_transitions(job.input.target))
    estimates["target_average"] = on_policy["behavior_average"]
    rows = [
        estimate_row(job.wildcards.env, name, int(job.wildcards.seed), estimate, world)
        for name, estimate in estimates.items()
    ]
    save_rows(job.output.rows, rows, settings=job.settings)
