"""Closed-form DICE and the baselines, beside the target log's own average."""

from offshift.datasets.transitions import load_transitions
from offshift.estimators.scoring import Estimators, estimate_row
from offshift.files import save_rows
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    task = load_task(job.input.world)
    estimates = Estimators(task, job.settings["baselines"])(load_transitions(job.input.behavior))
    on_policy = Estimators(task, ["behavior_average"])(load_transitions(job.input.target))
    estimates["target_average"] = on_policy["behavior_average"]
    rows = [
        estimate_row(job.wildcards.env, name, int(job.wildcards.seed), estimate, task)
        for name, estimate in estimates.items()
    ]
    save_rows(job.output.rows, rows, settings=job.settings)
