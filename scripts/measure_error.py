"""Measure each estimator's error over many logs of the same kind."""

from offshift.datasets.rollouts import logging_player
from offshift.estimators.scoring import Estimators, calibrate
from offshift.files import save_rows
from offshift.seeds import generator
from offshift.workflow.job import Job
from offshift.worlds.tabular import load_world


def main(job: Job) -> None:
    world, rollouts = load_world(job.input.world), job.settings["rollouts"]
    player = logging_player(
        world.mdp,
        world.target,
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
    scores = calibrate(Estimators(world, job.settings["baselines"]), logs)
    rows = [{"env": job.wildcards.env, "estimator": name} | score for name, score in scores.items()]
    save_rows(job.output.rows, rows, settings=job.settings)
