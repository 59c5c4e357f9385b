"""Measure each estimator's error over many logs of the same kind."""

from offshift.datasets.rollouts import logging_player
from offshift.estimators.scoring import Estimators, calibrate
from offshift.files import save_rows
from offshift.seeds import generator
from offshift.workflow.job import Job
from offshift.worlds.evaluation_task import load_task


def main(job: Job) -> None:
    task, rollouts = load_task(job.input.world), job.settings["rollouts"]
    player = logging_player(
        task.mdp,
        task.target,
        rollouts["epsilon"],
        rollouts["alpha"],
        propensities=rollouts["propensities"],
    )
    logs = (
        player.trajectories(
            rollouts["trajectories"], rollouts["steps"], generator(dataset, "measure_error")
        )
        for dataset in range(job.settings["datasets"])
    )
    scores = calibrate(Estimators(task, job.settings["baselines"]), logs)
    rows = [{"env": job.wildcards.env, "estimator": name} | score for name, score in scores.items()]
    save_rows(job.output.rows, rows, settings=job.settings)
